"""Where a command's words go: results to standard output; notices, progress and mistakes to standard error."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hornbeam.errors import HornbeamError, OptionError
from hornbeam.files import PathLike, check_writable, write_file
from hornbeam.notices import HornbeamWarning, log, watched
from hornbeam.progress_bar import ProgressBar

_GRACE = 1.0  # seconds to tidy up after Ctrl-C
_INTERRUPTED = 130
_FORMATS = """
arff arrow avro bmp bz2 csv db doc docx dot dta duckdb eps feather gif gv gz h5 htm html ipc ipynb joblib jpeg jpg json
jsonl md ndjson npy npz ods odt onnx orc parquet pdf pickle pkl pmml png pptx pq ps py rds rtf sas7bdat sav sql sqlite
svg tab tar tex tif tiff tsv webp xls xlsb xlsm xlsx xml xpt xz yaml yml zip zst
""".split()


def own_the_process() -> None:
    """The settings of a program, which a caller in Python would not want."""
    atexit.register(gc.freeze)  # collecting Numba's objects on the way out would take a sixth of a small fit
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # Whatever the locale, so that a tree's text can be written to a file and read back.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _interrupt(*signal_and_frame: object) -> None:
    """Unwind, but leave soon in any case: the compiler can swallow the exception, and other threads may be busy."""
    deadline = threading.Timer(_GRACE, os._exit, [_INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def emit(content: str | bytes, output: str | None = None) -> None:
    """Write a result to the file, if one is named, or else to standard output."""
    for handler in log.handlers:
        handler.flush()
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    if output is not None and output != "-":
        write_file(output, content)
    elif isinstance(content, str):
        sys.stdout.write(content)
    else:
        sys.stdout.buffer.write(content)


def protect(output: str | None, *inputs: PathLike | None, formats: Sequence[str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written, is an input, or is named for another format.

    `formats` are the suffixes that suit what will be written. Any that names no format suits too.
    """
    if output is None or output == "-":
        return
    if os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        raise OptionError(f"{output} cannot be written: {'it is a' if os.path.isdir(output) else 'no such'} folder.")
    for path in inputs:
        if path is not None and os.path.isfile(path) and os.path.isfile(output) and os.path.samefile(path, output):
            raise OptionError(f"The output would overwrite the input {path}. Name another file.")
    check_writable(output)
    name = os.path.basename(output).lower()
    for suffix in name.split(".")[1:][-2 if name.endswith(".gz") else -1 :]:
        packed_binary = name.endswith(".gz") and suffix in ("parquet", "xlsx")
        if formats and suffix in _FORMATS and (suffix not in formats or packed_binary):
            raise OptionError(f"{output} is named for a format that this does not write. End it in .{formats[0]}.")


class _Status(logging.Handler):
    """Standard error, whose last line shows the progress on a terminal.

    Notices wait for a result or for long work, so that a command that is refused says only why.
    """

    def __init__(self) -> None:
        super().__init__()
        self.bar = ProgressBar(self.flush)
        self.waiting: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.waiting.append(record.getMessage())
        if record.levelno > logging.INFO:
            self.flush()

    def flush(self) -> None:
        self.bar.erase()
        while self.waiting:
            print(self.waiting.pop(0), file=sys.stderr, flush=True)


@contextmanager
def notices_shown() -> Iterator[None]:
    status, level = _Status(), log.level
    log.addHandler(status)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), watched(status.bar.draw):
            warnings.simplefilter("always", HornbeamWarning)
            warnings.showwarning = lambda message, *where, **more: log.warning(f"Warning: {message}")
            yield
    except BaseException:
        status.waiting.clear()
        raise
    finally:
        status.flush()
        log.removeHandler(status)
        log.setLevel(level)


@contextmanager
def mistakes_in_one_line() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
        return
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None
    except HornbeamError as error:
        message = str(error)
    except MemoryError:
        message = "There is not enough memory for this."
    except OSError as error:
        message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        _abandon_output()
    print("Error:", " ".join(message.splitlines()), file=sys.stderr)
    raise SystemExit(2)


def _abandon_output() -> None:
    """Python flushes standard output on leaving, which would fail a second time on a closed pipe or a full disk."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

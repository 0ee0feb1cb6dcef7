"""The command line. A command is the function NAME in `cli/NAME.py`; `flags.py` turns its signature into flags.

Command modules import what they need inside their functions, so that `hornbeam --help` loads no NumPy.
"""

import sys
from collections.abc import Sequence
from importlib import import_module

from hornbeam.cli.flags import parsed
from hornbeam.cli.terminal import mistakes_in_one_line, notices_shown, own_the_process

COMMANDS = ("fit", "predict", "show", "evaluate", "inspect", "steps", "rules", "why", "plot", "report", "export")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A mistake raises SystemExit(2)."""
    if arguments is None:
        own_the_process()
        arguments = sys.argv[1:]
    commands = [getattr(import_module(f"hornbeam.cli.{name}"), name) for name in COMMANDS]
    with mistakes_in_one_line():
        command = parsed(commands, arguments)
        with notices_shown():
            command()

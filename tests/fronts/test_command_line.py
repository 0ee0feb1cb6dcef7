import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam import progress_bar
from hornbeam.cli import COMMANDS, terminal
from hornbeam.cli.flags import parsed
from hornbeam.notices import notice, progress, warn

PENGUINS = EXAMPLES / "penguins.csv"
FIT = ("fit", PENGUINS, "--target", "species")
PROGRAM = (sys.executable, "-m", "hornbeam")


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_fit_show_and_evaluate(hornbeam):
    status, printed, notices = hornbeam(*FIT, "-o", "model.json")
    tree = hb.load("model.json")
    assert (status, printed) == (0, f"{hb.fit(PENGUINS, 'species')}\n")
    assert "Expected accuracy on new rows" in printed and "with no tree" in printed
    assert all(note in notices for note in tree.notes) and "model.json" in notices
    assert hornbeam("show", "model.json") == (0, printed, "")
    assert hornbeam("evaluate", "model.json", PENGUINS)[:2] == (0, f"{tree.evaluate(PENGUINS)}\n")


def test_fit_writes_a_report(hornbeam, tmp_path):
    assert hornbeam(*FIT, "--report", "report.html")[0] == 0
    assert "Chinstrap" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_big_tree_is_folded(hornbeam):
    _, printed, notices = hornbeam("fit", PENGUINS, "-t", "body_mass_g", "--algorithm", "greedy", "-o", "my model.json")
    assert len(printed.splitlines()) < 70 and "hornbeam show 'my model.json' --full" in notices
    assert hornbeam("show", "my model.json", "--full")[1:] == (hb.load("my model.json").to_text(full=True) + "\n", "")
    assert hornbeam("show", "my model.json", "--depth", "1")[1].count("→ ...") == 2


@pytest.mark.parametrize(
    "words, expected",
    [
        ("--min-samples-leaf 5", 5),
        ("--min-samples-leaf 0.05", 0.05),
        ("--max-features sqrt", "sqrt"),
        ("--cv 10", 10),
        ('--ignore a,"x,y" --ignore b', ["a", "x,y", "b"]),
        ("--class-weight balanced", "balanced"),
        ("--class-weight <=50K=1,>50K=2.5", {"<=50K": 1, ">50K": 2.5}),
        ("--priors a=0.3 --priors b=0.7", {"a": 0.3, "b": 0.7}),
        ('--costs {"a":{"b":5}}', {"a": {"b": 5}}),
        ("--ordered size=S,M,L --ordered age=<=30,>30", {"size": ["S", "M", "L"], "age": ["<=30", ">30"]}),
        ("--intervals 4", 4),
        ("--intervals age=20,30.5", {"age": [20, 30.5]}),
        ("--n-jobs -1", -1),
    ],
)
def test_flags_are_read_as_their_options_types(words, expected):
    def fit(**options):
        return options

    options = parsed([fit], ["fit", *words.split()])()
    assert options == {words.split()[0][2:].replace("-", "_"): expected}
    assert type(*options.values()) is type(expected)


def test_flags_give_the_tree_that_keywords_do(hornbeam):
    flags = "--algorithm cart --costs Chinstrap=9 --ignore sex,island --min-samples-leaf 0.05".split()
    options = {"costs": {"Chinstrap": 9}, "ignore": ["sex", "island"], "min_samples_leaf": 0.05}
    assert hornbeam(*FIT, *flags)[1] == f"{hb.fit(PENGUINS, 'species', algorithm='cart', **options)}\n"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("fti",), "Did you mean 'fit'?"),
        (("fit", PENGUINS), "--target"),
        (("fit", PENGUINS, "-t", "specie"), "Did you mean 'species'?"),
        (("fit", "absent.csv", "-t", "y"), "absent.csv"),
        ((*FIT, "--max-dept", "3"), "Did you mean '--max-depth'?"),
        ((*FIT, "--max-depth", "deep"), "not 'deep'"),
        ((*FIT, "--max-depth", "-1"), "depth"),
        ((*FIT, "--criterion", "entrpy"), "Did you mean 'entropy'?"),
        ((*FIT, "--costs", "Adelie"), "NAME=X"),
        ((*FIT, "--costs", "Adeli=2"), "Did you mean 'Adelie'?"),
        ((*FIT, "--costs", '{"Adelie": [1]}'), "cost"),
        ((*FIT, "--cv", "many"), "cv"),
        ((*FIT, "--random-state", "x"), "random"),
        ((*FIT, "--start", "absent.txt"), "absent.txt"),
        ((*FIT, "-o", "absent/model.json"), "no such folder"),
        ((*FIT, "-o", "out", "--report", "out"), "a file each"),
        (("show", PENGUINS), "cannot be loaded as a model"),
        (("show", "."), "directory"),
    ],
)
def test_a_mistake_is_one_line(arguments, words, hornbeam):
    status, printed, errors = hornbeam(*arguments)
    assert (status, printed) == (2, "")
    assert errors.startswith("Error: ") and words in errors and len(errors.splitlines()) == 1


@pytest.mark.parametrize("flag", ["-o", "--report"])
def test_the_input_is_never_overwritten(flag, hornbeam, tmp_path):
    shutil.copy(PENGUINS, "data.csv")
    os.symlink("data.csv", "link.csv")
    assert hornbeam("fit", "data.csv", "-t", "species", flag, "link.csv")[0] == 2
    assert (tmp_path / "data.csv").read_bytes() == PENGUINS.read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, hornbeam):
    assert f"  {command} " in hornbeam("--help")[1]
    status, printed, _ = hornbeam(command, "--help")
    assert status == 0 and printed.startswith(f"usage: hornbeam {command}")


@pytest.mark.parametrize(
    "arguments, unwanted",
    [(["--help"], "numpy"), (["fit", "--help"], "numpy"), (FIT, "sklearn matplotlib pandas sqlglot jinja2")],
)
def test_heavy_imports_stay_off_the_main_paths(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "hornbeam.cli" in imported and not imported & set(unwanted.split())


def test_progress_shows_on_a_terminal_and_makes_way(monkeypatch, capsys):
    monkeypatch.setattr(progress_bar, "PATIENCE", 0)
    for on_terminal, bar in [(False, ""), (True, "Growing [##########          ] 50%\r\033[K")]:
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=on_terminal: answer)
        with terminal.notices_shown():
            progress("Growing", 0.5)
            notice("Noted.")
            warn("Odd.")
        assert capsys.readouterr().err == f"{bar}Noted.\nWarning: Odd.\n"


def test_a_closed_pipe_is_one_line():
    hb.fit(PENGUINS, "species").save("model.json")
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([*PROGRAM, "show", "model.json"], stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"Error: Broken pipe\n")


def test_ctrl_c_stops_a_long_fit_quietly(tmp_path):
    pl.DataFrame(np.random.default_rng(0).normal(size=(50_000, 5)), list("abcdy")).write_parquet("data.parquet")
    slow = [
        "fit",
        "data.parquet",
        "-t",
        "y",
        "--algorithm",
        "greedy",
        "--prune",
        "cv",
        "--cv",
        "500",
        "-o",
        "model.json",
    ]
    with subprocess.Popen([*PROGRAM, *slow], stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stderr.readline()  # the work has begun
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in errors and not (tmp_path / "model.json").exists()

"""The cache of compiled kernels, tried on a copy of the package with one tiny kernel of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hornbeam

KERNEL = """
from hornbeam.kernels.jit import kernel
from hornbeam.kernels.number import NUMBER

@kernel
def answer():
    return NUMBER
"""
# File modes do not stop root, so this stands in for a read-only file system.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    if event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
os.access = lambda path, mode: mode != os.W_OK
"""


def run(home, before="", after_import="", path="site", **variables):
    """The kernel's answer in a new process, and what that process said."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    variables |= {"PYTHONPATH": home / path, "HOME": home, "XDG_CACHE_HOME": home / "user"}
    program = f"{before}\nfrom hornbeam.kernels.tiny import answer\n{after_import}\nprint(answer())"
    done = subprocess.run([sys.executable, "-Bc", program], env=kept | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def release(home, number):
    (path := home / "site/hornbeam/kernels/number.py").write_text(f"NUMBER = {number}\n")
    return path


@pytest.fixture(scope="module")
def warmed(tmp_path_factory):
    home = tmp_path_factory.mktemp("warmed")
    shutil.copytree(Path(hornbeam.__file__).parent, home / "site/hornbeam", ignore=shutil.ignore_patterns("__py*"))
    release(home, 1).with_name("tiny.py").write_text(KERNEL)
    number, said = run(home)
    assert number == 1 and "compiling" in said
    return home


@pytest.fixture
def home(warmed, tmp_path):
    return shutil.copytree(warmed, tmp_path / "home")


def test_a_warm_cache_is_used_where_nothing_can_be_written(home):
    assert run(home, READ_ONLY) == (1, "")
    assert run(home, READ_ONLY, NUMBA_CACHE_DIR=home / "elsewhere") == (1, "")


def test_an_upgrade_never_runs_the_old_code_and_removes_it(home):
    (old,) = home.rglob("*.nbc")
    release(home, 2)
    number, said = run(home, READ_ONLY)
    assert number == 2 and "cannot save" in said and old.exists()
    assert run(home)[0] == 2
    assert not old.exists() and len(list(home.rglob("*.nbc"))) == 1


def test_a_process_that_outlives_an_upgrade_saves_nothing_under_the_new_name(home):
    next(home.rglob("*.nbc")).write_bytes(b"damaged")
    assert run(home, after_import=f"with open({str(release(home, 1))!r}, 'w') as f: f.write('NUMBER = 2')")[0] == 1
    assert run(home)[0] == 2


def test_a_shared_folder_keeps_other_releases_for_a_month(home):
    (shared := home / "shared/hornbeam").mkdir(parents=True)
    for path in (recent := shared / "tiny.1.answer.1.nbc", old := shared / "tiny.2.answer.1.nbc"):
        path.touch()
    os.utime(old, (0, 0))
    assert "compiling" in run(home, NUMBA_CACHE_DIR=shared.parent)[1]
    assert recent.exists() and not old.exists() and len(list(shared.iterdir())) == 2


def test_a_zip_keeps_its_kernels_in_the_users_cache(home):
    shutil.make_archive(home / "packed", "zip", home / "site")
    assert run(home, path="packed.zip")[0] == 1 and len(list((home / "user").rglob("*.nbc"))) == 1
    (home / "packed.zip").rename(home / "moved.whl")
    assert run(home, path="moved.whl") == (1, "")

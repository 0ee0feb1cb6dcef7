"""The cache of compiled kernels, tried on a copy of the package with one tiny kernel of its own."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hornbeam
from hornbeam.kernels.cache import stamp

KERNEL = """
from hornbeam.kernels.jit import kernel
from hornbeam.kernels.number import number

@kernel
def answer():
    return number()
"""
CALLEE = """
from hornbeam.kernels.constant import NUMBER
from hornbeam.kernels.jit import inner

@inner
def number():
    return NUMBER
"""
NO_INTERNALS = "import sys; sys.modules['hornbeam.kernels.internals'] = None"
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
    (path := home / "site/hornbeam/kernels/constant.py").write_text(f"NUMBER = {number}\n")
    return path


@pytest.fixture(scope="module")
def warmed(tmp_path_factory):
    home = tmp_path_factory.mktemp("warmed")
    shutil.copytree(Path(hornbeam.__file__).parent, home / "site/hornbeam", ignore=shutil.ignore_patterns("__py*"))
    release(home, 1).with_name("tiny.py").write_text(KERNEL)
    release(home, 1).with_name("number.py").write_text(CALLEE)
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
    (old,) = home.rglob("kernels.tiny.*.nbc")
    release(home, 2)
    number, said = run(home, READ_ONLY)
    assert number == 2 and "cannot save" in said and old.exists()
    assert run(home)[0] == 2
    assert not old.exists() and len(list(home.rglob("kernels.tiny.*.nbc"))) == 1


def test_a_process_that_outlives_an_upgrade_saves_nothing_under_the_new_name(home):
    next(home.rglob("kernels.tiny.*.nbc")).write_bytes(b"damaged")
    assert run(home, after_import=f"with open({str(release(home, 1))!r}, 'w') as f: f.write('NUMBER = 2')")[0] == 1
    assert run(home)[0] == 2


def test_a_shared_folder_keeps_other_releases_for_a_month(home):
    (shared := home / "shared/hornbeam").mkdir(parents=True)
    for path in (recent := shared / "kernels.tiny.1.answer.1.nbc", old := shared / "kernels.tiny.2.answer.1.nbc"):
        path.touch()
    os.utime(old, (0, 0))
    assert "compiling" in run(home, NUMBA_CACHE_DIR=shared.parent)[1]
    assert recent.exists() and not old.exists() and len(list(shared.glob("kernels.tiny.*"))) == 2


def test_a_zip_keeps_its_kernels_in_the_users_cache(home):
    shutil.make_archive(home / "packed", "zip", home / "site")
    assert run(home, path="packed.zip")[0] == 1 and len(list((home / "user").rglob("kernels.tiny.*.nbc"))) == 1
    (home / "packed.zip").rename(home / "moved.whl")
    assert run(home, path="moved.whl") == (1, "")


@pytest.mark.parametrize("before", ["", NO_INTERNALS], ids=["internals", "public"])
def test_a_change_in_another_file_is_seen_and_nothing_else_compiles_again(home, before):
    assert run(home, before)[0] == 1
    assert run(home, before, "answer(); assert answer.stats.cache_hits")[0] == 1
    release(home, 2)
    assert run(home, before)[0] == 2
    (home / "site/hornbeam/kernels/number.py").write_text(CALLEE.replace("return NUMBER", "return -NUMBER"))
    assert run(home, before)[0] == -2


def test_the_public_decorators_need_no_folder(home):
    assert run(home, f"{NO_INTERNALS}\n{READ_ONLY}")[0] == 1


@pytest.mark.parametrize("name", ["JITCodeLibrary", "_module_pass_manager", "_rebuild", "magic_tuple"])
def test_the_public_decorators_serve_when_numba_has_changed(home, name):
    """Each name stands for a kind of change: one that shows on import, in compiling, in loading or in saving."""
    path = home / "site/hornbeam/kernels/internals.py"
    path.write_text(path.read_text().replace(name, f"{name}_of_old"))
    number, said = run(home)
    assert number == 1 and "quick compiler does not work" in said


def test_a_change_in_the_compiler_is_seen(home):
    with (home / "site/hornbeam/kernels/internals.py").open("a") as source:
        source.write("# changed\n")
    assert "compiling" in run(home)[1]


def test_a_module_that_is_imported_from_its_package_or_in_a_cycle_is_followed(home):
    callee = CALLEE.replace("kernels.constant import NUMBER", "kernels import constant as own, records")
    (home / "site/hornbeam/kernels/number.py").write_text(callee.replace("NUMBER", "own.NUMBER"))
    for number in 2, 3:
        release(home, f"{number}\nif False:\n    from hornbeam.kernels.tiny import answer")
        assert run(home)[0] == number and run(home) == (number, "")


def test_every_kernel_has_a_stamp_that_follows_its_imports():
    """They must be `from hornbeam.some.module import name`, or `from hornbeam.some import module`."""
    package = Path(hornbeam.__file__).parent
    for path in package.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "kernels.jit import" not in source and path.parent.name != "kernels":
            continue
        assert stamp(".".join(path.relative_to(package.parent).with_suffix("").parts))  # or it is never cached
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("hornbeam") for alias in node.names), path
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0 and node.module != "hornbeam", path

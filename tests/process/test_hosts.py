"""Whole fits in a forked child, and from a zip."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.kernels.cache import folders
from hornbeam.kernels.internals import _USER_FOLDER
from hornbeam.threads import thread_map

WORK = """
import sys, hornbeam as hb
assert ".zip" in hb.__file__
tree = hb.fit(sys.argv[1], "species", algorithm="greedy", max_depth=2)
tree.report("report.html")
print(tree, tree.to_python(), tree.to_sql())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own():
    X = np.random.default_rng(0).normal(size=(20_000, 4))

    def work():
        both = threading.Barrier(2, timeout=20)
        thread_map(lambda _: both.wait(), range(2), 2)
        return hb.fit(X, X[:, 0] * X[:, 1] > 0, algorithm="greedy", n_jobs=2).predict(X)

    expected = work()
    child = multiprocessing.get_context("fork").Process(target=lambda: np.testing.assert_equal(work(), expected))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_the_package_works_from_a_zip(tmp_path):
    tree = hb.fit(EXAMPLES / "iris.csv", "species", algorithm="greedy", max_depth=2)
    tree.report(tmp_path / "report.html")
    package = Path(hb.__file__).parent
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as packed:
        for path in package.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                packed.write(path, path.relative_to(package.parent))
    (tmp_path / "hornbeam").mkdir()
    for path in (path for folder in folders(_USER_FOLDER) for path in folder.glob("*.nbc")):  # to spare compiling
        shutil.copy(path, tmp_path / "hornbeam")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    variables = os.environ | {"PYTHONPATH": tmp_path / "packed.zip", "NUMBA_CACHE_DIR": tmp_path}
    command = [sys.executable, "-c", WORK, EXAMPLES / "iris.csv"]
    done = subprocess.run(command, env=variables, cwd=elsewhere, capture_output=True, encoding="utf-8")
    assert (done.stderr, done.stdout) == ("", f"{tree} {tree.to_python()} {tree.to_sql()}\n")
    assert (elsewhere / "report.html").stat().st_size > 10_000

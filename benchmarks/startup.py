"""Whole commands, from the shell's prompt to the next, beside their peers: python benchmarks/startup.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import SHARED

EXAMPLES = Path(__file__).parent.parent / "examples"
HORNBEAM = [sys.executable, "-m", "hornbeam"]
IMPORT_SKLEARN = [sys.executable, "-c", "import sklearn.tree"]
PEER_SCRIPT = """
import pickle, sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

data = pd.read_csv(sys.argv[1])
y = data.pop("income")
model = DecisionTreeClassifier().fit(pd.get_dummies(data), y)
with open("model.pickle", "wb") as stream:
    pickle.dump(model, stream)
"""


def measured(command, folder, **settings):
    """The seconds and the peak megabytes of one run. Python keeps its bytecode, as it does for an installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(title, ours, peer_title, peer, folder, runs=4):
    """The best of some runs each, taken in turns."""
    turns = [(measured(ours, folder), measured(peer, folder)) for _ in range(runs)]
    (seconds, memory), (peer_seconds, peer_memory) = map(min, zip(*turns, strict=True))
    print(
        f"{title:<24}{seconds:6.2f} s {memory:4.0f} MB   {peer_title:<26}{peer_seconds:6.2f} s {peer_memory:4.0f} MB"
        f"   {peer_seconds / seconds:5.1f}x"
    )


def commands(folder):
    compare("hornbeam --help", [*HORNBEAM, "--help"], "import sklearn.tree", IMPORT_SKLEARN, folder)
    iris = [*HORNBEAM, "fit", EXAMPLES / "iris.csv", "--target", "species"]
    compare("hornbeam fit iris", iris, "import sklearn.tree", IMPORT_SKLEARN, folder)
    if (adult := SHARED / "adult.csv.gz").exists():
        ours = [*HORNBEAM, "fit", adult, "--target", "income", "-o", "model.json"]
        peer = [sys.executable, "-c", PEER_SCRIPT, adult]
        compare("hornbeam fit adult", ours, "pandas and scikit-learn", peer, folder)


def compiling(folder):
    first = [*HORNBEAM, "fit", EXAMPLES / "penguins.csv", "--target", "species"]
    for title in ("first use, compiling", "second use"):
        seconds, memory = measured(first, folder, NUMBA_CACHE_DIR=os.path.join(folder, "cache"))
        print(f"{title:<24}{seconds:6.2f} s {memory:4.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (commands, compiling):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(temporary)

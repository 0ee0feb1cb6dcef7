"""A forked child answers, or says to spawn. It never waits for polars' threads, which it does not have."""

import multiprocessing
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")

SCRIPT = """
import multiprocessing, signal
import numpy as np, polars as pl

rng = np.random.default_rng(0)
frame = pl.DataFrame({"x": rng.normal(size=40_000), "word": rng.choice(["a", "b"], 40_000), "n": [1, None] * 20_000})
frame = frame.with_columns(y=(pl.col("x") > 0) & (pl.col("word") == "a") & (pl.col("n") > 0).fill_null(False))
frame.write_csv("a.csv"), frame.write_parquet("a.parquet"), frame[:50].write_excel("a.xlsx")
lazy = frame.lazy().filter(pl.col("x") > 0)

def fitted():
    import hornbeam as hb
    return hb.fit("a.csv", "y", algorithm="greedy")

def child():
    signal.alarm(100)
    import hornbeam as hb
    tree = fitted()
    for data in ("a.csv", "a.parquet", frame):
        assert tree.predict(data).tolist() == frame["y"].to_list()
    assert len(tree.predict("a.xlsx")) == 50
    assert len(tree.sizes()) and len(tree.rules().to_frame())
    assert len(tree.stability("a.xlsx"))
    for work in [lambda: tree.predict(lazy)]:
        try:
            work()
        except hb.HornbeamError as error:
            print("spawn" in str(error), flush=True)

BEFORE
process = multiprocessing.get_context("fork").Process(target=child)
process.start()
process.join()
raise SystemExit(process.exitcode)
"""


@pytest.mark.parametrize("before", ["fitted().predict('a.parquet')", ""], ids=["used before", "imported after"])
def test_a_forked_child_never_hangs(before, tmp_path):
    script = SCRIPT.replace("BEFORE", before)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["True"]), done.stderr

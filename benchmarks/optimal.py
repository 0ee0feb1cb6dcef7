"""The optimal tree beside ConTree, on the all-numeric classification tables: errors, time and peak memory.

    python benchmarks/optimal.py [SECONDS]

Both fit whole tables on one thread. ConTree takes no blanks, so both get a column's median for them. It is stopped
after SECONDS (30 by default), and the ratio, marked >, is then too low. Memory is the growth of the process's resident
set during a fit, each in a process of its own. That needs Linux.
"""

import ctypes
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from pycontree import ConTree
from suite import Public, geometric_mean, halves

import hornbeam as hb

DEPTHS = (2, 3)
BUDGET = 0.3  # seconds, within which a fit is repeated


def tables(names):
    for table in map(Public, names):
        if table.task == "classification" and all(kind.kind in "fiub" for kind in table.frame.dtypes):
            cells = table.frame.fillna(table.frame.median()).to_numpy(float)
            yield table.name, cells, np.unique(table.y, return_inverse=True)[1]


def ours(cells, y, depth, limit):
    return hb.fit(cells, y, task="classification", algorithm="greedy", search="optimal", max_depth=depth, n_jobs=1)


def screened(cells, y, depth, limit):
    return hb.fit(cells, y, task="classification", search="optimal", max_depth=depth, n_jobs=1)


def peer(cells, y, depth, limit):
    return ConTree(max_depth=depth, time_limit=limit).fit(cells, y)


def status_megabytes(field):
    with open("/proc/self/status", encoding="ascii") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def measured(fit, cells, y, depth, limit):
    """The errors, the least time, and the first fit's peak memory."""
    warnings.simplefilter("ignore")
    ctypes.CDLL(None).malloc_trim(0)  # or a fit would reuse free pages unseen
    with open("/proc/self/clear_refs", "w", encoding="ascii") as file:
        file.write("5")  # Linux then forgets the peak so far
    before, times, peak = status_megabytes("VmRSS"), [], None
    while sum(times) < BUDGET:
        start = time.perf_counter()
        model = fit(cells, y, depth, limit)
        times.append(time.perf_counter() - start)
        peak = peak or status_megabytes("VmHWM") - before
    return int((model.predict(cells) != y).sum()), min(times), peak


def apart(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(measured, *arguments).result()


def main(limit):
    cells = np.random.default_rng(0).normal(size=(200, 3))
    for fit in ours, screened, peer:  # so that no process compiles or imports
        fit(cells, (cells > 0).sum(axis=1), 3, limit).predict(cells)
    print(f"{'':<31}{'errors':>14}{'ms':>20}{'MB':>14}{'speed':>9}{'screened':>10}")
    print(f"{'table':<25}{'depth':>6}{'ours':>6}{'peer':>8}{'ours':>10}{'peer':>10}{'ours':>7}{'peer':>7}")
    for half, names in halves().items():
        ratios = {depth: [] for depth in DEPTHS}
        for name, cells, y in tables(names):
            for depth in DEPTHS:
                own, auto, theirs = (apart(fit, cells, y, depth, limit) for fit in (ours, screened, peer))
                was_stopped = theirs[1] >= limit
                assert own[0] == theirs[0] or was_stopped and own[0] < theirs[0], (name, depth, own, theirs)
                ratios[depth].append((theirs[1] / own[1], theirs[1] / auto[1]))
                speed = f"{'>' * was_stopped}{ratios[depth][-1][0]:.1f}x"
                print(
                    f"{name:<25}{depth:>6}{own[0]:>6}{theirs[0]:>8}{own[1] * 1e3:>10.2f}{theirs[1] * 1e3:>10.2f}"
                    f"{own[2]:>7.1f}{theirs[2]:>7.1f}{speed:>9}{ratios[depth][-1][1]:>9.1f}x",
                    flush=True,
                )
        for title, pairs in [
            *((f"depth {depth}", ratios[depth]) for depth in DEPTHS),
            ("both", sum(ratios.values(), [])),
        ]:
            plain, auto = map(geometric_mean, zip(*pairs, strict=True))
            print(f"{half}, {title}: {plain:.1f}x ConTree's speed, and {auto:.1f}x with the default's screening")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 30.0)

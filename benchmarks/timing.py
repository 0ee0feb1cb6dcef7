"""What the benchmarks share: the clock, the memory gauge and the public tables."""

import csv
import time
import tracemalloc
from pathlib import Path

SHARED = Path(__file__).parent.parent.parent / "shared" / "data"


def seconds(work, budget=1.0):
    """The least time of as many runs as fit in the budget; of one run at least."""
    times = []
    while sum(times) < budget and len(times) < 10_000:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work):
    """The most memory that Python and NumPy hold during the work, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def shared_index(folders=(".",)):
    """The rows of the public tables' index, by name."""
    entries = {}
    for folder in folders:
        with open(SHARED / folder / "index.csv", encoding="utf-8") as index:
            entries |= {row["name"]: row | {"file": f"{folder}/{row['file']}"} for row in csv.DictReader(index)}
    return entries


def compare(work, ours, peers, budget=1.0):
    """Print our time and peak memory, and each peer's time and its ratio to ours. Our first run is not timed."""
    ours()
    took = seconds(ours, budget)
    times = {name: seconds(peer, budget) for name, peer in peers.items()}
    rivals = "".join(f"  {time / took:6.1f}x {name} ({_duration(time)})" for name, time in times.items())
    print(f"{work:<44}{_duration(took):>9} {peak_megabytes(ours):7.1f} MB{rivals}", flush=True)


def _duration(time):
    return f"{time:.2f} s" if time >= 1 else f"{time * 1e3:.3g} ms" if time >= 1e-3 else f"{time * 1e6:.0f} us"

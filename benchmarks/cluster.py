"""Fitting Parquet files on a local cluster of two workers, beside one tree of xgboost.dask.

    python benchmarks/cluster.py                   # 3,000,000 rows with the peer, and 30,000,000 on 1 GB workers
    python benchmarks/cluster.py --rows 1000000 3000000 --peer-rows 1000000

The files, 144 bytes a row, are written to a temporary folder. Each fit includes its reading.
"""

import argparse
import logging
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import psutil
from distributed import Client, LocalCluster

import hornbeam as hb
from hornbeam.cluster import store
from hornbeam.notices import watched

FILE_ROWS, N_COLUMNS = 500_000, 28
PEER_MEMORY = "4GB"  # so that the table fits in memory


def write_files(folder, n_files):
    """Rows like `make_classification`'s, which cannot make one table a piece at a time: 12 clusters in 14 columns."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    centres = rng.choice([-1.0, 1.0], (12, 14)).astype("f4")
    shapes, mixing = rng.uniform(-1, 1, (12, 14, 14)).astype("f4"), rng.uniform(-1, 1, (2, 14)).astype("f4")
    for number in range(n_files):
        cells, cluster = rng.standard_normal((N_COLUMNS, FILE_ROWS), "f4"), rng.integers(12, size=FILE_ROWS)
        for index in range(12):
            rows = np.flatnonzero(cluster == index)
            cells[:14, rows] = shapes[index] @ cells[:14, rows] + centres[index, :, None]
        cells[14:16] = mixing @ cells[:14]
        y = np.where(rng.random(FILE_ROWS) < 0.05, rng.integers(2, size=FILE_ROWS), cluster % 2)
        table = pa.table({f"x{index}": column for index, column in enumerate(cells)} | {"y": y})
        pq.write_table(table, Path(folder) / f"part.{number}.parquet", use_dictionary=False)


def compile_kernels(folder):
    """Also those of the finer bins, which only a large table calls for. The workers then find them in the cache."""
    store.PASS_CELLS = 50_000
    ours(first_files(folder, FILE_ROWS), 8)


def first_files(folder, n_rows):
    subset = Path(folder) / f"first-{n_rows}"
    if not subset.exists():
        subset.mkdir()
        for number in range(-(-n_rows // FILE_ROWS)):
            (subset / f"part.{number}.parquet").symlink_to(Path(folder) / f"part.{number}.parquet")
    return subset


def two_workers(memory):
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=memory,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )


def measured(client, work):
    """The result, the seconds, and the peak resident megabytes of the client and of any worker."""
    workers = client.run(lambda: psutil.Process().pid)
    processes = [psutil.Process(), *map(psutil.Process, workers.values())]
    peaks, done = [0] * len(processes), threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks[:] = [max(peak, process.memory_info().rss) for peak, process in zip(peaks, processes, strict=True)]

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    done.set()
    if client.run(lambda: psutil.Process().pid) != workers:
        raise SystemExit("A worker was restarted during the fit.")
    return result, seconds, peaks[0] / 1e6, max(peaks[1:]) / 1e6


class Traffic:
    """The rounds of tasks, the seconds and the bytes over the loopback interface, for each stage of a fit."""

    def __init__(self):
        self.stages, self.stage = {}, None

    def __call__(self, stage, share_done):
        if share_done > 0:
            return
        counters = psutil.net_io_counters(pernic=True)
        now = time.perf_counter(), sum(counters[name].bytes_sent for name in counters if name.startswith("lo"))
        if self.stage:
            rounds, seconds, sent = self.stages.get(self.stage, (0, 0, 0))
            self.stages[self.stage] = rounds + 1, seconds + now[0] - self.since[0], sent + now[1] - self.since[1]
        self.stage, self.since = stage, now

    def show(self):
        self(None, 0)
        for stage, (rounds, seconds, sent) in self.stages.items():
            print(f"    {stage:<32}{rounds:>3} passes {seconds:>6.2f} s {sent / 1e6:>8.1f} MB sent")


def ours(data, depth):
    return hb.fit(data, "y", algorithm="greedy", max_depth=depth)


def peer(client, folder, depth):
    import dask.dataframe as dd
    import xgboost.dask

    frame = dd.read_parquet(folder).persist()  # or else its columns and its labels are partitioned differently
    matrix = xgboost.dask.DaskQuantileDMatrix(client, frame.drop(columns="y"), frame["y"])
    options = {"tree_method": "hist", "max_depth": depth, "objective": "binary:logistic", "eta": 1}
    loopback = xgboost.collective.Config(tracker_host_ip="127.0.0.1")
    return xgboost.dask.train(client, options, matrix, num_boost_round=1, coll_cfg=loopback)


def scaling(folder, sizes, depth, memory):
    print(f"Depth {depth}, on two workers of {memory}")
    with two_workers(memory) as cluster, Client(cluster) as client:
        ours(first_files(folder, 2 * FILE_ROWS), depth)
        for n_rows in sizes:
            data, traffic = first_files(folder, n_rows), Traffic()
            with watched(traffic):
                tree, seconds, own, worker = measured(client, lambda data=data: ours(data, depth))
            print(
                f"{n_rows:>12,} rows: {seconds:.2f} s, {seconds / n_rows * 1e6:.2f} s per million,"
                f" {tree.n_leaves} leaves; peak {own:.0f} MB in the client and {worker:.0f} MB in a worker"
            )
            traffic.show()


def beside_peer(folder, n_rows, depth):
    import dask.dataframe as dd

    print(f"{n_rows:,} rows to depth {depth}, on two workers of {PEER_MEMORY}; the best of two runs")
    data, times = first_files(folder, n_rows), []
    with two_workers(PEER_MEMORY) as cluster, Client(cluster) as client:
        for name, work in (
            ("xgboost.dask, one binned tree", lambda: peer(client, data, depth)),
            ("hornbeam, the folder", lambda: ours(data, depth)),
            ("hornbeam, a Dask frame", lambda: ours(dd.read_parquet(data), depth)),
        ):
            times.append(seconds := min(measured(client, work)[1] for _ in range(2)))
            print(f"    {name:<32}{seconds:>6.2f} s {times[0] / seconds:>5.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="*", default=[3_000_000, 30_000_000], help="multiples of 500,000")
    parser.add_argument("--peer-rows", type=int, default=3_000_000, help="0 leaves the peer out")
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--memory", default="1GB", help="each worker's limit")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, so that neither counts toward the client's memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
            writer.submit(
                write_files, folder, -(-max(*given.rows, given.peer_rows, 2 * FILE_ROWS) // FILE_ROWS)
            ).result()
            writer.submit(compile_kernels, folder).result()
        if given.rows:
            scaling(folder, given.rows, given.depth, given.memory)
        if given.peer_rows and find_spec("xgboost"):
            beside_peer(folder, given.peer_rows, given.depth)


if __name__ == "__main__":
    main()

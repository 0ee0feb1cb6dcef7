"""On a real cluster of two worker processes."""

import logging
import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from partitions import assert_same, dask_frame, pieces_of, random_frame

import hornbeam as hb
from hornbeam.cluster import store
from hornbeam.notices import watched

pytestmark = pytest.mark.usefixtures("in_levels")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def parquet_folder(pieces, folder):
    for number, piece in enumerate(pieces):
        piece.to_parquet(folder / f"part.{number}.parquet", index=False)
    return folder


@pytest.mark.parametrize(("seed", "n_classes", "by_target"), [(0, 2, False), (1, 4, True), (2, 0, False), (3, 0, True)])
def test_random_partitionings(client, seed, n_classes, by_target):
    frame, before = random_frame(seed, n_classes), tasks_run(client)
    frame = frame.sort_values("y") if by_target else frame
    options = {"algorithm": "greedy", "sample_weight": "w", "max_depth": 5}
    assert_same(hb.fit(dask_frame(pieces_of(frame, seed, 3 + seed)), "y", **options), hb.fit(frame, "y", **options))
    assert all(count > before[worker] for worker, count in tasks_run(client).items())


@pytest.mark.parametrize("files", [False, True])
def test_a_killed_worker_changes_nothing(client, tmp_path, monkeypatch, files):
    monkeypatch.setattr(store, "KEPT_SHARE", int(files))
    frame, killed = random_frame(5, 3), []
    pieces = pieces_of(frame, 5)
    client.wait_for_workers(2)

    def kill(stage, share_done):
        if stage == "Growing, depth 3" and share_done > 0 and not killed:
            held = client.run(
                lambda dask_worker: (sum(key.startswith("Block") for key in map(str, dask_worker.data)), os.getpid())
            )
            killed.extend(max(held.values()))
            os.kill(killed[1], getattr(signal, "SIGKILL", signal.SIGTERM))

    options = {"algorithm": "greedy", "max_depth": 5}
    with watched(kill):
        tree = hb.fit(parquet_folder(pieces, tmp_path) if files else dask_frame(pieces), "y", **options)
    n_blocks_lost, pid = killed
    assert n_blocks_lost and pid not in client.run(os.getpid).values()
    assert_same(tree, hb.fit(frame, "y", **options))


def test_the_command_line_takes_an_address(client, hornbeam, tmp_path):
    frame, model = random_frame(6, 2, 600), tmp_path / "model.json"
    (folder := tmp_path / "rows").mkdir()
    parquet_folder(pieces_of(frame, 6), folder)
    before = sum(tasks_run(client).values())
    arguments = "--target", "y", "--algorithm", "greedy", "--max-depth", 2, "-o", model
    assert hornbeam("fit", folder, *arguments, "--scheduler", client.scheduler.address)[0] == 0
    assert sum(tasks_run(client).values()) > before
    tree = hb.load(model)
    assert_same(tree, hb.fit(frame, "y", algorithm="greedy", max_depth=2))
    assert tree.score(folder) == pytest.approx(tree.score(frame))
    assert np.array_equal(tree.predict(dask_frame(pieces_of(frame, 1))).compute(), tree.predict(frame))


def test_a_workers_error_is_the_users(client):
    frame = random_frame(7, 2, 100).assign(w=-1.0)
    with pytest.raises(hb.DataError, match=r"In partition \d: A weight must be finite and not negative"):
        hb.fit(dask_frame([frame]), "y", sample_weight="w")

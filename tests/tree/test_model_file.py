import copy
import datetime
import errno
import json
import pickle
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.tree import model_file

ALGORITHMS = ["auto", "greedy", "cart", "c4.5", "id3"]
SAVED = Path(__file__).parent / "model_version_1.json"  # never regenerate it: it stands for users' files


@pytest.fixture(scope="module")
def penguins():
    data = pl.read_csv(EXAMPLES / "penguins.csv")
    return data.with_columns(seen=pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 200))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def strict_json(text):
    return json.loads(text, parse_constant=lambda token: pytest.fail(f"{token} is not JSON"))


def assert_same(first, second):
    first, second = first._tree, second._tree
    assert (first.schema, first.policy, first.record) == (second.schema, second.policy, second.record)
    for name in ("nodes", "splits"):
        for field in getattr(first, name).dtype.names:
            np.testing.assert_array_equal(getattr(first, name)[field], getattr(second, name)[field], field)
    for name in ("counts", "points", "branches"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name, strict=True)


@pytest.mark.parametrize(
    "target, options",
    [("species", {"algorithm": algorithm}) for algorithm in ALGORITHMS]
    + [("body_mass_g", {"algorithm": algorithm}) for algorithm in ("auto", "greedy", "cart")]
    + [("sex", {"costs": {"male": 3}, "priors": {"male": 0.2, "female": 0.8}})],
)
def test_nothing_is_lost(target, options, penguins, path):
    tree = hb.fit(penguins, target, **options)
    tree.save(path)
    assert strict_json(path.read_text(encoding="utf-8"))["version"] == 2
    for other in (hb.load(path), pickle.loads(pickle.dumps(tree))):
        assert_same(tree, other)
        assert (other.predict(penguins) == tree.predict(penguins)).all()


@pytest.mark.parametrize(
    "labels",
    [np.array([1, 2], dtype) for dtype in (np.int8, np.uint64, np.float32, float, "U30", object)]
    + [np.array([False, True]), np.array([2**62, 2**62 + 1]), np.array([0.1, 0.7], np.float32)],
    ids=str,
)
def test_labels_keep_their_type(labels, path):
    X = np.array([[0.0], [1.0]])
    tree = hb.fit(X, labels, task="classification")
    tree.save(path)
    np.testing.assert_array_equal(hb.load(path).predict(X), tree.predict(X), strict=True)
    assert hb.load(path).predict(X).tolist() == labels.tolist()


def test_the_first_version_still_loads():
    tree = hb.load(SAVED)
    rows = pl.DataFrame(
        {
            "age": [25.0, 25.0, 60.0, None, None],
            "region": ["north", "east", "north", "south", None],
            "joined": [datetime.date(2020, 1, 1)] * 5,
        }
    )
    assert tree.predict(rows).tolist() == ["leaves", "leaves", "stays", "stays", "stays"]
    assert tree.predict_proba(rows)[:, 0] == pytest.approx([0.89853657] * 2 + [0.00200422] * 3, abs=1e-8)


def test_it_holds_no_training_rows(path):
    X = np.random.default_rng(0).normal(size=(5000, 3))
    hb.fit(X, X[:, 0] > 0, algorithm="greedy", cv=np.arange(5000) % 5, prune="cv").save(path)
    assert path.stat().st_size < 2000


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "does not start"),
        (b"a,b\n1,2\n", "does not start"),
        (pickle.dumps(print), "does not start"),
        (b'{"a": 1}', "format"),
        (b'{"format": "hornbeam-tree", "version": 3, "new": 1}', "newer hornbeam"),
        (b'{"format": "\xff"}', "(?i:utf-8)"),
        (b'{"a": ' + b"[" * 100_000, "(recursion|truncated)"),
        (SAVED.read_bytes()[:900], "truncated"),
        (SAVED.read_bytes().replace(b'"leaves":1,', b'"leaves":%d,' % 2**70), "out of range"),
        (SAVED.read_bytes().replace(b'"sizes":', b'"class_weights":[1,2,3],"sizes":'), "weight is wrong"),
    ],
    ids=range(10),
)
def test_other_files_are_refused_in_one_line(content, words, path):
    path.write_bytes(content)
    with pytest.raises(hb.ModelError, match=f"^.*model.json cannot be loaded.*{words}.*$"):
        hb.load(path)


def test_a_file_that_an_editor_saved_loads(path):
    path.write_text(json.dumps(json.loads(SAVED.read_bytes()), indent=1), encoding="utf-8-sig", newline="\r\n")
    assert_same(hb.load(path), hb.load(SAVED))


def test_the_size_limit(path, monkeypatch):
    tree = hb.load(SAVED)
    with open(path, "wb") as stream:
        stream.truncate(model_file.MAX_BYTES + 1)
    with pytest.raises(hb.ModelError, match="limit of 2,048 MB"):
        hb.load(path)
    path.unlink()
    monkeypatch.setattr(model_file, "MAX_BYTES", 100)
    with pytest.raises(hb.ModelError, match="limit"):
        tree.save(path)
    assert not path.exists()


ODD_VALUES = [
    -3,
    -2,
    -1,
    0,
    1,
    2,
    3,
    7,
    0.5,
    2**31 - 1,
    2**31,
    2**70,
    1e308,
    -1e308,
    None,
    True,
    "inf",
    "-inf",
    "",
    [],
    {},
]
ODD_VALUES += [
    "number",
    "category",
    "boolean",
    "ordered",
    "date",
    "time",
    "regression",
    "split",
    "pure",
    "U1",
    "V8",
    "i8",
]


def places(model):
    """Every container in a JSON value, with each of its keys."""
    found, containers = [], [model]
    for container in containers:
        for key in list(container) if isinstance(container, dict) else range(len(container)):
            found.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    return found


def walk_in_python(tree):
    """Follow every link with checked indexing, as the kernels do unchecked."""
    for node in range(len(tree.nodes)):
        children = tree.children(node)
        assert all(node < child < len(tree.nodes) for child in children)
        for split in tree.splits_of(node):
            assert 0 <= split.column < len(tree.schema.columns) and len(split.points) == len(split.branches) > 0
            assert set(split.branches) <= set(range(len(children)))
            assert {split.blank, split.other} <= set(range(-1, len(children)))
            assert tree.nodes["fallback"][node] in (-2, *range(len(children)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("target, algorithm", [("sex", "cart"), ("species", "c4.5"), ("body_mass_g", "auto")])
def test_a_damaged_file_is_refused_or_works(target, algorithm, penguins, path, rounds=400):
    hb.fit(penguins, target, algorithm=algorithm, max_depth=2).save(path)
    original, chance, loaded = path.read_bytes(), random.Random(0), 0
    for _ in range(rounds):
        model = json.loads(original)
        for container, key in chance.sample(places(model), chance.choice([1, 1, 2])):
            container[key] = copy.copy(chance.choice(ODD_VALUES))
        if chance.random() < 0.2:
            container, key = chance.choice(places(model := json.loads(original)))
            del container[key]
        content = bytearray(json.dumps(model).encode())
        if chance.random() < 0.1:
            content[chance.randrange(len(content))] = chance.randrange(256)
        path.write_bytes(content)
        try:
            tree = hb.load(path)
            walk_in_python(tree._tree)
            loaded += 1
            assert tree.to_text(full=True) and list(tree.nodes) and len(tree.importances()) and len(tree.sizes())
            assert len(tree.predict(penguins)) == len(tree.apply(penguins)) == len(penguins)
            assert str(tree.evaluate(penguins))
        except hb.HornbeamError:
            pass
    assert 0 < loaded < rounds / 2


SAVE = "import os, resource, signal, sys, hornbeam as hb; tree = hb.load(sys.argv[1]); {}; tree.save(sys.argv[2])"


def saved_in_another_process(trouble, path):
    path.write_text("the old model")
    command = [sys.executable, "-c", SAVE.format(trouble), SAVED, path]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_full_disk_leaves_the_old_file(path):
    done = saved_in_another_process("resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))", path)
    assert f"[Errno {errno.EFBIG}]" in done.stderr
    assert path.read_text() == "the old model" and list(path.parent.iterdir()) == [path]


def test_a_kill_during_save_leaves_the_old_file(path):
    done = saved_in_another_process("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", path)
    assert done.returncode == -signal.SIGKILL
    assert path.read_text() == "the old model"

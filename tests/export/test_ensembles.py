"""Every export predicts what a forest or boosted trees predict."""

import math
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot
from export.engines import on_duckdb, on_sqlite
from export.ensembles import TARGETS, assembled, assert_agrees, random_ensemble, rows_for
from export.trees import shaped_tree
from loss_problems import MERIT, PROBLEMS, X
from sqlglot import exp

import hornbeam as hb
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.export.dialects import DIALECTS
from hornbeam.export.onnx_model import onnx_model
from hornbeam.export.python import python_module
from hornbeam.export.sql import sql_expression
from hornbeam.tree.draft import Draft
from hornbeam.tree.tree import Split

CASES = [(kind, False) for kind in TARGETS] + [(kind, True) for kind in TARGETS if "classes" in kind]


@cache
def random_case(method, kind, costs):
    ensemble = random_ensemble(method, kind, CASES.index((kind, costs)) + 100 * (method == "forest"), costs)
    return ensemble, rows_for(ensemble)


@pytest.mark.parametrize("method", ["forest", "boosting"])
@pytest.mark.parametrize(("kind", "costs"), CASES)
def test_random_ensembles(engine, method, kind, costs):
    assert_agrees(*random_case(method, kind, costs), engine)


GRADES = np.array(["low", "men's", "top"])[np.digitize(MERIT, [0, 1])]
FITS = {name: PROBLEMS[name] for name in ("rates", "several", "rising class")}
FITS["costs"] = X.with_columns(grade=GRADES), "grade", {"costs": {"top": 3}}
XS = pl.DataFrame({"x": [0.0, 1.0, None]})


def fitted(data, target, **options):
    return hb.fit(data, target, **options)._model


@cache
def fitted_case(method, name):
    data, target, options = FITS[name]
    ensemble = fitted(data, target, algorithm=method, n_estimators=4, max_leaf_nodes=12, **options)
    probes = rows_for(ensemble, 12)
    return ensemble, pl.concat([X[:100].cast(probes.schema), probes])


def fork(split, *children):
    return Draft([split], [child if isinstance(child, Draft) else Draft(stored=child) for child in children])


def stump(left, right, column=0, blank=0):
    return fork(Split(column, False, (0.5, math.inf), (0, 1), blank), left, right)


def on_x(kind):
    return Schema((Column("x"),), TARGETS[kind])


@pytest.mark.parametrize("method", ["forest", "boosting"])
@pytest.mark.parametrize("name", FITS)
def test_fitted_ensembles(engine, method, name):
    assert_agrees(*fitted_case(method, name), engine)


@pytest.mark.parametrize("method", ["forest", "boosting"])
@pytest.mark.parametrize("kind", ["number", "three classes"])
def test_lone_leaves_only(engine, method, kind):
    ensemble = random_ensemble(method, kind, 0, sizes=(1, 1))
    assert_agrees(ensemble, rows_for(ensemble, 2), engine)


def test_a_tie_that_rounding_breaks_goes_to_the_first_class(engine):
    shares = [(0.3, 0.4, 0.3), (0.6, 0.4, 0.0), (0.3, 0.4, 0.3)]  # the second class gets 1.2000000000000002
    roots = [stump(share, (share[1], share[0], share[2])) for share in shares]
    ensembles = [
        assembled("forest", on_x("three classes"), roots),
        assembled("forest", on_x("three classes"), roots, costs=((0, 1, 1), (1, 0, 1), (1, 1, 0))),
        assembled("boosting", on_x("two classes"), [stump(step, 1e-9) for step in (0.1, 0.2, -0.3)]),
        assembled("boosting", on_x("three classes"), [stump(step, 0) for step in (0.3, 0.1, 0, 0, 0.2, 0)]),
    ]
    for ensemble in ensembles:
        assert assert_agrees(ensemble, XS, engine)[0] == ensemble.schema.target.classes[0]


@pytest.mark.filterwarnings("ignore:overflow encountered")  # in onnx.reference
def test_huge_margins_raise_no_error(engine):
    two, three = ((0, 0.01), (3, 0)), ((0, 0.01, 1), (1, 0, 1), (0.01, 2, 0))
    for kind, costs in ("two classes", ()), ("two classes", two), ("three classes", ()), ("three classes", three):
        roots = [stump(-2000, 2000), stump(0, 1), stump(900, -900)]
        assert_agrees(assembled("boosting", on_x(kind), roots, costs=costs), XS, engine)
    assert_agrees(assembled("boosting", on_x("rate"), [stump(-2000, 600)], loss="poisson"), XS, engine)


@cache
def large_case(what):
    rng = np.random.default_rng(0)
    if what == "classes":
        schema = Schema((Column("x"),), Target("y", "classification", tuple(range(130)), "int64"))
        return assembled("boosting", schema, [stump(*rng.normal(size=2)) for _ in range(130)]), XS
    if what == "levels":
        levels = tuple(f"level {index:03}" for index in range(100))
        schema = Schema((Column("x", "category", levels, stored_as="text"),), TARGETS["number"])
        splits = [Split(0, True, tuple(range(100)), tuple(rng.integers(2, size=100)), k % 2, k // 2) for k in range(4)]
        rows = pl.DataFrame({"x": [*levels, "new", "NA", None]})
        return assembled("boosting", schema, [fork(split, *rng.normal(size=2)) for split in splits]), rows
    names = [f"hb_cell{1049 - index}" for index in range(1050)]  # as SQL would name other cells
    schema = Schema(tuple(map(Column, names)), TARGETS["number"])
    roots = [stump(*rng.normal(size=2), column) for column in range(1050)]
    return assembled("boosting", schema, roots), pl.DataFrame(rng.random((3, 1050), np.float32), names, orient="row")


@pytest.mark.parametrize("what", ["classes", "levels", "trees and columns"])
def test_more_than_a_database_takes_in_one_call_mask_or_sum(engine, what):
    assert_agrees(*large_case(what), engine)


def test_deep_trees_leave_sqlite_room_for_a_query_around_them():
    full, chain = (shaped_tree(*shape)._tree for shape in [("full", 9), ("chain", 1200)])
    schema = Schema(full.schema.columns, TARGETS["three classes"])
    ensemble = assembled("boosting", schema, [Draft(stored=0)], costs=((0, 1, 2), (1, 0, 1), (1, 1, 0)))
    ensemble = replace(ensemble, trees=(full, full, full) + (shaped_tree("full", 1)._tree,) * 120)
    assert_agrees(ensemble, XS.with_columns(kind=pl.lit("level 00001")), ("sqlite", on_sqlite))
    assert on_sqlite([f"(SELECT max(y) FROM (SELECT {sql_expression(ensemble, 'sqlite')} AS y))"], XS)
    ensemble = replace(assembled("forest", chain.schema, []), trees=(chain, chain))
    assert_agrees(ensemble, rows_for(ensemble), ("sqlite", on_sqlite))


def test_sets_in_a_row_whose_subtrees_differ_only_in_their_blanks(engine):
    schema = Schema((Column("x"), Column("kind", "category", ("a", "b", "c"), stored_as="text")), TARGETS["number"])
    second = fork(Split(1, True, (1,), (0,), 1, 1), stump(1, 2, blank=1), 3)
    root = fork(Split(1, True, (0,), (0,), 1, 1), stump(1, 2, blank=0), second)
    rows = XS.join(pl.DataFrame({"kind": ["a", "b", "c", None]}), how="cross")
    assert_agrees(assembled("boosting", schema, [root]), rows, engine)


def test_no_onnx_root_leads_to_a_test_and_a_leaf_of_one_number(engine):
    """onnxruntime 1.23 would take it for a leaf."""
    ensemble = assembled("boosting", on_x("number"), [stump(1, 2), stump(3, stump(4, 5))])
    assert_agrees(ensemble, XS, engine)
    (node,) = (node for node in onnx_model(ensemble).graph.node if node.op_type == "TreeEnsemble")
    lists = {attribute.name: attribute.ints for attribute in node.attribute}
    assert all(lists["nodes_truenodeids"][root] != lists["nodes_falsenodeids"][root] for root in lists["tree_roots"])


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect_parses_and_reads_only_the_columns_and_its_own_names(name):
    for method, kind in ("boosting", "three classes"), ("forest", "many classes"):
        ensemble = random_ensemble(method, kind, 1, costs=True, sizes=(3, 2))
        names = {ensemble.schema.columns[index].name for index in ensemble.used_columns}
        for label in None, ensemble.schema.target.classes[1]:
            parsed = sqlglot.parse_one(sql_expression(ensemble, name, label), DIALECTS[name].sqlglot)
            assert {column.name for column in parsed.find_all(exp.Column) if column.table != "hb"} <= names


@pytest.mark.parametrize("name", DIALECTS)
def test_sql_writes_each_boosted_tree_once(name):
    ensemble = assembled("boosting", on_x("many classes"), [stump(0.625, 1) for _ in range(14)])
    for label in None, "men's":
        assert len(re.findall(r"0\.625", sql_expression(ensemble, name, label))) == 14


def test_sql_reads_text_once_and_refuses_what_it_would_misread():
    table = pl.DataFrame({"x": ["1.5", "NA", "7", "20", "300"] * 20, "y": np.arange(100) % 5 + 0.5})
    ensemble = fitted(table, "y", algorithm="boosting", n_estimators=20)
    assert_agrees(ensemble, table.select("x"), ("sqlite", on_sqlite))
    sql = sql_expression(ensemble, "sqlite")
    assert sql.count("`x`") < 15 < sql.count("WHEN")
    with pytest.raises(sqlite3.OperationalError, match="column x must be"):
        on_sqlite([sql], pl.DataFrame({"x": ["1.234,5"]}))


def test_a_collation_does_not_merge_levels():
    schema = Schema((Column("x", "category", ("Polish", "polish"), stored_as="text"),), TARGETS["number"])
    ensemble = assembled("boosting", schema, [fork(Split(0, True, (0, 1), (0, 1), 0, 0), 1, 2)])
    with closing(sqlite3.connect(":memory:")) as sqlite, duckdb.connect() as duck:
        for name, database in {"sqlite": sqlite, "duckdb": duck}.items():
            database.execute("CREATE TABLE t (x TEXT COLLATE NOCASE, y DOUBLE)")
            database.execute("INSERT INTO t VALUES ('Polish', 0), ('polish', 0)")
            database.execute(f"UPDATE t SET y = {sql_expression(ensemble, name)}")
            assert database.execute("SELECT y FROM t").fetchall() == [(1,), (2,)]


def test_duckdb_keeps_the_order_of_the_rows():
    ensemble = assembled("boosting", on_x("three classes"), [stump(0, 1), stump(1, 0), stump(0, 0.5)])
    rows = pl.DataFrame({"x": np.random.default_rng(0).random(20_000).round(3)})
    assert_agrees(ensemble, rows, ("duckdb", on_duckdb))


def test_a_branch_of_several_intervals_from_minus_infinity(engine):
    root = fork(Split(0, False, (-math.inf, 0.5, math.inf), (0, 1, 0), 1), 1, 2)
    rows = pl.concat([XS, pl.DataFrame({"x": [-math.inf, 0.5]})])
    assert assert_agrees(assembled("boosting", on_x("number"), [root]), rows, engine) == [2, 1, 2, 1, 2]


def test_too_large_an_ensemble_is_refused():
    tree = shaped_tree("full", 10)._tree
    forest = assembled("forest", tree.schema, [])
    with pytest.raises(
        hb.ModelError, match=r"300 trees would take at least 306,900 splits.*fewer trees.*Python or ONNX"
    ):
        sql_expression(replace(forest, trees=(tree,) * 300), "sqlite")
    with pytest.raises(hb.ModelError, match=r"In DuckDB.*the most is 100,000"):
        sql_expression(replace(forest, trees=(tree,) * 100), "duckdb")
    for export in python_module, onnx_model:
        with pytest.raises(hb.ModelError, match=r"the most is 5,000,000.*--max-leaf-nodes\)\.$"):
            export(replace(forest, trees=(tree,) * 5000))

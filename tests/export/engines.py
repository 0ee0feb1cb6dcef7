"""Running exports for real. Rows are a polars frame, in which each column has the type that exports expect."""

import sqlite3
from contextlib import closing
from datetime import date, time
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

ZONE = "America/New_York"  # of the databases' sessions

_POSTGRES_TYPES = {pl.Float64: "float8", pl.Float32: "float4", pl.Int64: "int8", pl.String: "text", pl.Boolean: "bool"}
_POSTGRES_TYPES |= {pl.Date: "date", pl.Datetime: "timestamp", pl.Time: "time"}


def _quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


def _postgres_type(kind):
    if kind == pl.Decimal:
        return "numeric"
    return "timestamptz" if getattr(kind, "time_zone", None) else _POSTGRES_TYPES[kind.base_type()]


def on_sqlite(expressions, rows):
    def stored(value, row):  # SQLite's users write moments in several ways
        if not isinstance(value, date | time):
            return str(value) if isinstance(value, Decimal) else value
        if type(value) is date:
            return value.isoformat()
        return value.isoformat(timespec="microseconds") if row % 2 else str(value)

    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(_quoted, rows.columns))})")
        cells = [[stored(value, index) for value in row] for index, row in enumerate(rows.rows())]
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * rows.width)})", cells)
        return database.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()


def on_duckdb(expressions, rows):
    import duckdb

    duckdb.execute(f"SET TimeZone = '{ZONE}'")
    duckdb.register("t", rows.rechunk().to_arrow())  # DuckDB 1.1 misreads and reorders several chunks
    return duckdb.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()


def on_postgresql(connection, expressions, rows):
    columns = [f"{_quoted(name)} {_postgres_type(kind)}" for name, kind in rows.schema.items()]
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE t ({', '.join(columns)})")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in rows.rows():
                copy.write_row(row)
        return cursor.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()


def module_of(tree):
    module = {}
    exec(tree.to_python(), module)
    return module


def on_onnx(model, rows, reference=False):
    import onnx.reference
    import onnxruntime

    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = {}
    for given in session.get_inputs():
        cells = rows[given.name]
        if given.type == "tensor(string)":
            feeds[given.name] = cells.fill_null("").to_numpy()
        else:
            cells = cells.dt.cast_time_unit("us") if cells.dtype == pl.Datetime else cells
            numbers = cells.to_physical() // 1000 if cells.dtype == pl.Time else cells.to_physical()
            feeds[given.name] = numbers.cast(pl.Float64).to_numpy()
    return (onnx.reference.ReferenceEvaluator(model) if reference else session).run(None, feeds)


def _assert_nearly(tree, rows, engine):
    """Labels are exact, but each engine has its own exponential."""
    (name, run), chances = engine, None
    if name == "python":
        module, cells = module_of(tree), rows.to_dicts()
        found = [module["predict"](row) for row in cells]
        chances = tree.classes and [module["predict_proba"](row) for row in cells]
    elif name.startswith("onnx"):
        found, *others = on_onnx(tree.to_onnx(), rows, name == "onnx.reference")
        chances = others and others[0]
    else:
        answers = run([tree.to_sql(name), *(tree.to_sql(name, probability_of=one) for one in tree.classes)], rows)
        found, chances = [answer[0] for answer in answers], [answer[1:] for answer in answers]
    if tree.classes:
        assert list(found) == tree.predict(rows).tolist()
        np.testing.assert_allclose(chances, tree.predict_proba(rows), rtol=1e-14, atol=1e-300)
    else:
        np.testing.assert_allclose(found, tree.predict(rows), rtol=1e-14)


def assert_agrees(tree, rows, engine):
    """`engine` is one of the `engine` fixture's (name, function) pairs. Only the documented refusals pass."""
    name, run = engine
    expected = tree.predict(rows).tolist()
    chances = tree.predict_proba(rows) if tree._tree.is_classifier else None
    several = isinstance(tree.target, list)
    has_surrogates = (tree._tree.nodes["n_splits"] > 1).any()
    if tree._tree.formulas and tree._tree.link != "identity" and not (name.startswith("onnx") and has_surrogates):
        _assert_nearly(tree, rows, engine)
    elif name == "python":
        module, cells = module_of(tree), rows.to_dicts()
        found = [module["predict"](row) for row in cells]
        blended = tree._tree.spreads and chances is None
        found = [list(answer) for answer in found] if several else found
        assert (np.array(found) == pytest.approx(np.array(expected), rel=1e-12)) if blended else found == expected
        assert [module["apply"](row) for row in cells] == tree.apply(rows).tolist()
        if chances is not None:
            found_chances = [module["predict_proba"](row) for row in cells]
            np.testing.assert_allclose(found_chances, chances, rtol=1e-12 * tree._tree.spreads)
    elif tree._tree.spreads or name.startswith("onnx") and has_surrogates:
        with pytest.raises(ValueError, match='missing="learn"'):
            tree.to_onnx() if name.startswith("onnx") else tree.to_sql(name)
    elif name.startswith("onnx"):
        found, *found_chances = on_onnx(tree.to_onnx(), rows, name == "onnx.reference")
        assert found.tolist() == expected
        assert chances is None or (found_chances[0] == chances).all()
    elif several:
        found = run([tree.to_sql(name), tree.to_sql(name, target=tree.target[-1])], rows)
        assert found == [(*values, values[-1]) for values in expected]
    elif chances is None:
        assert run([tree.to_sql(name)], rows) == [(value,) for value in expected]
    else:
        found = run([tree.to_sql(name), tree.to_sql(name, probability_of=tree.classes[-1])], rows)
        assert found == list(zip(expected, chances[:, -1].tolist(), strict=True))

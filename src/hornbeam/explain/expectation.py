"""How well a tree should do on new rows, where its fit did not measure that."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.errors import HornbeamError
from hornbeam.explain.cross_validation import cross_validated
from hornbeam.learn.fitting import TEXTBOOK_ROWS, fit_tree
from hornbeam.learn.options import Options
from hornbeam.learn.plan import plan_of
from hornbeam.notices import muted
from hornbeam.tree.record import Estimate
from hornbeam.tree.tree import Tree

_MOST_CELLS = 1_000_000  # so that six more fits take little time


def expected_score(tree: Tree, table: Table | None) -> Estimate | None:
    """The fit's own estimate, or else that of cross-validating its options, if on this table they give this tree."""
    plan = plan_of(tree)
    if tree.record.estimate or table is None or plan.manner.cautious or plan.search != "greedy":
        return tree.record.estimate
    if tree.formulas or tree.schema.sums:
        return None
    if table.n_rows < TEXTBOOK_ROWS or table.n_rows * len(table.schema.columns) > _MOST_CELLS:
        return None
    held_rows_out = plan.prune not in ("none", "cost-complexity", "pessimistic")
    if table.groups is None and (held_rows_out or "groups" in tree.record.options):
        return None  # the rows may have groups that are not known here
    options = replace(Options(**plan.given or {}), cv=None)
    try:
        with muted():
            again = fit_tree(table, options)
            arrays = ((t.nodes["rows"], t.splits["column"], t.points, t.decisions) for t in (tree, again))
            if not all(a.shape == b.shape and np.allclose(a, b, 1e-9, 0) for a, b in zip(*arrays, strict=True)):
                return None  # it was written, edited, pruned or imported
            result = cross_validated(table, options)
    except HornbeamError:
        return None
    return Estimate(result.score, result.standard_error, result.baseline.score, result.method)

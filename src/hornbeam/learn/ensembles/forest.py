"""Random forests: trees of the one grower, each on a draw of the rows."""

from numbers import Integral

import numpy as np

from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.ensembles.coded_table import dense_codes
from hornbeam.learn.ensembles.edges import chosen_edges
from hornbeam.learn.ensembles.out_of_bag import add_values
from hornbeam.learn.growth.coded_rows import CodedRows
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.leaf_limit import LeafLimit
from hornbeam.learn.growth.pieces import Piece, joined
from hornbeam.learn.growth.sorted_rows import SortedRows, root_frame
from hornbeam.learn.growth.stopping import within_leaf_limit
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import problem_of
from hornbeam.notices import progress
from hornbeam.threads import spans, thread_map
from hornbeam.tree.coding import code_type
from hornbeam.tree.record import Policy
from hornbeam.tree.routing import at_stops
from hornbeam.tree.tree import Tree

_BATCH_ROWS = 1 << 21  # for each thread, over the trees whose rows out of the bag are held at one time


class Forester:
    """Grows forests on rows of one table, which it bins once. A sparse one is sorted, which stores no zeros."""

    def __init__(self, table: Table, plan: Plan, policy: Policy) -> None:
        self.table, self.problem = table, problem_of(table, plan, policy)
        self.source: CodedRows | SortedRows
        if isinstance(table.features, Dense):
            edges = chosen_edges(self.problem)
            codes = dense_codes(table.features, edges, code_type(edges), self.problem.threads)
            self.source = CodedRows(self.problem, edges, *codes)
        else:
            self.source = SortedRows(self.problem, np.arange(table.n_rows, dtype=np.int32))

    def _draws(self, rows: Array, rng: np.random.Generator) -> Array:
        """By row: how often it is in the bag."""
        plan, size = self.problem.plan, self.problem.plan.max_samples or 1.0
        if plan.bootstrap:
            count = min(int(size), len(rows)) if isinstance(size, Integral) else max(round(size * len(rows)), 1)
            rows = rows.take(rng.integers(len(rows), size=count))
        return np.bincount(rows, minlength=self.table.n_rows)

    def _tree(self, rows: Array, index: int) -> tuple[Tree, Array]:
        plan, rng = self.problem.plan, np.random.default_rng([self.problem.plan.seed, index])
        draws, frame = self._draws(rows, rng), root_frame(int(rng.integers(1 << 63)))
        problem = self.problem if len(rows) == self.table.n_rows else self.problem.sized_for(rows)
        job = self.source.job(problem, Piece(), frame, LeafLimit(plan, len(rows)).best_priorities, draws)
        tree = within_leaf_limit(joined(job.finish(1), problem), plan.max_leaf_nodes)
        return finished(tree, problem, binned=isinstance(self.source, CodedRows)), draws

    def grow(self, rows: Array, n_trees: int, scored: Array, stage: str) -> tuple[tuple[Tree, ...], Array]:
        """Trees of these rows. Each `scored` row gets the sum of the values of those that did not draw it, and last
        their number."""
        features, threads = self.table.features.take(scored), self.problem.threads
        trees, totals = [], np.zeros((len(scored), self.table.schema.n_outputs + 1))

        def grow_one(index: int) -> tuple[Tree, Array, Array, Array]:
            tree, draws = self._tree(rows, index)
            progress(stage, index / n_trees)
            return tree, tree.values, at_stops(tree, features, None, threads=1), draws.take(scored) == 0

        for batch in spans(n_trees, threads * max(_BATCH_ROWS // (len(scored) + 1), 1)):
            for tree, values, leaves, unseen in thread_map(grow_one, range(n_trees)[batch], threads):
                add_values(values, leaves, unseen, totals)  # in the trees' order, whichever came first
                trees.append(tree)
        return tuple(trees), totals

"""The default tree of a table in partitions: the in-memory default of a sample, with the statistics of all the rows."""

from dataclasses import replace
from numbers import Integral

from msgspec import structs

from hornbeam.cluster.sampling import drawn, summary_of
from hornbeam.cluster.screening import tamed
from hornbeam.cluster.statistics import with_all_rows
from hornbeam.cluster.tables import Partitioned
from hornbeam.learn.classes import class_factors, class_totals
from hornbeam.learn.fitting import cautious_tree, with_options
from hornbeam.learn.growth.stopping import within_size_limits
from hornbeam.learn.plan import Plan, with_least_leaf
from hornbeam.learn.policies import policy_of
from hornbeam.notices import notice
from hornbeam.tree.tree import Tree

SAMPLE_CELLS, SAMPLE_ROWS = 1 << 24, 1 << 20


def sample_size(table: Partitioned) -> int:
    """The most rows that the client searches. A table of no more is simply fitted there."""
    return min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.schema.columns))


def _for_a_share(plan: Plan, share: float) -> Plan:
    """Limits that count rows shrink with the sample."""
    least = {"min_samples_leaf": 1, "min_samples_split": 2}
    limits = {name: getattr(plan, name) for name in least}
    counts = {
        name: max(round(int(rows) * share), least[name]) for name, rows in limits.items() if isinstance(rows, Integral)
    }
    return replace(plan, **counts)  # type: ignore[arg-type]


def default_tree(table: Partitioned, plan: Plan) -> Tree:
    table = tamed(table, plan)
    sample, totals = summary_of(table, drawn(table.n_rows, sample_size(table), plan.seed))
    notice(f"The tree was chosen on {sample.n_rows:,} of the {table.n_rows:,} rows, and all of them were counted.")
    tree = cautious_tree(sample, _for_a_share(plan, sample.n_rows / table.n_rows), tamed=True)
    factors = None if plan.class_weight is None else class_factors(plan, class_totals(totals), table.schema.target)
    if plan.priors is not None:
        class_scale = policy_of(plan, totals).class_scale
        tree = replace(tree, policy=structs.replace(tree.policy, class_scale=class_scale))
    tree = within_size_limits(with_all_rows(tree, table, factors), with_least_leaf(plan, table.n_rows))
    return with_options(tree, plan, totals)

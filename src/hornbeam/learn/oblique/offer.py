"""What an oblique fit adds around an ordinary search: sums to choose among before it, and a refit after it."""

from hornbeam.data.table import Table
from hornbeam.learn.classes import class_totals, scaled_by_class, splitting_factors
from hornbeam.learn.oblique.cuts import widened
from hornbeam.learn.oblique.proposals import proposed_sums
from hornbeam.learn.oblique.refitting import Refit
from hornbeam.learn.oblique.sample import Sample
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import rules_of
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Tree


class Offer:
    """`table` is the one to search: the lesson if there is one, or else the real rows, with the sums.

    They are found in the real rows, since a teacher of upright splits blurs a slanting boundary.
    """

    def __init__(self, real: Table, lesson: Table | None, plan: Plan, policy: Policy) -> None:
        self.real, self.lesson, self.plan, self.policy = real, lesson, plan, policy
        self.sample = self._sample(real)
        self.sums, self.saved = proposed_sums(self.sample, plan)
        self.table = widened(lesson or real, self.sums, self.sample.blurs)

    def _sample(self, table: Table) -> Sample:
        if table.schema.n_classes and (factors := splitting_factors(self.policy, class_totals(table))) is not None:
            table = scaled_by_class(table, factors)
        return Sample(table, self.policy.directions, self.plan.seed)

    def refitted(self, tree: Tree) -> Tree:
        """Its statistics are to be restated. Where no sum was on offer, it is the tree of the plain search."""
        if not self.sums or tree.n_leaves == 1:
            return tree
        sample = self._sample(self.lesson) if self.lesson else self.sample
        least_rows = rules_of(self.plan, self.real.schema, self.real.n_rows, 1.0)["min_leaf"][0]
        return Refit(tree, sample, self.real, least_rows).run() if len(sample.tame) else tree

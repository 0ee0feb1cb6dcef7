"""Many trees that answer together: a forest, or boosted trees."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import Array
from hornbeam.tree.links import Link, link_of
from hornbeam.tree.margins import Adder, is_joinable
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.tree import Tree

Method = Literal["forest", "boosting"]


def n_margins(schema: Schema) -> int:
    """Under boosting. Two classes need only the log-odds of the second."""
    return 1 if schema.n_classes == 2 else schema.n_outputs


def member_schemas(schema: Schema, link: Link) -> list[Schema]:
    """By margin, the schema of the boosted trees that add to it. Each is a regression tree on the same columns."""
    target = schema.target
    if schema.n_classes:
        what, labels = ("log-odds", target.classes[1:]) if link == "logit" else ("score", target.classes)
        names = [f"{what} of {target.name} = {label}" for label in labels]
    else:
        names = [f"step in {'log ' * (link == 'log')}{own.name}" for own in schema.targets]
    skipped = tuple(sorted(schema.apart))
    return [Schema(schema.columns, type(target)(name, "regression"), schema.named, skipped) for name in names]


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """A row's *margins* are `base` plus its trees' values, which are added in the trees' order.

    Boosted tree i adds its one value to margin i mod `len(base)`. A forest's trees have the ensemble's own schema and
    add to every margin, and the sums are divided by their number. Every split has two branches and no surrogate, and
    no row is spread.
    """

    baseline: Tree  # a lone leaf with the training rows' statistics; it holds the schema, policy and record
    method: Method
    trees: tuple[Tree, ...]
    base: Array  # by margin; zeros in a forest

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def schema(self) -> Schema:
        return self.baseline.schema

    @property
    def policy(self) -> Policy:
        return self.baseline.policy

    @property
    def record(self) -> Record:
        return self.baseline.record

    @property
    def is_classifier(self) -> bool:
        return self.baseline.is_classifier

    @property
    def link(self) -> Link:
        return "identity" if self.method == "forest" else link_of(self.baseline.loss, self.schema.n_classes)

    @cached_property
    def used_columns(self) -> list[int]:
        return np.unique(np.concatenate([tree.splits["column"] for tree in self.trees])).tolist()

    @cached_property
    def adder(self) -> Adder:
        return Adder(self.trees, self.base)

    @cached_property
    def is_joinable(self) -> bool:
        """Whether a forest is small enough for its `adder` to hold a copy of it."""
        return is_joinable(self.trees)

    def with_record(self, record: Record) -> "TreeEnsemble":
        return replace(self, baseline=self.baseline.with_record(record))


Model = Tree | TreeEnsemble
Fitted = TypeVar("Fitted", Tree, TreeEnsemble)


def baseline_of(model: Model) -> Tree:
    """A tree whose root, schema, policy and record are the model's."""
    return model if isinstance(model, Tree) else model.baseline

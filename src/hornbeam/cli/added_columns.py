"""The columns that `hornbeam predict` adds to a table's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from hornbeam.data.table import Table
from hornbeam.data.values import text_of
from hornbeam.facade.attributions import reasons_of
from hornbeam.tree.answers import decisions_of, values_of
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.routing import leaves_of
from hornbeam.tree.tree import Tree

Columns = Iterator[tuple[str, pl.Series]]


@dataclass
class AddedColumns:
    model: Model
    probabilities: bool
    contributions: bool
    why: bool

    def of(self, table: Table) -> dict[str, pl.Series]:
        columns = dict(self._predictions(table))
        if self.probabilities:
            for label, shares in zip(self._outputs, values_of(self.model, table.features).T, strict=True):
                columns[f"probability_{label}"] = pl.Series(shares)
        if self.contributions:
            columns.update(self._contributions(table))
        if self.why:
            columns["why"] = self._reasons(table)
        return columns

    @cached_property
    def _outputs(self) -> list[str]:
        """The names of the classes, or else of the targets."""
        schema = self.model.schema
        labels = [repr(label) if isinstance(label, float) else text_of(label) for label in schema.target.classes]
        return labels or [target.name for target in schema.targets]

    def _predictions(self, table: Table) -> Columns:
        schema, decisions = self.model.schema, decisions_of(self.model, table.features)
        if schema.more_targets:
            yield from ((f"prediction_{name}", pl.Series(decisions[:, at])) for at, name in enumerate(self._outputs))
        elif schema.n_classes:
            yield "prediction", pl.Series(schema.target.class_array().tolist()).gather(decisions)
        else:
            yield "prediction", pl.Series(decisions)

    def _contributions(self, table: Table) -> Columns:
        from hornbeam.explain.contributions import contributions

        values = contributions(self.model, table.features)
        names = [*(f"contribution_{name}" for name in self.model.schema.names), "base_value"]
        if values.ndim == 2:
            yield from zip(names, map(pl.Series, values.T), strict=True)
            return
        for output, own in zip(self._outputs, values.T, strict=True):
            yield from zip((f"{name}_for_{output}" for name in names), map(pl.Series, own), strict=True)

    def _reasons(self, table: Table) -> pl.Series:
        if isinstance(self.model, Tree):
            return self._rules.gather(leaves_of(self.model, table.features))
        return pl.Series(reasons_of(self.model, table), dtype=pl.String)

    @cached_property
    def _rules(self) -> pl.Series:
        """By node of a single tree."""
        from hornbeam.show.rule_text import leaf_rules

        rules = leaf_rules(tree := baseline_of(self.model))
        return pl.Series([rules.get(at, "") for at in range(len(tree.nodes))])

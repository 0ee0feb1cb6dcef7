"""The schema of a table in partitions: the one that the data layer would give all its rows together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.cluster.excerpts import MAX_LEVELS, Excerpt, Merged, excerpt_of, kinds_of, merged
from hornbeam.cluster.parts import Part, restricted
from hornbeam.cluster.running import Runner, shared, task
from hornbeam.data.cells import Cells, Source, row_array
from hornbeam.data.inference import inferred
from hornbeam.data.inputs import level_orders, listed_names, report_markers
from hornbeam.data.limits import MAX_CLASSES
from hornbeam.data.names import listing, positions_of
from hornbeam.data.outcomes import (
    Names,
    amounts_in,
    checked_roles,
    joint_task,
    report_blanks,
    report_unexposed,
    row_weights,
    schema_of,
    unexposed_in,
)
from hornbeam.data.parsing import Parser
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.targets import MOST_CODES, described_target, read_labels
from hornbeam.data.words import tidy
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.options import Options
from hornbeam.learn.plan import implied_task
from hornbeam.learn.validation.identifiers import names_an_identifier
from hornbeam.notices import muted, notice

_TARGET_ROWS = 1 << 20  # that stand for all, where the task depends on how often each value occurs


class Kept(NamedTuple):
    """Which rows of a partition count, and why others do not."""

    rows: Array  # their indices
    blanks: list[Array]  # by target, whether each row lacks it
    n_unexposed: int = 0
    n_counted: int = 0  # of those without exposure, the rows whose count is above 0


@dataclass(frozen=True)
class Roles:
    """What a worker must know to pick the rows that count, before there is a schema."""

    targets: Names
    weight: Any
    exposure: Any
    ignore: tuple[Any, ...]
    reading: Reading
    blank_targets: frozenset[tuple[int, str]] = frozenset()  # a target's index, and a text that is a blank in it
    whole: frozenset[str] = frozenset()  # the columns of which every distinct value is needed, as it is written

    def positions(self, source: Source) -> list[int]:
        """Of the targets, and then of any exposure."""
        exposure = positions_of([] if self.exposure is None else [self.exposure], source, "exposure")
        return positions_of(self.targets.split(source), source, "target") + exposure

    def outcomes(self, source: Source) -> list[Cells]:
        return [source.column(at, source.names[at] in self.whole) for at in self.positions(source)]

    def _blank(self, index: int, labels: Cells, parser: Parser) -> Array:
        if labels.kind != "text":
            return labels.blank()
        markers = () if self.exposure is None else parser.markers  # only counts are known to be numbers so early
        found = [not text or (index, text) in self.blank_targets or tidy(text) in markers for text in labels.texts]
        return labels.spread(found, True, bool)

    def kept(self, source: Source, outcomes: list[Cells]) -> Kept:
        parser, targets = Parser(source, self.reading), outcomes if self.exposure is None else outcomes[:-1]
        blanks = [self._blank(index, labels, parser) for index, labels in enumerate(targets)]
        kept, weights = ~np.any(blanks, axis=0), row_weights(self.weight, parser)[0]
        if weights is not None:
            kept &= weights > 0
        if self.exposure is None:
            return Kept(np.flatnonzero(kept), blanks)
        unexposed = unexposed_in(outcomes[-1], amounts_in(outcomes[-1], parser), kept)
        counts = [amounts_in(labels.take(np.flatnonzero(unexposed)), parser) for labels in targets if unexposed.any()]
        return Kept(
            np.flatnonzero(kept & ~unexposed),
            blanks,
            int(unexposed.sum()),
            int(np.any(np.greater(counts, 0), axis=0).sum()),
        )


class Findings(NamedTuple):
    label: str
    notes: list[str]
    header: Source  # without rows
    n_rows: int = 0
    n_kept: int = 0
    n_blank: int = 0
    with_blanks: tuple[str, ...] = ()  # the targets that have any
    n_unexposed: int = 0
    n_counted: int = 0
    columns: dict[str, Excerpt] = {}  # of the rows that are kept, with the outcomes
    other_outcomes: dict[str, Excerpt] = {}  # of the rows that are not


class Survey(NamedTuple):
    schema: Schema
    roles: Roles
    n_rows: list[int]  # by part
    n_kept: list[int]
    identifiers: list[str]  # left out of the schema for their many levels, but still needed to group the rows


def _no_cells(position: int) -> Cells:
    raise LookupError(position)


def _label_excerpt(labels: Cells, roles: Roles) -> Excerpt:
    few = len(np.unique(labels.values[:1000])) <= MOST_CODES + 1
    return excerpt_of(labels, few or labels.name in roles.whole)


def _skipped(source: Source, roles: Roles) -> set[int]:
    """The positions of the columns that are ignored, row labels or weights."""
    weight = positions_of([] if roles.weight is None else [roles.weight], source, "sample_weight")
    return {*positions_of(roles.ignore, source, "ignore"), *source.index, *weight}


def _findings(part: Part, roles: Roles) -> Findings:
    with part.named_in_errors(), muted() as notes:
        source = part.source()
        header = Source(source.names, 0, _no_cells, source.named, None, source.typed, source.separator)
        header.index = source.index
        if not source.n_rows:
            return Findings(part.label, notes, header)
        if source.row_numbers is not None:
            source.row_numbers = row_array(source.row_numbers)  # once, and not for each column
        outcomes = roles.outcomes(source)
        kept, apart = roles.kept(source, outcomes), _skipped(source, roles).union(roles.positions(source))
        rows, other_rows = kept.rows, np.delete(np.arange(source.n_rows), kept.rows)
        columns, others = {}, {}
        if len(rows):
            predictors = [at for at in range(len(source.names)) if at not in apart]
            literal = {at for at in predictors if source.names[at] in roles.whole}
            for cells in restricted(source, rows).columns(predictors, literal):
                columns[cells.name] = excerpt_of(cells, cells.name in roles.whole)
            for cells in outcomes:
                columns[cells.name] = _label_excerpt(cells.take(rows) if len(other_rows) else cells, roles)
        if len(other_rows):
            others = {cells.name: _label_excerpt(cells.take(other_rows), roles) for cells in outcomes}
        n_blank = int(np.any(kept.blanks, axis=0).sum())
        with_blanks = tuple(cells.name for cells, blank in zip(outcomes, kept.blanks, strict=False) if blank.any())
        left_out = n_blank, with_blanks, kept.n_unexposed, kept.n_counted
        return Findings(part.label, notes, header, source.n_rows, len(rows), *left_out, columns, others)


class _Inference:
    """The data layer's rules, applied to the excerpts. `roles` becomes what the workers should have been told."""

    def __init__(self, found: list[Findings], roles: Roles, options: Options) -> None:
        self.roles, self.options, self.found = roles, options, [one for one in found if one.n_rows]
        if not self.found:
            raise DataError("The table has no rows.")
        first = self.found[0]
        for one in self.found:
            if odd := sorted(set(one.header.names) ^ set(first.header.names)):
                raise DataError(f"{first.label} and {one.label} differ in their columns: only one has {listing(odd)}.")
        self.kept = [one for one in self.found if one.n_kept]
        self.source = replace(first.header, fetch=self._column)
        self.parser = Parser(self.source, roles.reading)
        self.identifiers: list[str] = []

    def _excerpts(self, name: str) -> list[Excerpt]:
        return [one.columns[name] for one in self.kept]

    def _column(self, position: int) -> Merged:
        name = self.source.names[position]
        if name not in self.kept[0].columns:
            raise DataError(f"Column {name!r} is not in use.")
        return merged(self._excerpts(name), [one.label for one in self.kept], self.source.typed)

    def _asks_for_more(self, name: str, needed: bool) -> bool:
        if asks := needed and name not in self.roles.whole:
            self.roles = replace(self.roles, whole=self.roles.whole | {name})
        return asks

    def _report_left_out(self, names: list[str]) -> None:
        found = self.found
        if n_blank := sum(one.n_blank for one in found):
            blank = [name for name in names if any(name in one.with_blanks for one in found)]
            report_blanks(blank, n_blank, sum(one.n_rows for one in found))
        if n_unexposed := sum(one.n_unexposed for one in found):
            n_rows = n_unexposed + sum(one.n_kept for one in found)
            report_unexposed(names[-1], n_unexposed, sum(one.n_counted for one in found), n_rows)
        if not self.kept:
            raise DataError("Every row's weight is zero. At least one must be non-zero.")

    def _labels(self, index: int, name: str, task: str | None) -> tuple[Cells, Column] | None:
        """As `read_labels`, for cells that stand for those of the rows that are kept. None if more must be known."""
        own, others = self._excerpts(name), [one for one in self.found if one.other_outcomes]
        excerpts = own + [one.other_outcomes[name] for one in others]
        if self._asks_for_more(name, len(kinds_of(excerpts)) > 1):
            return None
        written = merged(excerpts, [one.label for one in self.kept + others], self.source.typed)
        labels, column = read_labels(written, task, self.parser, typed=self.source.typed)
        counts = np.concatenate([excerpt.counts for excerpt in own])
        if (blank := labels.blank()[: len(counts)]).any():
            texts = {(index, written.texts[code]) for code in written.values[: len(counts)][blank].tolist()}
            self.roles = replace(self.roles, blank_targets=self.roles.blank_targets | texts)
            return None
        times = np.ceil(counts * min(1, _TARGET_ROWS / counts.sum())).astype(np.intp)
        return labels.take(np.repeat(np.arange(len(counts)), times)), column

    def _target(self, labels: Cells, written: Column, task: str | None) -> Target:
        name, target = labels.name, described_target(labels, written, task, "O")[0]
        is_partial = target.classes and not all(excerpt.whole for excerpt in self._excerpts(name))
        if is_partial and not self._asks_for_more(name, True):
            raise DataError(f"The target {name!r} has over {MAX_LEVELS:,} classes, and the limit is {MAX_CLASSES:,}.")
        return structs.replace(target, position=self.source.names.index(name))

    def _outcomes(self) -> Schema | None:
        """A schema without columns, or None if the workers must be asked again."""
        source, task = self.source, implied_task(self.options)
        names = [source.names[position] for position in self.roles.positions(source)]
        n_targets = len(names) - (self.roles.exposure is not None)
        if len(names) > 1:
            task = checked_roles(names, n_targets, task)
        self._report_left_out(names)
        read = list(filter(None, [self._labels(index, name, task) for index, name in enumerate(names)]))
        if len(read) < len(names):
            return None
        if n_targets > 1 and task is None:
            task = joint_task([labels for labels, _ in read])
        outcomes = [self._target(labels, written, task) for labels, written in read]
        counts = self.options.criterion == "poisson"
        return schema_of(
            outcomes, n_targets, counts, source, _skipped(source, self.roles), self.roles.weight is not None
        )

    def _predictor(self, position: int, categorical: bool, order: Sequence[Any]) -> Column | None:
        """None for a column that is not settled yet, or that is set aside."""
        name = self.source.names[position]
        excerpts = self._excerpts(name)
        if self._asks_for_more(name, categorical or bool(order) or len(kinds_of(excerpts)) > 1):
            return None
        column = inferred(self.source.column(position), self.parser, categorical, order)[0]
        partial = column.has_levels and not all(excerpt.whole for excerpt in excerpts)
        if self._asks_for_more(name, partial):
            return None
        if not partial and len(column.levels) <= MAX_LEVELS:
            return column
        if self.options.algorithm != "auto":
            raise DataError(f"Column {name!r} has over {MAX_LEVELS:,} levels, the limit on Dask. List it in `ignore`.")
        if names_an_identifier(name) and not categorical:
            self.identifiers.append(name)
        else:
            notice(f"Column {name!r} is set aside: it has over {MAX_LEVELS:,} levels, as an identifier does.")
        return None

    def schema(self) -> Schema | None:
        """None if the workers must be asked again."""
        source, options, asked = self.source, self.options, self.roles
        if (schema := self._outcomes()) is None:
            return None
        codes = positions_of(listed_names(options.categorical), source, "categorical")
        orders, wanted = level_orders(options.ordered, source), sorted({*range(len(source.names))} - schema.apart)
        columns = {at: self._predictor(at, at in codes, orders.get(at, ())) for at in wanted}
        if self.roles != asked:
            return None
        if not (usable := tuple(filter(None, columns.values()))):
            raise DataError(f"The table has no columns to predict {schema.target.name!r} from.")
        report_markers(usable)
        skipped = {*schema.skipped, *(at for at, column in columns.items() if column is None)}
        return structs.replace(schema, columns=usable, skipped=tuple(sorted(skipped)))


def surveyed(parts: list[Any], roles: Roles, options: Options, runner: Runner) -> Survey:
    """One pass is enough unless the excerpts show that more must be known of some column."""
    while True:
        common = shared(roles)
        found = runner.results([task(_findings, part, common) for part in parts], "Reading")
        with muted():
            attempt = _Inference(found, roles, options)
            settled = attempt.schema()
        if settled:
            break
        roles = attempt.roles
    for note in dict.fromkeys(note for one in found for note in one.notes):
        notice(note)
    _Inference(found, roles, options).schema()  # once more, aloud
    return Survey(settled, roles, [one.n_rows for one in found], [one.n_kept for one in found], attempt.identifiers)

"""The schema of a table in partitions: the one that the data layer would give all its rows together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hornbeam.cluster.digests import MAX_LEVELS, Digest, Merged, digest_of, kinds_of, merged
from hornbeam.cluster.parts import Part, restricted
from hornbeam.cluster.running import Runner, shared, task
from hornbeam.data.cells import Cells, Source, row_array
from hornbeam.data.inference import inferred
from hornbeam.data.inputs import level_orders, listed_names, report_markers, row_weights
from hornbeam.data.limits import MAX_CLASSES
from hornbeam.data.names import counted, listing, positions_of
from hornbeam.data.parsing import Parser
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.targets import MOST_CODES, described_target, read_labels
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.options import Options
from hornbeam.learn.plan import implied_task
from hornbeam.learn.validation.identifiers import names_an_identifier
from hornbeam.notices import muted, notice

_TARGET_ROWS = 1 << 20  # that stand for all, where the task depends on how often each value occurs


@dataclass(frozen=True)
class Roles:
    """What a worker must know to pick the rows that count, before there is a schema."""

    target: Any
    weight: Any
    ignore: tuple[Any, ...]
    reading: Reading
    blank_targets: frozenset[str] = frozenset({""})
    whole: frozenset[str] = frozenset()  # the columns of which every distinct value is needed, as it is written

    def labels(self, source: Source) -> Cells:
        (position,) = positions_of([self.target], source, "target")
        return source.column(position, source.names[position] in self.whole)

    def blank_and_kept(self, source: Source, labels: Cells) -> tuple[Array, Array]:
        blank = labels.blank()
        if labels.kind == "text":
            blank = labels.spread([text in self.blank_targets for text in labels.texts], True, bool)
        weights = row_weights(self.weight, Parser(source, self.reading))[0]
        return blank, ~blank if weights is None else ~blank & (weights > 0)


class Findings(NamedTuple):
    label: str
    notes: list[str]
    header: Source  # without rows
    n_rows: int
    n_blank: int
    n_kept: int
    columns: dict[str, Digest]  # of the rows that are kept, with the target
    other_labels: Digest | None  # of the rows that are not


class Survey(NamedTuple):
    schema: Schema
    roles: Roles
    n_rows: list[int]  # by part
    n_kept: list[int]
    identifiers: list[str]  # left out of the schema for their many levels, but still needed to group the rows


def _no_cells(position: int) -> Cells:
    raise LookupError(position)


def _label_digest(labels: Cells, roles: Roles) -> Digest:
    few = len(np.unique(labels.values[:1000])) <= MOST_CODES + 1
    return digest_of(labels, few or labels.name in roles.whole)


def _left_out(source: Source, roles: Roles) -> tuple[int, set[int]]:
    """The target's position, and those of the other columns that are no predictors."""
    (target,) = positions_of([roles.target], source, "target")
    weight = positions_of([] if roles.weight is None else [roles.weight], source, "sample_weight")
    return target, {*positions_of(roles.ignore, source, "ignore"), *source.index, *weight} - {target}


def _findings(part: Part, roles: Roles) -> Findings:
    with part.named_in_errors(), muted() as notes:
        source = part.source()
        header = Source(source.names, 0, _no_cells, source.named, None, source.typed, source.separator)
        header.index = source.index
        if not source.n_rows:
            return Findings(part.label, notes, header, 0, 0, 0, {}, None)
        if source.row_numbers is not None:
            source.row_numbers = row_array(source.row_numbers)  # once, and not for each column
        (target, skipped), labels = _left_out(source, roles), roles.labels(source)
        blank, kept = roles.blank_and_kept(source, labels)
        rows, columns = np.flatnonzero(kept), {}
        if len(rows):
            predictors = [at for at in range(len(source.names)) if at != target and at not in skipped]
            literal = {at for at in predictors if source.names[at] in roles.whole}
            for cells in restricted(source, rows).columns(predictors, literal):
                columns[cells.name] = digest_of(cells, cells.name in roles.whole)
            columns[labels.name] = _label_digest(labels if kept.all() else labels.take(rows), roles)
        others = None if kept.all() else _label_digest(labels.take(np.flatnonzero(~kept)), roles)
        return Findings(part.label, notes, header, source.n_rows, int(blank.sum()), len(rows), columns, others)


class _Inference:
    """The data layer's rules, applied to the digests. `roles` becomes what the workers should have been told."""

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

    def _digests(self, name: str) -> list[Digest]:
        return [one.columns[name] for one in self.kept]

    def _column(self, position: int) -> Merged:
        name = self.source.names[position]
        if name not in self.kept[0].columns:
            raise DataError(f"Column {name!r} is not in use.")
        return merged(self._digests(name), [one.label for one in self.kept], self.source.typed)

    def _asks_for_more(self, name: str, needed: bool) -> bool:
        if asks := needed and name not in self.roles.whole:
            self.roles = replace(self.roles, whole=self.roles.whole | {name})
        return asks

    def _target(self, name: str) -> Target | None:
        task, others = implied_task(self.options), [one for one in self.found if one.other_labels]
        if not self.kept:
            if all(one.n_blank == one.n_rows for one in self.found):
                raise DataError(f"The target {name!r} is blank in every row.")
            raise DataError("Every row's weight is zero. At least one must be non-zero.")
        own = self._digests(name)
        digests = own + [one.other_labels for one in others if one.other_labels]
        if self._asks_for_more(name, len(kinds_of(digests)) > 1):
            return None
        written = merged(digests, [one.label for one in self.kept + others], self.source.typed)
        labels, column = read_labels(written, task, self.parser, typed=self.source.typed)
        counts = np.concatenate([digest.counts for digest in own])
        if (blank := labels.blank()[: len(counts)]).any():
            texts = {written.texts[code] for code in written.values[: len(counts)][blank].tolist()}
            self.roles = replace(self.roles, blank_targets=self.roles.blank_targets | texts)
            return None
        if n_blank := sum(one.n_blank for one in self.found):
            notice(f"Left out {counted(n_blank, 'row')} in which {name!r} is blank.")
        times = np.ceil(counts * min(1, _TARGET_ROWS / counts.sum())).astype(np.intp)
        target = described_target(labels.take(np.repeat(np.arange(len(counts)), times)), column, task, "O")[0]
        if target.classes and not all(digest.whole for digest in own) and not self._asks_for_more(name, True):
            raise DataError(f"The target {name!r} has over {MAX_LEVELS:,} classes, and the limit is {MAX_CLASSES:,}.")
        return target

    def _predictor(self, position: int, categorical: bool, order: Sequence[Any]) -> Column | None:
        """None for a column that is not settled yet, or that is set aside."""
        name = self.source.names[position]
        digests = self._digests(name)
        if self._asks_for_more(name, categorical or bool(order) or len(kinds_of(digests)) > 1):
            return None
        column = inferred(self.source.column(position), self.parser, categorical, order)[0]
        partial = column.has_levels and not all(digest.whole for digest in digests)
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
        position, skipped = _left_out(source, asked)
        if (target := self._target(source.names[position])) is None:
            return None
        codes = positions_of(listed_names(options.categorical), source, "categorical")
        orders, wanted = (
            level_orders(options.ordered, source),
            sorted({*range(len(source.names))} - skipped - {position}),
        )
        columns = {at: self._predictor(at, at in codes, orders.get(at, ())) for at in wanted}
        if self.roles != asked:
            return None
        if not (usable := tuple(filter(None, columns.values()))):
            raise DataError(f"The table has no columns to predict {target.name!r} from.")
        report_markers(usable)
        skipped |= {at for at, column in columns.items() if column is None}
        return Schema(usable, structs.replace(target, position=position), source.named, tuple(sorted(skipped)))


def surveyed(parts: list[Any], roles: Roles, options: Options, runner: Runner) -> Survey:
    """One pass is enough unless the digests show that more must be known of some column."""
    while True:
        common = shared(roles)
        found = runner.results([task(_findings, part, common) for part in parts], "Reading")
        with muted():
            trial = _Inference(found, roles, options)
            settled = trial.schema()
        if settled:
            break
        roles = trial.roles
    for note in dict.fromkeys(note for one in found for note in one.notes):
        notice(note)
    _Inference(found, roles, options).schema()  # once more, aloud
    return Survey(settled, roles, [one.n_rows for one in found], [one.n_kept for one in found], trial.identifiers)

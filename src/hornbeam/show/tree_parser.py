"""Reading a tree that a person wrote, or edited from our text. docs/editing.md gives the grammar."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.names import Finder
from hornbeam.data.schema import Schema
from hornbeam.data.sums import under
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.learn.auto.whole_columns import with_told_ends, with_whole_columns
from hornbeam.learn.editing.edits import given_tree, in_order, settled
from hornbeam.learn.plan import plan_of
from hornbeam.learn.policies import policy_of
from hornbeam.notices import warn
from hornbeam.show.branch_parser import Branch, BranchParser, gap_mistake
from hornbeam.show.condition_parser import ConditionParser, written_number
from hornbeam.show.formula_parser import FormulaParser
from hornbeam.show.formula_text import ADDS
from hornbeam.show.outcomes import amount_text
from hornbeam.show.outline import Line, Outline, masked, outline_of
from hornbeam.tree.conditions import Condition, opposite, split_conditions
from hornbeam.tree.draft import Draft
from hornbeam.tree.oblique import without_unused_sums
from hornbeam.tree.record import Record
from hornbeam.tree.tree import Split, Tree
from hornbeam.tree.wording import condition_text, counted, number_text, quoted

_PLACING = ("surrogate", "fallback")
_LABEL_WORDS = ("class", "value", "predict", "prediction", "return")
_LABEL_PREFIX = re.compile(r"(?:return|predict|→|->) ", re.IGNORECASE)
_STATISTICS = re.compile(r" [(\[][^(\[]*[)\]]$")
_AGREEMENT = re.compile(r" \(agreement (-?\d\.\d+), adjusted (-?\d\.\d+)\)$")
_FALLBACK = re.compile(r"every branch|branch (\d{1,9})", re.ASCII)
_SEVERAL_VALUES = re.compile(r"\[-?[\d.]++(?:, -?[\d.]++)++\]")
_FOLDED = re.compile(r"\.\.\. [\d,]+ leaves")


def written_options(text: str) -> dict[str, Any]:
    """What a printed tree's head states: `task`, `criterion`, `exposure`, `ordered` and `categorical`."""
    return outline_of(text, head_only=True).options


def parse_tree(text: str, table: Table, criterion: str | None = None) -> Tree:
    """The written splits and labels, with the statistics of a training table."""
    outline = outline_of(text, table.schema)
    return _Parser(table, outline).tree(outline.root, criterion)


def parse_split(text: str, table: Table) -> tuple[Split, Table]:
    """The split whose first branch is one written condition, and whose second takes the other values.

    With it comes the table, which has gained any sum that the split tests.
    """
    if not isinstance(text, str):
        raise ModelError(f"A condition is text, such as 'income <= 100', not {type(text).__name__}.")
    line = masked(text)
    condition = (parser := ConditionParser(table.schema)).parse(line, line.test)
    table = under(parser.schema, table)
    rest = opposite(condition, table.schema.columns[condition.column].has_levels)
    return BranchParser(table).split([(line, condition), (line, rest)]), table


class _Parser:
    def __init__(self, table: Table, outline: Outline) -> None:
        self.table, self.outline = table, outline
        self.conditions, self.branches = ConditionParser(table.schema), BranchParser(table, outline.is_printed)
        classes = enumerate(table.schema.target.classes)
        self.classes = Finder({number_text(c) if isinstance(c, float) else str(c): index for index, c in classes})
        self.lines: dict[Draft, Line] = {}  # of a split, the first branch; of a leaf, its own
        self.formulas, self.has_formulas = FormulaParser(table, outline, self.classes), False
        self.shared: list[tuple[Draft, Line]] = []  # the lines of terms that hold below a split

    @property
    def schema(self) -> Schema:
        """With the sums that have been read so far."""
        return self.conditions.schema

    def _split(self, branches: list[Branch], reachable: Condition | None = None) -> Split:
        if self.branches.table.schema is not self.schema:
            self.branches.table = under(self.schema, self.table)
        return self.branches.split(branches, reachable)

    def tree(self, line: Line, criterion: str | None) -> Tree:
        root = Draft()
        reachable: dict[int, Condition | None] = {}  # what the branches above leave of each column
        stack: list[tuple[Draft | None, Line, int, Condition | None]] = [(root, line, -1, None)]
        while stack:
            draft, line, column, condition = stack.pop()
            above, reachable[column] = reachable.get(column), condition
            if draft is None:  # the subtree is done, and the condition was the one above it
                continue
            stack.append((None, line, column, above))
            below = self._read(draft, line, reachable)
            if below:
                split = draft.splits[0]
                outer = reachable.get(split.column)
                sides = split_conditions(split, len(below))
                for child, branch, side in reversed(list(zip(draft.children, below, sides, strict=True))):
                    stack.append((child, branch, split.column, side & outer if outer else side))
        written = self._constrained(given_tree(root, self.schema, criterion))
        if widened := self.branches.widened:  # so that it prints as it was written
            written = with_told_ends(written, with_whole_columns(self.schema, self.table.features, widened))
        nodes = {draft: node for node, draft in enumerate(in_order(root))}
        tree = self._finished(without_unused_sums(written), lines := [self.lines[draft] for draft in nodes])
        if not (self.has_formulas or self.shared):
            return self._unrounded(tree, lines)
        leaves = {leaf: lines[leaf] for leaf in np.flatnonzero(tree.is_leaf).tolist()}
        return self.formulas.attached(tree, leaves, [(nodes[draft], line) for draft, line in self.shared])

    def _constrained(self, tree: Tree) -> Tree:
        """With the monotonic constraints of the head, but for those on unused columns that have no order here."""
        asked = {self.schema.names[index] for index in tree.used_columns}
        known = asked.union(column.name for column in self.schema.columns if column.kind != "category")
        named = {name: way for name, way in self.outline.directions.items() if name in known}
        if not named:
            return tree
        options = tree.record.options | {"monotonic_cst": named}
        if (positive := self.outline.positive) is not None:
            if (index := self._decision(Line(0), positive)) is None or not tree.is_classifier:
                raise ModelError(f"The tree is monotonic in the class {positive!r}, which the target lacks.")
            options["positive"] = self.schema.target.classes[int(index)]
        tree = replace(tree, record=Record(options=options))
        return replace(tree, policy=policy_of(plan_of(tree), self.table))

    def _read(self, draft: Draft, line: Line, reachable: dict[int, Condition | None]) -> list[Line]:
        """Fill in one node, and return the lines of its branches."""
        directions = [sub for sub in line.below if self._is_direction(sub)]
        below = [sub for sub in line.below if not self._is_direction(sub)]
        if below and (label := self._lone_label(below[-1])):
            last = below.pop()
            if below:  # after some `if` lines, it takes the rest
                below.append(Line(last.number, last.quotes, "else", label=label))
            elif line.label:
                raise last.mistake(f"line {line.number} already gives this branch a label.")
            else:
                line = replace(last, label=label)
        self.lines[draft] = below[0] if below else line
        if not below:
            if directions:
                raise directions[0].mistake(f"{_called(directions[0])} needs branches beside it.")
            if self._is_formula(line):
                self.has_formulas = True
            elif line.label:
                draft.decide(self._written(line), self.schema)
            return []
        if line.label and not self._is_formula(line):
            self._written(line)  # branches were added below a leaf; its old label is checked, and gives way
        branches = self._branches(below)
        first = branches[0][1]
        assert first
        draft.splits = [self._split(branches, reachable.get(first.column))]
        if len(branches) < 2:
            raise below[0].mistake("a split needs a second branch. Add one, or an else.")
        draft.children = [Draft() for _ in branches]
        draft.fields["fallback"] = SPREAD if self.outline.shares_blanks else PASS
        for direction in directions:
            self._direct(draft, direction)
        return [branch for branch, _ in branches]

    def _is_direction(self, line: Line) -> bool:
        """Whether a line among branches is none itself."""
        adds = line.test == ADDS or line.test == "add" and self.conditions.columns.find("add") is None
        return not line.keyword and (line.test in _PLACING or adds and bool(line.label))

    def _is_formula(self, line: Line) -> bool:
        return self._decision(line, line.label) is None and self.formulas.is_formula(line, line.label)

    def _branches(self, lines: list[Line]) -> list[Branch]:
        branches: list[Branch] = []
        for at, line in enumerate(lines):
            first = branches[0][1] if branches else None
            if branches and branches[-1][1] is None:
                raise line.mistake(f"the else on line {branches[-1][0].number} has left no rows for this branch.")
            if line.keyword == "else":
                if line.test:
                    raise line.mistake("else takes no condition. Write else if.")
                if not first:
                    raise line.mistake("else needs a branch before it, at the same indentation.")
                branches.append((line, None))
                continue
            condition = self._condition(line)
            if first and line.keyword and condition.column != first.column:  # a further `if` asks about the rest
                return [*branches, (Line(line.number, below=lines[at:]), None)]
            branches.append((line, condition))
        return branches

    def _condition(self, line: Line) -> Condition:
        if not line.test:
            raise line.mistake("the condition is missing.")
        try:
            return self.conditions.parse(line, line.test)
        except ModelError:
            if not (statistics := _STATISTICS.search(line.test)) or line.test[: statistics.start()].endswith(" in"):
                raise
            return self.conditions.parse(line, line.test[: statistics.start()])

    def _direct(self, draft: Draft, line: Line) -> None:
        """Take in a line that places the rows that meet no branch's condition, or that adds terms."""
        width = len(draft.children)
        if line.below:
            raise line.below[0].mistake(f"nothing can be indented below {_called(line)}.")
        if line.test not in _PLACING:
            self.shared.append((draft, line))
            return
        if line.test == "fallback":
            match = _FALLBACK.fullmatch(line.label)
            if not match or match[1] and not 1 <= int(match[1]) <= width:
                raise line.mistake(f"a fallback is 'every branch', or from 'branch 1' to 'branch {width}'.")
            draft.fields["fallback"] = int(match[1]) - 1 if match[1] else SPREAD
            return
        figures = _AGREEMENT.search(line.label)
        sides = line.label[: figures.start() if figures else None].split("|")
        if len(sides) != width:
            raise line.mistake(f"a surrogate needs a condition for each of the {width} branches, with | between them.")
        split = self._split([(line, self.conditions.parse(line, side.strip())) for side in sides])
        draft.splits.append(
            replace(split, agreement=float(figures[1]), adjusted=float(figures[2])) if figures else split
        )

    def _lone_label(self, line: Line) -> str:
        """The label of a line that has no condition, such as `-> yes`, `return yes` or `class: yes`."""
        if line.keyword or line.below:
            return ""
        if line.label:
            subject = line.plain(line.test)
            return line.label if subject.lower() in ("", *_LABEL_WORDS) or subject == self.schema.target.name else ""
        if self._decision(line, line.test) is not None or self.formulas.has_subject(line, line.test):
            return line.test
        # A misspelt label is one word, or follows `return`.
        first, *rest = line.test.split() or [""]
        is_label = _LABEL_PREFIX.match(line.test) if rest else first.isidentifier()
        return line.test if is_label and self.conditions.columns.find(first) is None else ""

    def _decision(self, line: Line, text: str) -> Array | float | None:
        bare = text[match.end() :] if (match := _LABEL_PREFIX.match(text)) else text
        if self.schema.more_targets:
            return self._values(line, bare)
        subject, sign, rest = bare.partition("=")
        if sign and line.plain(subject) == self.schema.target.name:
            bare = rest
        for word in map(line.plain, (text, bare, _STATISTICS.sub("", bare))):
            if (index := self.classes.find(word)) is not None:
                return index
            try:
                number = written_number(word.strip("[]"))
            except ValueError:
                continue
            if self.schema.n_classes:
                return self.classes.find(number_text(number))
            return number if np.isfinite(number) else None
        return None

    def _values(self, line: Line, text: str) -> Array | None:
        """Of several targets: each after its name, as in `height 171, weight = 65`, or else all in their order."""
        names, values = [target.name for target in self.schema.targets], {}
        parts = [part.strip().rpartition(" ") for part in text.strip("[]").split(",")]
        for (name, _, number), usual in zip(parts, names, strict=False):
            with suppress(ValueError):
                values[line.plain(name.removesuffix(" =")) if name else usual] = written_number(number)
        row = np.array([values.get(name, np.nan) for name in names])
        return row if len(parts) == len(names) and np.isfinite(row).all() else None

    def _written(self, line: Line) -> Array | float:
        if (decision := self._decision(line, line.label)) is not None:
            return decision
        if _FOLDED.fullmatch(line.label):
            raise line.mistake("this part of the tree is folded. Start from to_text(full=True), or show --full.")
        name, label = self.schema.target.name, _STATISTICS.sub("", _LABEL_PREFIX.sub("", line.label, 1))
        if self.schema.n_classes:
            raise line.mistake(f"{name!r} has no class {line.shown(label)}.{self.classes.hint(line.plain(label))}")
        if self.schema.more_targets:
            example = ", ".join(f"{quoted(target.name)} 1.5" for target in self.schema.targets)
            raise line.mistake(f"a prediction has a number for each target, as in {example}, not {line.shown(label)}.")
        if _SEVERAL_VALUES.fullmatch(label):
            raise line.mistake("this leaf predicts several targets, and one was given.")
        raise line.mistake(f"a prediction of {name!r} is a number, not {line.shown(label)}.")

    def _finished(self, written: Tree, lines: list[Line]) -> Tree:
        tree, strays = settled(written, self.table)
        for node, levels in strays.items():
            if written.nodes["fallback"][node] == PASS and written.nodes["n_splits"][node] == 1:
                missed = Condition(written.splits_of(node)[0].column, levels=frozenset(levels))
                if not self.outline.is_printed:
                    raise gap_mistake(lines[node], missed, self.schema)
                rows = f"{condition_text(missed, tree.schema)} ({counted(len(levels), 'row')})"
                warn(f"Line {lines[node].number}: no branch takes {rows}, so the heavier one does.")
        return tree

    def _unrounded(self, tree: Tree, lines: list[Line]) -> Tree:
        """A printed value that is its rows' own gives way to that."""
        if tree.is_classifier or not self.outline.is_printed:
            return tree
        leaves = np.flatnonzero(tree.is_leaf & (tree.nodes["weight"] > 0)).tolist()
        own = tree.unwritten().values
        rounded = [leaf for leaf in leaves if _is_rounded(tree, leaf, own[leaf], lines[leaf])]
        return tree.with_stored(np.array(rounded, int), np.array(np.nan))


def _called(direction: Line) -> str:
    return f"a {direction.test}" if direction.test in _PLACING else "a line of terms"


def _is_rounded(tree: Tree, leaf: int, values: Array, line: Line) -> bool:
    """Whether a leaf's label is what its rows give it, as we print that. A value such as 1.325 may round either way."""
    labels = tree.values[leaf].tolist() if tree.schema.more_targets else [line.label]
    return all(
        any(label == type(label)(amount_text(tree, value * near, target)) for near in (1, 1 - 1e-13, 1 + 1e-13))
        for target, (label, value) in enumerate(zip(labels, values.tolist(), strict=True))
    )

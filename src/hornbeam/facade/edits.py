"""Edits, each of which returns a new tree."""

from typing import Any, Self

from hornbeam.facade.base import Base


class Edits(Base):
    def split(
        self, node: int, condition: str, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any
    ) -> Self:
        """A tree in which a node asks `condition`, such as "income <= 100", in place of whatever was below it.

        Every node's statistics are taken from `data`.
        """
        from hornbeam.learn.editing.edits import teaching, with_split
        from hornbeam.show.tree_parser import parse_split

        node = self._node(node)
        table = teaching(self._tree, self._labelled(data, y, every_column=True, sample_weight=sample_weight, **reading))
        return type(self)(with_split(self._tree, node, parse_split(condition, table), table))

    def collapse(self, node: int) -> Self:
        """A tree in which a node is a leaf."""
        from hornbeam.learn.editing.edits import with_leaf

        return type(self)(with_leaf(self._tree, self._node(node)))

    def prune(self, leaves: int | None = None, *, cp: float | None = None) -> Self:
        """The tree of the pruning sequence that has at most so many leaves, or that is best at this `cp`."""
        from hornbeam.learn.editing.edits import cut_back

        return type(self)(cut_back(self._tree, leaves, cp))

    def merge_branches(self) -> Self:
        """A tree in which sibling branches that predict alike are one."""
        from hornbeam.learn.editing.reshaping import merged_branches

        return type(self)(merged_branches(self._tree))

    def to_binary(self) -> Self:
        """A tree with the same leaves and predictions, and two branches at every split."""
        from hornbeam.learn.editing.reshaping import binary

        return type(self)(binary(self._tree))

"""The arithmetic behind each split."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from hornbeam.errors import OptionError, hint
from hornbeam.facade.base import Base

if TYPE_CHECKING:
    import polars as pl

_FORMATS = ("text", "markdown")


class Working(Base):
    def candidates(self, data: Any, node: int = 0, *, y: Any = None, **reading: Any) -> "pl.DataFrame":
        """Every cut of every column on the rows that reach a node, with its arithmetic; the highest gain first.

        `weights`, `counts` (or `means`) and `impurities` hold an entry for each branch. `allowed` says whether the
        split meets `min_samples_leaf`, and `chosen` marks the tree's own.
        """
        from hornbeam.explain.candidates import candidates
        from hornbeam.explain.reach import Reach
        from hornbeam.explain.search import NodeSearch, Search

        node = self._node(node)
        return candidates(
            NodeSearch(Search(Reach(self._tree, self._labelled(data, y, every_column=True, **reading))), node)
        )

    def steps(
        self, data: Any, y: Any = None, *, format: str = "text", node: int = 0, max_nodes: int = 100, **reading: Any
    ) -> str:
        """The growth, node by node, as "text" or "markdown". `data` is the training table.

        It starts at `node`, and tells the nearest `max_nodes`.
        """
        from hornbeam.explain.reach import Reach
        from hornbeam.explain.steps import training_search
        from hornbeam.show.steps_text import steps_text

        if format not in _FORMATS:
            raise OptionError(f"format cannot be {format!r}.{hint(format, _FORMATS)}")
        if not isinstance(max_nodes, Integral) or max_nodes < 1:
            raise OptionError(f"max_nodes must be a whole number of at least 1, not {max_nodes!r}.")
        node = self._node(node)
        search = training_search(Reach(self._tree, self._labelled(data, y, every_column=True, **reading)))
        return steps_text(search, node, max_nodes, format == "markdown")

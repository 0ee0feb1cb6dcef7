"""Rules, and the reasons for one decision."""

from typing import TYPE_CHECKING, Any, Literal, overload

from hornbeam.errors import DataError, OptionError
from hornbeam.facade.base import Base

if TYPE_CHECKING:
    from hornbeam.facade.rule_sets import RuleList, Rules
    from hornbeam.show.reason_text import Why


class Reasons(Base):
    @overload
    def rules(self, data: Any, y: Any = None, *, simplify: Literal[True], **reading: Any) -> "RuleList": ...
    @overload
    def rules(self, data: Any = None, y: Any = None, *, simplify: bool = False, **reading: Any) -> "Rules": ...
    def rules(self, data: Any = None, y: Any = None, *, simplify: bool = False, **reading: Any) -> "Rules":
        """A rule for each leaf, with its rows and accuracy in training, or in `data`.

        With `simplify`, a short ordered list instead, which is learned from the training `data`, and predicts.
        """
        from hornbeam.explain.rule_list import ordered_rules
        from hornbeam.facade.rule_sets import RuleList, Rules
        from hornbeam.learn.editing.edits import teaching

        if data is None and simplify:
            raise OptionError("Simplifying needs the data that the tree was fitted on.")
        if data is None:
            return Rules(self._tree)
        table = self._labelled(data, y, **reading)
        if simplify:
            return RuleList(self._tree, ordered_rules(self._tree, teaching(self._tree, table)))
        return Rules(self._tree, table)

    def why(self, row: Any, **reading: Any) -> "Why":
        """The path of one row, given as a dict or a one-row table, and the fewest changes that alter its prediction."""
        from hornbeam.show.reason_text import explained

        table = self._table(row, **reading)
        if table.n_rows != 1:
            raise DataError(f"why explains one row, and this table has {table.n_rows:,}.")
        return explained(self._tree, table.features, row)

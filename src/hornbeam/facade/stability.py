"""How far a tree's top splits can be trusted."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from hornbeam.errors import OptionError
from hornbeam.facade.base import Base

if TYPE_CHECKING:
    import polars as pl


class Stability(Base):
    def stability(
        self, data: Any, y: Any = None, *, resamples: int = 30, depth: int = 2, **reading: Any
    ) -> "pl.DataFrame":
        """How often each split of the top `depth` levels recurs in fits on four fifths of `data`, the training table.

        `recurs` is the share of those fits with nearly the same split at that place, and `same_column` that with any
        split on its column. `rival` is a split on the column that takes its place most often, as `rival_share` do.
        """
        import polars as pl

        from hornbeam.explain.stability import Recurrence, stability

        for name, value in {"resamples": resamples, "depth": depth}.items():
            if not isinstance(value, Integral) or value < 1:
                raise OptionError(f"{name} must be a whole number of at least 1, not {value!r}.")
        rows = stability(self._tree, self._for_refitting(data, y, reading), resamples, depth)
        schema = zip(Recurrence._fields, (int, str, float, float, str, float), strict=True)
        return pl.DataFrame(rows, dict(schema), orient="row")

"""hornbeam inspect"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Data
from hornbeam.cli.terminal import emit
from hornbeam.cli.values import Repeated


def inspect(
    data: Data,
    *,
    target: Annotated[Repeated | None, "Also say which task this column would be as the target."] = None,
    categorical: Annotated[list[str] | None, "Columns whose numbers are codes, not amounts."] = None,
    **reading: Any,
) -> None:
    """Show how each column of a table is read, before any fit."""
    from hornbeam.data.survey import surveyed
    from hornbeam.show.survey_text import survey_text

    emit(survey_text(surveyed(data, target or (), categorical or (), **reading)))

"""hornbeam evaluate"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Data, Model
from hornbeam.cli.terminal import emit


def evaluate(
    model: Model,
    data: Data,
    *,
    target: Annotated[str | None, "The column of true answers, if its name is not the one in training."] = None,
    sample_weight: Annotated[str | None, "A column that holds each row's weight."] = None,
    **reading: Any,
) -> None:
    """Measure a saved tree on rows whose answers are known."""
    from hornbeam.api import load

    emit(str(load(model).evaluate(data, target, sample_weight=sample_weight, **reading)))

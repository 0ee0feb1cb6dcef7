"""hornbeam evaluate"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Data, Model
from hornbeam.cli.terminal import emit
from hornbeam.cli.values import Repeated


def evaluate(
    model: Model,
    data: Data,
    *,
    target: Annotated[Repeated | None, "The column of true answers, if its name is not the one in training."] = None,
    sample_weight: Annotated[str | None, "A column that holds each row's weight."] = None,
    exposure: Annotated[str | None, "The column of exposures, if its name is not the one in training."] = None,
    **reading: Any,
) -> None:
    """Measure a saved model on rows whose answers are known."""
    from hornbeam.api import load
    from hornbeam.data.outcomes import Names

    y = target and Names(target)
    emit(str(load(model).evaluate(data, y, sample_weight=sample_weight, exposure=exposure, **reading)))

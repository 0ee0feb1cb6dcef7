"""hornbeam fit"""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

from hornbeam.cli.arguments import Data
from hornbeam.cli.models import lone
from hornbeam.cli.show import print_model
from hornbeam.cli.terminal import emit, protect
from hornbeam.cli.values import Repeated
from hornbeam.errors import OptionError
from hornbeam.learn.options import ENSEMBLES
from hornbeam.notices import log


def fit(
    data: Data,
    *,
    target: Annotated[Repeated | None, "The column to predict. Repeat the flag for several columns of numbers."] = None,
    teacher: Annotated[str | None, "A saved model, whose answers the tree imitates. It needs no target."] = None,
    output: Annotated[str | None, "Save the model to this file."] = None,
    report: Annotated[str | None, "Write a report to this HTML file."] = None,
    full: Annotated[bool, "Print the whole tree, however big."] = False,
    stability: Annotated[bool, "Fit again on resampled rows, and say how often the top splits recur."] = False,
    sample_weight: Annotated[str | None, "A column that holds each row's weight."] = None,
    groups: Annotated[str | None, "A column whose equal values stay in one fold, such as a customer's id."] = None,
    exposure: Annotated[str | None, "A column of time or size at risk: predict the count per unit of it."] = None,
    scheduler: Annotated[str | None, "Fit in partitions, on Dask: local, or a cluster's address."] = None,
    **options: Any,
) -> None:
    """Learn a tree, a forest or boosted trees from a table.

    examples:
      hornbeam fit credit.csv --target status -o model.json
      hornbeam fit credit.csv --target status --algorithm cart --costs bad=5,good=1
      hornbeam fit shirts.xlsx --target sold --ordered size=S,M,L --ignore note,seller
      hornbeam fit policies.csv --target claims --exposure years
      hornbeam fit credit.csv --target status --algorithm boosting -o model.json
      hornbeam fit applicants.csv --teacher model.json
    """
    from hornbeam.data.outcomes import Names
    from hornbeam.facade.training import is_for_dask, trained, trained_on_dask

    if target is None and teacher is None:
        raise OptionError("Name the column to predict with --target. See hornbeam fit --help.")
    if stability and teacher is not None:
        raise OptionError("--stability does not go with --teacher.")
    algorithm, names = options.get("algorithm"), Names(target or ())
    for flag, is_given in ("--report", report is not None), ("--stability", stability), ("--full", full):
        if is_given and algorithm in ENSEMBLES:
            raise OptionError(f"{flag} needs a single tree, so it does not go with --algorithm {algorithm}.")
    if "start" in options:
        options["start"] = Path(str(options["start"]))
    for path, formats in ((output, ("json",)), (report, ("html", "htm"))):
        if path == "-":
            raise OptionError("Standard output takes the printed tree. Name a file for the model or the report.")
        protect(path, data, options.get("start"), teacher, formats=formats)
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise OptionError("The model and the report need a file each.")

    keywords = {**options, "sample_weight": sample_weight, "groups": groups, "exposure": exposure}
    if not is_for_dask(data, scheduler, algorithm, teacher):
        model, table = trained(data, names or None, keywords, teacher)
    elif stability:
        raise OptionError("--stability is not available on Dask. Run it on one file.")
    elif report is None:
        model = trained_on_dask(data, names, keywords, scheduler)
    else:
        raise OptionError("--report is not available on Dask. Save the model, and run `hornbeam report` on one file.")
    if output is not None:  # before printing, which a closed pipe would cut short
        model.save(output)
        log.info(f"Saved the model to {output}.")
    if report is not None:
        from hornbeam.show.report import write_report

        write_report(report, lone(model, "--report")._tree, table, source=os.path.basename(data))
        log.info(f"Wrote the report to {report}.")
    print_model(model, "add --full" if output is None else f"hornbeam show {shlex.quote(output)} --full", full=full)
    if stability:
        from hornbeam.explain.stability import stability as recurrences
        from hornbeam.show.stability_text import stability_text

        emit("\n" + stability_text(recurrences(lone(model, "--stability")._tree, table)))

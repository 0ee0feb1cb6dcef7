"""Formulas as a model file has them: a list for each field."""

from typing import Any

import numpy as np
from msgspec import Struct, structs

from hornbeam.tree.formulas import INPUT, TERM, Formulas
from hornbeam.tree.node_lists import Reals, records_of


class _TermLists(Struct, forbid_unknown_fields=True):
    node: list[int]
    column: list[int]
    coefficient: list[float]
    mean: Reals
    variance: Reals


class _InputLists(Struct, forbid_unknown_fields=True):
    column: list[int]
    low: list[float]
    high: list[float]
    blank: list[float]


class FormulaLists(Struct, forbid_unknown_fields=True):
    intercepts: list[float]
    errors: Reals
    terms: _TermLists
    inputs: _InputLists
    of_class: int = 1


def formula_lists(formulas: Formulas) -> dict[str, Any]:
    """With arrays for the lists."""
    return {
        "intercepts": formulas.intercepts,
        "errors": formulas.errors,
        "terms": {name: formulas.terms[name] for name in _TermLists.__struct_fields__},
        "inputs": {name: formulas.inputs[name] for name in _InputLists.__struct_fields__},
    } | ({} if formulas.of_class else {"of_class": 0})


def listed_formulas(lists: FormulaLists) -> Formulas:
    terms = records_of(structs.asdict(lists.terms), TERM, len(lists.terms.column))
    inputs = records_of(structs.asdict(lists.inputs), INPUT, len(lists.inputs.column))
    return Formulas(np.array(lists.intercepts, float), terms, inputs, np.array(lists.errors, float), lists.of_class)

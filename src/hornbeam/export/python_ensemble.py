"""The code and tables of an ensemble's Python module.

Its trees are data that one loop walks: as nested `if`s, a large ensemble would take minutes and gigabytes to compile.
"""

import base64
import json
import math
import zlib
from collections.abc import Iterator

import numpy as np

from hornbeam.export.flat import Flat, distinct_rows, flat_ensemble, leaf_values
from hornbeam.export.python_reading import Variable
from hornbeam.export.two_way import BLANK_CODE, FIRST_CODE, UNSEEN_CODE
from hornbeam.kernels.records import Array
from hornbeam.tree.ensemble import TreeEnsemble

MODULES = "array", "base64", "bisect", "json", "math", "sys", "zlib"
_LINE = 116

_WALK = '''
def _leaves(row):
    """Where in _VALUES each tree puts a row."""
    cells, found = _cells(row), []
    reads, bounds, passed, failed = _READS, _BOUNDS, _PASSED, _FAILED
    for at in _ROOTS:
        while at >= 0:  # between sets, <= asks whether the first lies within the second
            at = passed[at] if cells[reads[at]] <= bounds[at] else failed[at]
        found.append(~at)
    return found
'''

_MARGINS = {
    "boosting": '''
def _margins(row):
    """The trees take turns to add to each margin."""
    steps = [_VALUES[leaf] for leaf in _leaves(row)]
    return [sum(steps[margin :: len(_BASE)], base) for margin, base in enumerate(_BASE)]
''',
    "forest": '''
def _margins(row):
    """The mean of the trees' values."""
    starts = [leaf * len(_BASE) for leaf in _leaves(row)]
    return [sum([_VALUES[at + margin] for at in starts], base) / len(starts) for margin, base in enumerate(_BASE)]
''',
}

EXP = """

def _exp(margin):
    try:
        return math.exp(margin)
    except OverflowError:
        return math.inf"""

_LINKS = {
    "identity": "return _margins(row)",
    "log": "return [_exp(margin) for margin in _margins(row)]\n" + EXP,
    "logit": "(margin,) = _margins(row)\n    return [1 / (1 + _exp(margin)), 1 / (1 + _exp(-margin))]\n" + EXP,
    "softmax": """margins = _margins(row)
    top = max(margins)
    powers = [math.exp(margin - top) for margin in margins]
    total = sum(powers)
    return [power / total for power in powers]""",
}

_UNPACKING = f'''
def _unpacked(kind, text):
    """An array, from its little-endian bytes."""
    numbers = array.array(kind, zlib.decompress(base64.b64decode(text)))
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers


def _codes(levels):
    """What a test of a set sees of a blank, of an unseen level and of each level."""
    known = {{level: {{code}} for code, level in enumerate(levels.column.levels, {FIRST_CODE})}}
    return {{None: {{{BLANK_CODE}}}, "": {{{UNSEEN_CODE}}}, **known}}
'''


def ensemble_code(ensemble: TreeEnsemble, variables: dict[int, Variable]) -> tuple[list[str], str]:
    """The functions, of which `_values(row)` gives every output; and the tables, which must follow the readers."""
    flat = flat_ensemble(ensemble, "Python")
    # A blank fails every cut. So where it should pass, a test reads a copy of the cell in which it is -inf.
    slots, reads = np.unique(2 * flat.reads + flat.blank_passes, return_inverse=True)
    functions = [
        f"\ndef _values(row):\n    {_LINKS[ensemble.link]}",
        _MARGINS[ensemble.method],
        _WALK,
        "\n" + "\n".join(_cell_lines(flat, slots.tolist(), variables)),
        _UNPACKING,
    ]
    return functions, "\n".join(_table_lines(ensemble, flat, reads, variables))


def _cell_lines(flat: Flat, slots: list[int], variables: dict[int, Variable]) -> Iterator[str]:
    yield 'def _cells(row):\n    """What the tests read: numbers, and sets of one code."""'
    yield from (f"    {variable.name} = {variable.reading}" for variable in variables.values())
    yield "    return ["
    for index, blank_passes in (divmod(slot, 2) for slot in slots):
        feature = flat.features[index]
        name, column = variables[feature.column].name, variables[feature.column].column
        if column.has_levels:
            cell = f"_codes_{name}[{name}]"
        elif feature.cuts:
            cuts = ", ".join("_LOWEST" if cut == -math.inf else repr(cut) for cut in feature.cuts)
            interval = f"_interval([{cuts}], {name})"
            cell = f"{{{BLANK_CODE} if isnan({name}) else {FIRST_CODE} + {interval}}}"
        else:
            cell = f"_LOWEST if isnan({name}) else {name}" if blank_passes else name
        yield f"        {cell},"
    yield "    ]"


def _table_lines(ensemble: TreeEnsemble, flat: Flat, reads: Array, variables: dict[int, Variable]) -> Iterator[str]:
    values, rows = distinct_rows(leaf_values(ensemble))

    def linked(links: Array) -> Array:
        return np.where(links < 0, ~rows[np.maximum(~links, 0)], links)

    sets = {members: index for index, members in enumerate(dict.fromkeys(flat.members.values()))}
    cuts, bounds = np.unique(flat.cuts, return_inverse=True)
    bounds[list(flat.members)] = [len(cuts) + sets[members] for members in flat.members.values()]
    yield "# The trees. A test compares the cell that it reads with its bound, and leads to a test or else to ~leaf."
    yield from (
        f"_codes_{each.name} = _codes(_column_{each.name})" for each in variables.values() if each.column.has_levels
    )
    yield "_LOWEST, _interval = -math.inf, bisect.bisect_left"
    yield f"_BASE = {ensemble.base.tolist()!r}"
    yield f"_ROOTS = {_packed(linked(flat.roots))}"
    yield f"_READS = {_packed(reads)}"
    yield f"_SETS = {_packed(np.frombuffer(json.dumps(list(sets), separators=(',', ':')).encode(), np.uint8), 'B')}"
    yield f"_DISTINCT = [*{_packed(cuts, 'd')}, *map(set, json.loads(bytes(_SETS)))]"
    yield f"_BOUNDS = [_DISTINCT[index] for index in {_packed(bounds)}]"
    yield f"_PASSED = {_packed(linked(flat.links[:, 0]))}"
    yield f"_FAILED = {_packed(linked(flat.links[:, 1]))}"
    yield f"_VALUES = {_packed(values, 'd')}"


def _packed(numbers: Array, kind: str = "i") -> str:
    text = base64.b64encode(zlib.compress(numbers.astype(f"<{kind}").tobytes(), 1)).decode()
    lines = "\n".join(text[start : start + _LINE] for start in range(0, len(text), _LINE))
    return f'_unpacked("{kind}", """\n{lines}\n""")'

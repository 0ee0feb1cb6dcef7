"""A tree as two-way tests that share no subtree, as ONNX-ML's TreeEnsemble has them."""

import math
from typing import NamedTuple

from hornbeam.kernels.records import PASS
from hornbeam.tree.tree import Split, Tree

# The codes that tests of membership read. onnxruntime misroutes NaN through sets, and onnx.reference ends a set at 0.
BLANK_CODE, UNSEEN_CODE, FIRST_CODE = 1, 2, 3
UNUSED_CODE = -1


class Feature(NamedTuple):
    """What a test reads: a column's number or its level's code, or, given `cuts`, the code of the interval."""

    column: int
    cuts: tuple[float, ...] = ()


class Test(NamedTuple):
    """True for the codes in `members` or, where there are none, for a number that is at most `cut`."""

    feature: Feature
    cut: float = math.inf
    members: tuple[int, ...] = ()
    blank_passes: bool = False


# Where a row goes next: a node of the tree, or a test with the ways of the rows that pass and that fail it.
Way = int | tuple[Test, "Way", "Way"]


def binary_tests(tree: Tree) -> tuple[list[Test], list[list[int]]]:
    """The tests, and where passing and failing each one lead: to a later test's position, or to ~leaf.

    They lie depth first, passing before failing. onnx.reference reads the sets in that order, and onnxruntime in the
    order of the list.
    """
    firsts, fallbacks, is_leaf = tree.nodes["child"].tolist(), tree.nodes["fallback"].tolist(), tree.is_leaf.tolist()

    def entered(way: Way) -> Way:
        while isinstance(way, int) and not is_leaf[way]:
            way = way_through(tree.splits_of(way)[0], firsts[way], fallbacks[way])
        return way

    root = entered(0)
    if isinstance(root, int):  # the operator needs a test, and onnx.reference takes one with a single end for leaf 0
        root = Test(Feature(min(tree.used_columns, default=0)), blank_passes=True), root, is_leaf.index(True)
    tests: list[Test] = []
    links: list[list[int]] = []
    stack: list[tuple[Way, list[int]]] = [(root, [])]  # each with the links of the test that leads to it
    while stack:
        way, above = stack.pop()
        if isinstance(way := entered(way), int):
            above.append(~way)
            continue
        above.append(len(tests))
        tests.append(way[0])
        links.append([])
        stack += [(way[2], links[-1]), (way[1], links[-1])]
    return tests, links


def way_through(split: Split, first_child: int, fallback: int) -> Way:
    blank, other = (first_child + (fallback if branch == PASS else branch) for branch in (split.blank, split.other))
    children = [first_child + branch for branch in split.branches]
    if split.by_level:
        codes = {FIRST_CODE + int(level): child for level, child in zip(split.points, children, strict=True)}
        return _by_code(Feature(split.column), {BLANK_CODE: blank} | codes, other)
    if len(set(children)) < len(children):  # a branch with several intervals has no single test on the number
        codes = dict(enumerate(children, FIRST_CODE))
        return _by_code(Feature(split.column, split.points[:-1]), codes, blank)
    way = _by_cut(Feature(split.column), split.points, children, blank)
    return way if blank in children else (Test(Feature(split.column)), way, blank)


def _by_cut(feature: Feature, cuts: tuple[float, ...], children: list[int], blank: int) -> Way:
    """Halving keeps the tests, and these calls, shallow."""
    if not (half := len(children) // 2):
        return children[0]
    return (
        Test(feature, cuts[half - 1], blank_passes=blank in children[:half]),
        _by_cut(feature, cuts[:half], children[:half], blank),
        _by_cut(feature, cuts[half:], children[half:], blank),
    )


def _by_code(feature: Feature, codes: dict[int, int], rest: int) -> Way:
    """`codes` gives the child of each code, and `rest` is the child of all others."""
    groups: dict[int, list[int]] = {}
    for code, child in codes.items():
        if child != rest:
            groups.setdefault(child, []).append(code)
    return _by_group(feature, [*groups.items(), (rest, [])])


def _by_group(feature: Feature, groups: list[tuple[int, list[int]]]) -> Way:
    if not (half := len(groups) // 2):
        return groups[0][0]
    members = tuple(code for _, codes in groups[:half] for code in codes)
    return Test(feature, members=members), _by_group(feature, groups[:half]), _by_group(feature, groups[half:])

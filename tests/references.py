"""Reading the reference programs' outputs, and listing how a tree of ours differs from one."""

import csv
import json
import re

import numpy as np
import pytest
from support import SHARED, shared_table

import hornbeam as hb
from hornbeam.learn.pruning.cost_complexity import size_table

REFERENCE = SHARED / "reference"


def fitted(name, **options):
    path, target = shared_table(name)
    with open(SHARED / "index.csv", encoding="utf-8") as index:
        entry = next(row for row in csv.DictReader(index) if row["name"] == name)
    if options.pop("same_folds", False):
        options["cv"] = np.arange(int(entry["rows"])) % 10
    return hb.fit(path, target, task=entry["task"], **options), path


def level_name(text):
    """Columns of yes and no are read as they are spelt; those of true and false, in lower case."""
    return text.lower() if text.lower() in ("true", "false") else text


def _rule_sides(tree, split, rule):
    """The branch of our split that is rpart's left, or None if they are not the same split."""
    column = tree.schema.columns[split.column]
    if column.name != rule["variable"]:
        return None
    if "threshold" in rule:
        same = split.points[0] == pytest.approx(rule["threshold"], rel=1e-12, abs=1e-300)
        return split.branches[rule["left_if"] != "<"] if same else None
    ours = {column.levels[int(point)]: branch for point, branch in zip(split.points, split.branches, strict=True)}
    for left in (0, 1):
        sides = ("left_levels", left), ("right_levels", 1 - left)
        if ours == {level_name(level): branch for key, branch in sides for level in rule[key]}:
            return left
    return None


def rpart_differences(file):
    """Kinds of difference, each with its first instance."""
    reference = json.loads(file.read_text(encoding="utf-8"))
    control = reference["control"]
    model, path = fitted(
        file.name.partition(".")[0],
        algorithm="cart",
        criterion="entropy" if reference["split"] == "information" else None,
        cp=control["cp"],
        min_samples_split=control["minsplit"],
        min_samples_leaf=control["minbucket"],
        same_folds=True,
    )
    tree, theirs, found = model._tree, {node["node"]: node for node in reference["nodes"]}, {}
    nats = np.log(2) if reference["split"] == "information" else 1
    stack = [(0, 1)]
    while stack:
        ours, number = stack.pop()
        node, splits = theirs[number], tree.splits_of(ours)
        if tree.nodes["rows"][ours] != node["n"] or bool(splits) != ("split" in node):
            found.setdefault("tree", f"node {number} has {node['n']} rows; ours {tree.nodes[ours]}")
        elif splits and (left := _rule_sides(tree, splits[0], node["split"])) is None:
            gain = tree.nodes["gain"][ours] * tree.nodes["weight"][ours] * nats / node.get("deviance", 1)
            tied = gain == pytest.approx(node["split"]["improvement"], rel=1e-12)
            found.setdefault("tie" if tied else "tree", f"node {number}: {node['split']}; ours {splits[0]}")
        elif splits:
            stack += [(tree.children(ours)[left], 2 * number), (tree.children(ours)[1 - left], 2 * number + 1)]
            pairs = zip(splits[1:], node["surrogates"], strict=False)
            if len(splits) - 1 != len(node["surrogates"]) or not all(
                _rule_sides(tree, split, rule) == left
                and (split.agreement, split.adjusted) == pytest.approx((rule["agreement"], rule["adjusted"]))
                for split, rule in pairs
            ):
                found.setdefault("surrogates", f"node {number}: {node['surrogates']}; ours {splits[1:]}")
    predicted = model.predict(path)
    if tree.is_classifier:
        wrong = np.array([str(label).lower() for label in predicted]) != np.char.lower(reference["predicted"])
    else:
        wrong = ~np.isclose(predicted, reference["predicted"], rtol=1e-12)
    if wrong.any():
        found["predictions"] = f"rows {np.flatnonzero(wrong)[:5]}"
    earned = dict(model.importances().select("feature", "importance").iter_rows())
    total = sum(reference["variable_importance"].values()) if reference["variable_importance"] else 1
    shares = {name: value / total for name, value in dict(reference["variable_importance"] or {}).items()}
    if {name: share for name, share in earned.items() if share} != pytest.approx(shares):
        found["importances"] = f"{shares}; ours {earned}"
    sizes, table = size_table(tree), reference["cp_table"]
    for kind, keys, rows in (
        ("cp table", ("cp", "nsplit", "rel_error"), [(p.cp, p.leaves - 1, p.error) for p in sizes]),
        ("validation", ("xerror", "xstd"), [(p.validated_error or 0, p.standard_error or 0) for p in sizes]),
    ):
        wanted = [[row[key] for key in keys] for row in table]
        if len(rows) != len(wanted) or not np.allclose(rows, wanted, rtol=1e-9):
            found[kind] = f"{wanted}; ours {rows}"
    return found


def weka_lines(file):
    """(depth, column, operator, value, label, weight, errors) for each branch of a printed tree."""
    pattern = r"((?:\|\s+)*)(\S+) (=|<=|>) (.*?)(?:: (.*?)(?: \(([\d.]+)(?:/([\d.]+))?\))?)?"
    matches = [re.fullmatch(pattern, line) for line in file.read_text(encoding="utf-8").splitlines()]
    return [(match[1].count("|"), *match.groups()[1:]) for match in matches if match]


def weka_difference(tree, lines):
    """The first branch that differs, or None."""
    order = tree.preorder()[1:]
    for node, (depth, name, operator, value, label, weight, errors) in zip(order, lines, strict=False):
        parent = tree.nodes["parent"][node]
        split, branch = tree.splits_of(parent)[0], node - tree.nodes["child"][parent]
        column = tree.schema.columns[split.column]
        same = (depth + 1, name, label is not None) == (tree.depths[node], column.name, tree.is_leaf[node])
        if same and operator == "=":
            same = column.levels[int(split.points[branch])] == level_name(value)
        elif same:
            same = branch == (operator == ">") and abs(split.points[0] - float(value)) <= 5.1e-7
        if same and label not in (None, "null"):
            same = str(tree.predictions[node]).lower() == label.lower()
        if same and weight is not None:
            total = tree.nodes["weight"][node]
            ours = total, total - tree.counts[node].max()
            same = ours == pytest.approx((float(weight), float(errors or 0)), abs=0.0051)
        if not same:
            return f"{(depth, name, operator, value, label, weight, errors)}; ours {split}"
    return None if len(order) == len(lines) else f"{len(lines)} branches; ours {len(order)}"

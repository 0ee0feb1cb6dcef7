"""What `search="optimal"` has proved of a tree, for its head."""

import math
from collections.abc import Iterator, Sequence

from hornbeam.explain.rules import is_weighted
from hornbeam.tree.proof import Proof, proof_of
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, quoted

PROOF_TITLES = _PROVED, _UNPROVED, _PRUNED, _UNTRIED = "Proved optimal", "Not proved optimal", "Pruned", "Not tried"

_MOST_NAMES = 5


def _names(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(map(quoted, names[:_MOST_NAMES])) + (f" and {more:,} more" if more > 0 else "")


def _amount(amount: float, *, down: bool = False) -> str:
    """To six digits. A bound is rounded down, so that it stays one."""
    places = max(5 - math.floor(math.log10(amount)), 0) if 1e-9 < amount < 1e15 else None
    if places is None:
        return f"{amount * (1 - 1e-5 * down):.6g}"
    text = f"{math.floor(amount * 10**places * (1 + 1e-12)) / 10**places if down else amount:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def _untried(tree: Tree, proof: Proof) -> Iterator[str]:
    if proof.partly_searched:
        yield f"most subsets of the levels of {_names(proof.partly_searched)}"
    if pooled := [column.name for column in tree.schema.columns if column.has_rare_levels]:
        yield f"splits among the rare levels of {_names(pooled)}"
    if tree.record.identifiers:
        yield f"splits on {_names(tree.record.identifiers)}"


def proof_lines(tree: Tree) -> list[str]:
    if (proof := proof_of(tree.record)) is None:
        return []
    weighted = is_weighted(tree) or tree.policy.class_scale
    measure = "training cost" if tree.policy.costs else "weighted training error" if weighted else ""
    own = f"a {measure} of {_amount(proof.error)}" if measure else f"{_amount(proof.error)} training error"
    own += "s" * (not measure and proof.error != 1)
    untried, less = list(_untried(tree, proof)), "less" if measure else "fewer"
    rivals = f"tree of depth {proof.max_depth} or less"
    if proof.min_samples_leaf > 1:
        rivals += f" with at least {counted(proof.min_samples_leaf, 'row')} in each leaf"
    claim = f"no {rivals} has {less}" + (f" than {_amount(proof.lower_bound, down=True)}" if proof.gap else "")
    claim += ", except by splits that were not tried" if untried else ""
    claim += f": a gap of {_amount(proof.gap)}" if proof.gap else ""
    if tree.n_leaves < proof.n_leaves:
        line = f"{_PRUNED}: from {proof.n_leaves} leaves with {own}, and {claim}."
    else:
        line = f"{_UNPROVED if proof.gap or proof.partly_searched else _PROVED}: it has {own}, and {claim}."
    return [line, f"{_UNTRIED}: {'; '.join(untried)}."] if untried else [line]

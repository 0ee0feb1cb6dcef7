"""Why a leaf is a leaf, in words."""

from hornbeam.kernels.records import Stop

STOP_REASONS = {
    Stop.PURE: "all its rows have the same target",
    Stop.DEPTH: "it is at the greatest depth allowed",
    Stop.FEW_ROWS: "it has too few rows to split",
    Stop.NO_SPLIT: "no column offers a split that the limits allow",
    Stop.LOW_GAIN: "no split gains enough",
    Stop.LEAF_LIMIT: "the tree has as many leaves as allowed",
    Stop.NOT_SIGNIFICANT: "its best split is not significant",
    Stop.EMPTY: "no training row reaches it",
    Stop.PRUNED: "pruning removed the splits below it",
    Stop.EARLY: "splitting no longer helped on the validation rows",
    Stop.GIVEN: "it was written, edited or imported as a leaf",
}

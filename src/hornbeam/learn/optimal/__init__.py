"""The classification tree with the least error for its depth, by branch and bound."""

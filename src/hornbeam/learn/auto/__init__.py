"""The default: a small tree, searched beyond greedy and sized by validation."""

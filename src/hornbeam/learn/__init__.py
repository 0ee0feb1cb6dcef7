"""From a `Table` to a `Tree`: options, growing, pruning, choice of size and editing."""

"""The public `DecisionTree`: thin methods over a `Tree`, in a file per topic."""

"""Gradient boosting. Each tree is one of squared error, on the rows' gradients over their hessians."""

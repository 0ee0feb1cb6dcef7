"""What a tree can minimise. Each loss is one file, and nothing here imports Numba."""

"""Folds that respect the rows, and what a tree loses on held-out ones."""

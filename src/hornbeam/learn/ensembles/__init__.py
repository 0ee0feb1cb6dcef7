"""Forests and boosting."""

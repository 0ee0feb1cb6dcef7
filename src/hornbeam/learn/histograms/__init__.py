"""Splitting a large node from a histogram, exactly."""

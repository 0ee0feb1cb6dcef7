"""Changing a finished tree."""

"""Compiled loops, and the records that they read. Nothing here knows about files, names or options."""

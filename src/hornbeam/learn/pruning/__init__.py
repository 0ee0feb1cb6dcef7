"""The pruners. Each is a pass over a grown tree."""

"""Where the tests find their tables."""

import csv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared" / "data"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public tables in ../shared/data are absent")


def shared_table(name):
    """The path and the target of a public table. The test is skipped where they are absent."""
    if not SHARED.is_dir():
        pytest.skip("the public tables in ../shared/data are absent")
    with open(SHARED / "index.csv", encoding="utf-8") as index:
        entry = next(row for row in csv.DictReader(index) if row["name"] == name)
    return SHARED / entry["file"], entry["target"]

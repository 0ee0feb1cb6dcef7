import pytest

from hornbeam.cluster import listing, running, small_nodes, store, tables


@pytest.fixture
def in_levels(monkeypatch):
    """Sizes at which a few thousand rows take every step that a billion would."""
    monkeypatch.setattr(small_nodes, "SMALL_CELLS", 1500)
    monkeypatch.setattr(tables, "BLOCK_CELLS", 1)
    monkeypatch.setattr(store, "PASS_CELLS", 300)
    monkeypatch.setattr(listing, "PART_CELLS", 8000)
    monkeypatch.setattr(running, "_FAN_IN", 3)

import pytest

from hornbeam.data import delimited


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    """Run a test as on a small file, and as on a large one, with polars' help and batches of a few rows."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_FILE", 300)
        monkeypatch.setattr(delimited, "BATCH", 2000)

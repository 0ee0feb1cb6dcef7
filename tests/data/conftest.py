import pytest

from hornbeam.data import delimited


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    """Run a test on the reader of small files, and on that of large ones with batches of a few rows."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_FILE", 300)
        monkeypatch.setattr(delimited, "BATCH", 2000)

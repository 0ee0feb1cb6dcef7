"""Edits, each of which returns a new tree."""

from hornbeam.facade.base import Base


class Edits(Base):
    pass

"""Programs that predict what the tree predicts."""

from hornbeam.facade.base import Base


class Exports(Base):
    pass

"""The arithmetic behind each split."""

from hornbeam.facade.base import Base


class Working(Base):
    pass

"""Pictures, charts and the report."""

from hornbeam.facade.base import Base


class Pictures(Base):
    pass

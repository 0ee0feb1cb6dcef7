"""Rules, and the reasons for one decision."""

from hornbeam.facade.base import Base


class Reasons(Base):
    pass

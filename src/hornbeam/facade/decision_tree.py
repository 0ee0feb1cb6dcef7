"""The fitted tree that users hold."""

from hornbeam.facade.edits import Edits
from hornbeam.facade.exports import Exports
from hornbeam.facade.pictures import Pictures
from hornbeam.facade.reasons import Reasons
from hornbeam.facade.working import Working


class DecisionTree(Reasons, Edits, Exports, Working, Pictures):
    """A decision tree, from `hb.fit`, `hb.load`, `hb.from_text` or `hb.from_sklearn`."""

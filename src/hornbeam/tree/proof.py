"""What `search="optimal"` has shown of a tree, which its record keeps among the settings."""

from msgspec import Struct, ValidationError, convert, structs

from hornbeam.tree.record import Record

_KEY = "proof"


class Proof(Struct, frozen=True):
    """No tree within the two limits has a training error below `lower_bound`.

    An error is a sum over the mistaken rows, of each one's weight times the cost of its mistake.
    """

    max_depth: int
    min_samples_leaf: int
    n_leaves: int  # of the tree that was found, before any pruning
    error: float  # of that tree
    lower_bound: float
    partly_searched: tuple[str, ...] = ()  # columns with too many levels: the bound covers only some of their subsets

    @property
    def gap(self) -> float:
        return self.error - self.lower_bound


def proof_of(record: Record) -> Proof | None:
    try:
        return convert(record.settings.get(_KEY), Proof | None)
    except ValidationError:  # a file's settings may hold anything
        return None


def with_proof(record: Record, proof: Proof | None) -> Record:
    settings = {name: value for name, value in record.settings.items() if name != _KEY}
    if proof is not None:
        settings[_KEY] = structs.asdict(proof) | {"partly_searched": list(proof.partly_searched)}
    return structs.replace(record, settings=settings)

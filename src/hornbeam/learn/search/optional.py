"""Leaving out the code that a fit cannot reach, so that nobody waits for it to compile.

Such a function takes one of the last fields of `Search` as an argument, and calls `left_out` if that is None. Numba
settles a test of an argument against None before it compiles, and so drops the rest of the function.
"""

from hornbeam.kernels.jit import inner
from hornbeam.learn.search.state import Search


@inner
def left_out(s: Search) -> bool:
    """Raise. It has a result only because Numba needs a type for that of its caller."""
    if len(s.rules):
        raise RuntimeError("These rules need a part of the search that was left out, as its field of `Search` is None.")
    return False

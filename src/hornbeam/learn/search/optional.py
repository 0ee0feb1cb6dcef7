"""Leaving out the parts that the default options never reach, which saves most users a third of the wait.

Such a function takes `s.classic` as an argument, and calls `left_out` if that is None. Numba settles a test of an
argument against None before it compiles, and so drops the rest of the function.
"""

from hornbeam.kernels.jit import inner
from hornbeam.learn.search.state import Search


@inner
def left_out(s: Search) -> bool:
    """Raise. It has a result only because Numba needs a type for that of its caller."""
    if s.classic is None:
        raise RuntimeError("These rules need the classic parts of the search, but `Search.classic` is None.")
    return False

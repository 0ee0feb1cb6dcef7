"""The decorators that compile kernels: with `internals.py`, or else with Numba's public decorators, or not at all.

Kernels allocate nothing: they fill arrays that the caller owns. That lets them run without reference counting,
which would otherwise cost more than the work in a small node.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

from hornbeam.kernels.cache import stamp
from hornbeam.kernels.uncompiled import interpreted
from hornbeam.notices import log

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}


def _public_kernel(function: Callable[..., Any]) -> Any:
    with suppress(OSError, RuntimeError):  # there are no sources to stamp, or no folder to write to
        # Numba names its cache files after the function, so under this name it finds none from other sources.
        function.__qualname__ += f"_{stamp(function.__module__)}_{numba.config.BOUNDSCHECK}"
        return numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    return numba.njit(nogil=True, **_OPTIONS)(function)


def _public_register(function: Callable[..., Any], inlined: bool) -> None:
    register_jitable(forceinline=inlined, **_OPTIONS)(function)


def _by_value(fields: Any) -> Any:
    return fields


def _compiler() -> tuple[Any, Any, Any]:
    """How to make a kernel, register an inner function, and refer to a named tuple."""
    if numba.config.DISABLE_JIT:
        return interpreted, lambda function, inlined: None, _by_value
    try:
        from hornbeam.kernels.internals import kernel, reference, register
    except Exception as error:  # there is no telling how another Numba's internals will differ
        log.warning(
            f"hornbeam's quick compiler does not work with Numba {numba.__version__} ({type(error).__name__}). "
            "The trees are the same, but compiling and fitting take longer."
        )
        _public_register(_by_value, True)
        return _public_kernel, _public_register, _by_value
    return kernel, register, reference


# `reference(fields)` reads like the named tuple, is cheap to pass on, and lasts until the kernel that made it returns.
_kernel, _register, reference = _compiler()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    return cast(Function, _kernel(function))


def inner(function: Function) -> Function:
    """Mark a function that only kernels call."""
    _register(function, False)
    return function


def inline(function: Function) -> Function:
    """As `inner`, for the body of a hot loop."""
    _register(function, True)
    return function


def instruction(result: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a function of one or three integers to what `emit(builder, *integers)` writes.

    Its body serves when uncompiled.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    def of_one(typing_context: Any, first: Any) -> Any:
        return result(numba.int64), generate

    def of_three(typing_context: Any, first: Any, second: Any, third: Any) -> Any:
        return result(numba.int64, numba.int64, numba.int64), generate

    def compiled(function: Any) -> Any:
        return intrinsic(of_one if function.__code__.co_argcount == 1 else of_three)

    return lambda function: function if numba.config.DISABLE_JIT else compiled(function)

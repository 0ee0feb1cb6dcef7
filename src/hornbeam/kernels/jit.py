"""The decorators that compile kernels.

Kernels allocate nothing: they fill arrays that the caller owns. That lets them run without reference counting,
which would otherwise cost more than the work in a small node.

Left to itself, Numba optimises a function and emits its machine code again in every function above it, and again for
every constant that it is called with. Here an inner function is only translated, once, and each kernel is optimised
whole, once. That takes a quarter of the time.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from hornbeam.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


_FEW_CALLEES = 20  # the highest level of optimisation pays in a lone loop, and only costs time in a large kernel


class _WholeKernel(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:  # so that no other cached kernel's namesake can stand in
                function.linkage = Linkage.internal
        level = 3 if len(set(self._linking_libraries)) < _FEW_CALLEES else 2
        manager, *builder = self._codegen._module_pass_manager(opt=level)
        manager.run(self._final_module, *builder)


class _Translated(_WholeKernel):
    """An inner function, which passes the functions that it calls on to the kernel."""

    def finalize(self) -> None:
        self._finalized = True

    def with_callees(self) -> list[Any]:
        return [self, *dict.fromkeys(self._linking_libraries)]


class _KernelCompiler(compiler.Compiler):
    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        library = _WholeKernel(target_context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *rest)

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # it would spend a tenth of the time, and find little
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    flags = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True, "_nrt": False}
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **flags)(function)
    with suppress(OSError):  # a frozen program has no sources to stamp
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


@cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...], inlined: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.error_model, flags.nrt, flags.forceinline = "numpy", False, inlined
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Translated(contexts[1].codegen(), function.__name__)
    return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def _register(function: Function, inlined: bool, absent: Callable[[Any], bool] = lambda first: False) -> Function:
    """Let kernels call a function. Where it is `absent` for the first argument's type, a call just gives False."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            if absent(arguments[0]):
                return types.boolean(*arguments)
            return _translated(function, tuple(map(_widened, arguments)), inlined).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if absent(signature.args[0]):
            return context.get_constant(types.boolean, False)
        callee = _translated(function, signature.args, inlined)
        context.add_linking_libs(callee.library.with_callees())
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    infer_global(function, types.Function(Template))
    return function


def inner(function: Function) -> Function:
    """Mark a function that only kernels call."""
    return _register(function, False)


def inline(function: Function) -> Function:
    """As `inner`, for the body of a hot loop."""
    return _register(function, True)


def classic(function: Function) -> Function:
    """As `inner`, for a part that the default options never reach. Its first argument is a `Search`.

    It is compiled only for a search whose `classic` is set, which saves most users a third of the wait.
    """
    return _register(function, False, lambda search: search.field("classic") == types.none)

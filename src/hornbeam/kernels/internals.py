"""Every use of Numba's internals. They only save time: where this file fails to import, `jit.py` does without it.

Left to itself, Numba optimises a function and emits its machine code again in every function above it. Here an inner
function is only translated, once, and each kernel is optimised whole, once. Numba also passes each array as seven
words, which with dozens of arrays would dominate both calls and compilation. Here a named tuple goes as one pointer.
"""

import dis
import gc
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite.binding import Linkage
from numba import types
from numba.core import cgutils, compiler
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, intrinsic, lower_builtin, lower_getattr_generic, models, register_model
from numba.misc.appdirs import user_cache_dir

from hornbeam.kernels.cache import CacheFiles
from hornbeam.notices import log

_USER_FOLDER = Path(user_cache_dir("hornbeam", False))
_REWRITTEN = {code for name, code in dis.opmap.items() if name in ("RAISE_VARARGS", "IS_OP") or name.endswith("_NONE")}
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


def _packed(signature: Any, compiled: Any) -> bytes:
    return dumps((signature, compiled._reduce()))


def _unpacked(signature: Any, context: Any, content: bytes) -> Any:
    saved_signature, payload = pickle.loads(content)
    if saved_signature != signature:
        raise ValueError("The kernel was compiled for other types.")
    return compiler.CompileResult._rebuild(context, *payload)


@cache
def _say_once(text: str) -> None:
    log.warning(text)


class _KernelCache(NullCache):
    """A damaged or unwritable cache costs time, never an error."""

    def __init__(self, files: CacheFiles) -> None:
        self.files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        for content in self.files.read((signature, context.codegen().magic_tuple())):
            with suppress(Exception):
                return _unpacked(signature, context, content)
        _say_once("hornbeam is compiling its kernels for this machine. That takes some seconds, and happens once.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # its addresses hold in this process alone
            return
        if not self.files.write((signature, compiled.library.codegen.magic_tuple()), _packed(signature, compiled)):
            _say_once("hornbeam cannot save its kernels, so the next process will compile too. Set NUMBA_CACHE_DIR.")


def _can_skip_rewrites(function: Callable[..., Any]) -> bool:
    """Numba's rewriting passes take time, and only `raise` and `is None` need them."""
    return _REWRITTEN.isdisjoint(function.__code__.co_code[::2])


def _dispatcher(function: Callable[..., Any]) -> Any:
    flags = {
        "error_model": "numpy",
        "_nrt": False,
        "no_cfunc_wrapper": True,
        "no_rewrites": _can_skip_rewrites(function),
    }
    return numba.njit(nogil=True, pipeline_class=_KernelCompiler, **flags)(function)


def kernel(function: Callable[..., Any]) -> Any:
    dispatcher = _dispatcher(function)
    with suppress(OSError):  # a frozen program has no sources to stamp
        dispatcher._cache = _KernelCache(CacheFiles(function, _USER_FOLDER))
    return dispatcher


@cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...], inlined: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.no_rewrites = _can_skip_rewrites(function)
    flags.error_model, flags.nrt, flags.forceinline = "numpy", False, inlined
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Translated(contexts[1].codegen(), function.__name__)
    return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def register(function: Callable[..., Any], inlined: bool) -> None:
    """Let kernels call a function."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return _translated(function, tuple(map(_widened, arguments)), inlined).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = _translated(function, signature.args, inlined)
        context.add_linking_libs(callee.library.with_callees())
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    infer_global(function, types.Function(Template))


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}{zlib.crc32(str(target).encode())}")

    def field(self, name: str) -> Any:
        return self.target[self.target.fields.index(name)]

    @property
    def key(self) -> Any:
        return self.target


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return kind.field(name)


@lower_getattr_generic(_Reference)
def _load(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name)))


@intrinsic
def reference(typing_context: Any, fields: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(fields)(fields), generate


class _Sample(NamedTuple):
    cells: np.ndarray


def _sample_cell(sample: _Sample) -> float:
    return sample.cells[1]


def _sample_kernel(sample: _Sample) -> float:
    return _sample_cell(reference(sample))


def _try_out() -> None:
    """Raise unless a small kernel that uses all of the above compiles, survives saving, and gives the right answer."""
    register(_sample_cell, True)
    dispatcher, sample = _dispatcher(_sample_kernel), _Sample(np.array([2.0, 3.0]))
    answer = dispatcher(sample)
    ((signature, compiled),) = dispatcher.overloads.items()
    compiled.library.codegen.magic_tuple(), compiled.library.has_dynamic_globals  # noqa: B018
    loaded = _unpacked(signature, dispatcher.targetctx, _packed(signature, compiled))
    if not (answer == loaded.entry_point(sample) == 3.0 and isinstance(dispatcher._cache, NullCache)):
        raise ImportError("A trial kernel went wrong.")


def _try_out_once() -> None:
    """An empty file in the cache says that these sources have passed with this Numba."""
    try:
        files = CacheFiles(_try_out, _USER_FOLDER)
    except OSError:
        return _try_out()
    if next(files.read(()), None) is None:
        _try_out()
        files.write((), b"")
    return None


_try_out_once()

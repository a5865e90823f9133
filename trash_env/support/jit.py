"""Typed numba decorators, with a disk cache that cannot go stale."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import platformdirs
from numba.core import caching
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from trash_env.errors import InputError
from trash_env.support.compiler import CalleeCompiler, Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_caching: Any = caching
_config: Any = numba.config
_ENGINE_PACKAGE = Path(__file__).resolve().parents[1]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    if _config.DISABLE_JIT:
        return cast(Function, _refuse_to_run_uncompiled)
    return _compiled(function, Compiler, nogil=True)


def _compiled(function: Function, compiler: type, **options: bool) -> Function:
    always = {"nopython": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    compiled = Dispatcher(function, {}, always | options, pipeline_class=compiler)
    with contextlib.suppress(RuntimeError):  # no folder could be made
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def _refuse_to_run_uncompiled(*_: Any, **__: Any) -> NoReturn:
    """As plain Python the kernels would lack their machine operations, and their int8 sums would overflow."""
    raise InputError("NUMBA_DISABLE_JIT is set, and the engine runs only compiled. Unset it, or set it to 0.")


def without_dispatch(function: Function, *examples: Any) -> Function:
    """A kernel for arguments of exactly the examples' types, unchecked. It halves the cost of a call."""
    if function is _refuse_to_run_uncompiled:
        return function
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python must never call it."""
    return _callee(function, forceinline=True)


def subroutine(function: Function) -> Function:
    """As `inlined`, but left as a call: for code that is long or seldom reached."""
    return _callee(function)


def inlined_or_python(function: Function) -> Function:
    """As `inlined`, for a function that Python calls too, uncompiled."""
    return register_jitable(pipeline_class=CalleeCompiler, _nrt=False, forceinline=True)(function)


def _callee(function: Function, **options: bool) -> Function:
    # Without numba's runtime (_nrt) a function cannot allocate, and pays for no reference counts.
    return _compiled(function, CalleeCompiler, _nrt=False, no_cpython_wrapper=True, **options)


class _Locator(_caching._SourceFileBackedLocatorMixin, _caching._CacheLocator):  # type: ignore[misc]
    """Only our folder. numba would fall back on `__pycache__`, which goes stale."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno

    def get_cache_path(self) -> str:
        return str(cache_folder(Path(self._py_file)) / self.get_suitable_cache_subpath(self._py_file))

    def ensure_cache_path(self) -> None:
        # Without numba's trial write, which on Windows never returns from a read-only folder.
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)


class _Cache(_caching.FunctionCache):  # type: ignore[misc]
    """What `cache=True` gives, except that a full or read-only disk stops nobody."""

    class _impl_class(_caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Two processes that save different signatures at once may choose the same file.
        found = super().load_overload(signature, context)
        return found if found and found.signature.args == tuple(signature) else None

    def _guard_against_spurious_io_errors(self) -> contextlib.suppress:
        return contextlib.suppress(OSError)


@functools.cache
def cache_folder(source: Path) -> Path:
    """The folder for this file's kernels. It may not exist, or not be writable.

    numba watches only the file of the kernel itself, not its callees, constants or the bounds-check flag.
    So the folder's name follows every source file of the kernel's package, and of this one.
    """
    package = source.resolve()
    while (package.parent / "__init__.py").is_file():
        package = package.parent
    return _package_folder(package)


@functools.cache
def _package_folder(package: Path) -> Path:
    digest = hashlib.sha256(f"{_config.BOUNDSCHECK}".encode())
    for each in dict.fromkeys((_ENGINE_PACKAGE, package)):
        for path in sorted(each.rglob("*.py")) or [each]:
            # An editor's lock file may be a link to nowhere.
            with contextlib.suppress(OSError):
                digest.update(f"{path.relative_to(each)}\0".encode() + path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("trash-env")
    return Path(root, f"{package.stem}-{digest.hexdigest()[:16]}-numba-{numba.__version__}")

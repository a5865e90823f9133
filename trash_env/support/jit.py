"""Typed numba decorators, with a disk cache that cannot go stale."""

import contextlib
import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

from trash_env.errors import InputError
from trash_env.support.compile_cache import TolerantCache

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
_OWN_IMPORT = re.compile(rb"^from (trash_\w+)([\w.]*) import (.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    if _config.DISABLE_JIT:
        return cast(Function, _refuse_to_run_uncompiled)
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    if folder := cache_folder(Path(function.__code__.co_filename)):
        # numba reads the folder as the cache is made, so other libraries keep theirs.
        theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
        try:
            # A RuntimeError says that numba could make no folder of its own in there.
            with contextlib.suppress(RuntimeError):
                compiled._cache = TolerantCache(function)
        finally:
            _config.CACHE_DIR = theirs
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
    return cast(Function, _internal(function, forceinline=True))


def subroutine(function: Function) -> Function:
    """As `inlined`, but left as a call: for code that is long or seldom reached."""
    return cast(Function, _internal(function))


def inlined_or_python(function: Function) -> Function:
    """As `inlined`, for a function that Python calls too, uncompiled."""
    return register_jitable(_nrt=False, forceinline=True)(function)


# Without numba's runtime (_nrt) a function cannot allocate, and pays for no reference counts.
_internal: Any = functools.partial(
    numba.njit, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy"
)


@functools.cache
def cache_folder(source: Path) -> Path | None:
    """A writable folder for this file's kernels, or None if there is none.

    numba watches only the file of the kernel itself, not its callees, constants or the bounds-check flag.
    """
    digest = hashlib.sha256(f"{_config.BOUNDSCHECK}".encode())
    for path in sorted(_with_imports(source, set())):
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("trash-env")
    folder = Path(root, f"{source.stem}-{digest.hexdigest()[:16]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _with_imports(source: Path, found: set[Path]) -> set[Path]:
    """Add `source` to `found`, and every module of ours that it imports, directly or not."""
    if source not in found and source.is_file():
        found.add(source)
        for package, rest, names in _OWN_IMPORT.findall(source.read_bytes()):
            module = Path(sys.modules[package.decode()].__path__[0], *rest.decode().split("."))
            _with_imports(module.with_suffix(".py"), found)
            if module.is_dir():
                for name in re.findall(r"\w+", names.decode()):
                    _with_imports(module / f"{name}.py", found)
    return found

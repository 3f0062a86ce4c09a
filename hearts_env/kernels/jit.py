"""How kernels are compiled and cached.

Numba notices an edit only in a function's own file, so each cache folder is named after the sources of the core's
kernels and of the kernel's own folder. A kernel may call helpers from those two places alone.
"""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels write into arrays that they are given, so they can do without reference counts.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CORE = Path(__file__).parent


def helper(function: Function) -> Function:
    """A function for compiled code alone, built into the kernels that call it."""
    return _for_kernels(function)


def inlined(function: Function) -> Function:
    """A helper on the hottest path, which LLVM would find too long to inline by itself."""
    return _for_kernels(function, forceinline=True)


def _for_kernels(function: Function, **options: bool) -> Function:
    """Python still sees the plain function. `register_jitable` would compile it anew for each kind of caller."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    vars(function).update(compiled=compiled, _numba_type_=numba.typeof(compiled))
    return function


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It releases the GIL."""
    cache = _cache_folder(Path(function.__code__.co_filename).parent)
    users_own = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = cache or users_own
    try:
        return cast(Function, numba.njit(cache=cache is not None, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_own


def bound(function: Callable[..., Any], *arguments: Any, then: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """A kernel with its first arguments fixed, for calls that cost less than a look at their types.

    Nothing is checked, so any further arguments must have the very types of those in `then`.
    """
    compiled = cast(Any, function).compile(tuple(map(numba.typeof, (*arguments, *then))))
    return functools.partial(compiled, *arguments)


@functools.cache
def _cache_folder(folder: Path) -> str | None:
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted({*_CORE.glob("*.py"), *folder.glob("*.py"), _CORE.with_name("cards.py")}):
        digest.update(source.read_bytes())
    roots = (numba.config.CACHE_DIR, os.environ.get("XDG_CACHE_HOME"), "~/.cache", _CORE / "__pycache__")
    for root in filter(None, roots):
        try:
            cache = Path(root).expanduser() / "hearts_env" / digest.hexdigest()[:16]
            cache.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache).close()
        except (OSError, RuntimeError):  # Read-only, or no home folder.
            continue
        return str(cache)
    return None

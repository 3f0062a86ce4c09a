"""Compiled kernels on disk. Whatever is wrong with the cache, the worst that follows is another compilation.

Numba's own cache notices an edit only in a function's own file, trusts what it reads, and numbers a function's entries
in an index that two processes can race for. Here each entry is one file, named for all that it depends on.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

_CORE = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CompileCache(NullCache):
    """One kernel's entries, behind the interface that Numba's dispatcher calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._folder = _cache_folder(Path(function.__code__.co_filename).parent)

    @property
    def cache_path(self) -> str | None:
        return None if self._folder is None else str(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if self._folder is None:
            return None
        try:
            entry = (self._folder / self._file_name(signature, context.codegen())).read_bytes()
        except OSError:
            return None
        checksum, compiled = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if hashlib.sha256(compiled).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(compiled))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._folder is None or result.library.has_dynamic_globals:  # Addresses mean nothing to another process.
            return
        compiled, partial = dumps(result._reduce()), self._folder / f"{uuid.uuid4().hex}.partial"
        with contextlib.suppress(OSError):  # A full disk or quota.
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(hashlib.sha256(compiled).digest() + compiled)
                partial.replace(self._folder / self._file_name(signature, result.codegen))
            finally:
                partial.unlink(missing_ok=True)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        """`magic_tuple` is the system, the CPU and its features."""
        key = repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK, numba.config.OPT))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


def keyed_sources(kernels_folder: Path) -> list[Path]:
    """The files whose edits a kernel in that folder notices. It may take helpers and constants from these alone."""
    constants = _CORE.with_name("cards.py"), _CORE.with_name("rules.py")
    nested = (kernels_folder.parent / "__init__.py").exists()  # The subfolders of a top package are all of it.
    return sorted({*_CORE.rglob("*.py"), *kernels_folder.glob("**/*.py" if nested else "*.py"), *constants})


@functools.cache
def _cache_folder(kernels_folder: Path) -> Path | None:
    digest = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__} {sys.implementation.cache_tag}".encode())
    for source in keyed_sources(kernels_folder):
        digest.update(source.read_bytes())
    roots = (numba.config.CACHE_DIR, os.environ.get("XDG_CACHE_HOME"), "~/.cache", _CORE / "__pycache__")
    for root in filter(None, roots):
        try:
            cache = Path(root).expanduser() / "hearts_env" / digest.hexdigest()[:16]
            cache.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache).close()
        except (OSError, RuntimeError):  # Read-only, or no home folder.
            continue
        return cache
    return None

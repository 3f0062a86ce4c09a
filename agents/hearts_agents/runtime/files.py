"""Writing a file so that a crash or a full disk leaves the old one or the new, never a part."""

import contextlib
import os
import shutil
from pathlib import Path

from hearts_env import HeartsError

PARTIAL = ".partial"


def write_atomically(path: Path, content: bytes, partial: Path | None = None) -> None:
    """The content goes first to `partial`, in the same folder. By default that is the path with `PARTIAL` added."""
    partial = partial or path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            with contextlib.suppress(OSError):  # There may be no old file, or no permissions on this file system.
                shutil.copymode(path, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}; what was saved before is intact") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()

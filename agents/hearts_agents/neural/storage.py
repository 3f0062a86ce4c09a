"""Safetensors files with a JSON header, written so that a crash leaves the old file or the new, never a part."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from hearts_agents.runtime.files import write_atomically
from hearts_env import HeartsError

MAX_FILE_BYTES = 4 << 30
MAX_HEADER_BYTES = 4 << 20
_KEY = "hearts"


def write_tensors(path: Path, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    # Cloned, because safetensors refuses tied weights.
    plain = {name: tensor.detach().cpu().clone().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(plain, {_KEY: json.dumps(header)}))


def read_json_header(path: Path, limit: int = MAX_FILE_BYTES) -> dict[str, Any]:
    _check_frame(path, limit)
    try:
        with safetensors.safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(_KEY)
    except safetensors.SafetensorError as error:
        raise HeartsError(f"{path} is cut off or damaged: {error}") from None
    if text is None:
        raise HeartsError(f"{path} is a safetensors file from some other program, not a Hearts checkpoint")
    try:
        header = json.loads(text)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise HeartsError(f"{path} is damaged: its header is not a JSON object")
    return header


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Call `read_json_header` first: it checks the file."""
    try:
        return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}
    except safetensors.SafetensorError as error:
        raise HeartsError(f"{path} is cut off or damaged: {error}") from None


def check_format(path: Path, header: Mapping[str, Any], kind: str, newest: int) -> None:
    if header.get("kind") != kind:
        raise HeartsError(f"{path} is not a Hearts {kind}; it calls itself {str(header.get('kind'))[:40]!r}")
    version = header.get("format_version")
    if type(version) is not int or not 1 <= version <= newest:
        raise HeartsError(
            f"{path} has {kind} format {str(version)[:40]}, and this release reads up to {newest}; upgrade hearts-env"
        )


def _check_frame(path: Path, limit: int) -> None:
    if not path.is_file():
        raise HeartsError(f"there is no file {path}")
    size = path.stat().st_size
    if size > limit:
        raise HeartsError(f"{path} has {size:,} bytes; the limit for a checkpoint is {limit:,}")
    with path.open("rb") as file:
        start = file.read(9)
    if len(start) < 9:
        raise HeartsError(f"{path} is empty or cut off: it has {size} bytes")
    if start[8:] != b"{":
        kind = "a pickle or zip archive, which could run code" if start[:2] == b"PK" or start[0] == 0x80 else None
        raise HeartsError(f"{path} is not a Hearts checkpoint: it is {kind or 'not a safetensors file'}")
    if int.from_bytes(start[:8], "little") > MAX_HEADER_BYTES:
        raise HeartsError(f"{path} is not a Hearts checkpoint: its header is over {MAX_HEADER_BYTES:,} bytes")

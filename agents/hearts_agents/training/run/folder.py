"""A run's folder. docs/training.md describes its files."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hearts_agents.neural import storage
from hearts_agents.neural.checkpoint import CHECKPOINTS, run_checkpoints, write_checkpoint
from hearts_agents.runtime import files
from hearts_agents.training.run.curves import CURVES
from hearts_agents.training.settings.config import Config, checked_config
from hearts_agents.training.settings.config_file import (
    CONFIG,
    MARKER,
    config_bytes,
    read_config,
    read_runs_config,
    unstated,
)
from hearts_agents.training.state import TrainerState
from hearts_agents.training.trainer import Trainer
from hearts_env import HeartsError

FORMAT_VERSION = 1
MAX_STATE_BYTES = 64 * storage.MAX_FILE_BYTES  # It holds the weights once more for each moment and snapshot.
LOCK, STATE = ".lock", "resume.safetensors"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def begun(self) -> bool:
        return (self.path / MARKER).is_file() and (self.path / CONFIG).is_file()

    @property
    def saved(self) -> bool:
        return (self.path / STATE).exists()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out. The system frees the lock however the process ends."""
        if self.path.exists() and not self.path.is_dir():
            raise HeartsError(f"{self.path} is a file; out must be a folder")
        made_here = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.begun and self._contents():
            raise HeartsError(f"{self.path} is not empty, and is no run folder; choose another out")
        try:
            lock = FileLock(self.path / LOCK).acquire(timeout=0)
        except Timeout:
            raise HeartsError(f"another run is using {self.path}") from None
        try:
            with lock:
                yield
        finally:
            if made_here and not self.begun:
                with contextlib.suppress(OSError):
                    (self.path / LOCK).unlink(missing_ok=True)
                    self.path.rmdir()

    def write_settings(self, config: Config, launch: str | None) -> None:
        """The marker has them too, so that an edit to the config shows."""
        settings = config.model_dump(exclude={"out"}, exclude_none=True)
        marker = {"kind": "run folder", "format_version": FORMAT_VERSION, "launch": launch, "settings": settings}
        if not self.begun:  # The config goes last: until it is there, the folder counts as empty.
            content = config_bytes(config)
            files.write_atomically(self.path / MARKER, json.dumps(marker).encode())
            files.write_atomically(self.path / CONFIG, content)
            return
        # A run is made longer in its config first: if a crash follows, that reads as an edit that asks for the same.
        if any(getattr(config, key) != self.settings().get(key) for key in ("hands", "minutes")):
            files.write_atomically(self.path / CONFIG, config_bytes(config))
        files.write_atomically(self.path / MARKER, json.dumps(marker | {"launch": self.launch()}).encode())

    def withdraw(self) -> None:
        """Take back the beginning of a run that has saved nothing."""
        (self.path / CONFIG).unlink(missing_ok=True)
        (self.path / MARKER).unlink(missing_ok=True)
        shutil.rmtree(self.path / CURVES, ignore_errors=True)

    def launch(self) -> str | None:
        """Check the folder's format, and say which `torchrun` began it."""
        return self._marker().get("launch")

    def first_config(self) -> Config | None:
        """What the run was begun with. Release 0.1 did not note it."""
        settings, older = self._marker().get("settings"), unstated(read_config(self.path / CONFIG))
        try:
            return None if settings is None else checked_config(older | dict(settings))
        except (ValueError, TypeError) as error:
            raise HeartsError(f"{self.path / MARKER} is damaged: {error}") from None

    def _marker(self) -> dict[str, Any]:
        try:
            with (self.path / MARKER).open("rb") as file:
                marker = dict(json.loads(file.read(storage.MAX_HEADER_BYTES)))
        except (ValueError, TypeError, RecursionError):
            raise HeartsError(f"{self.path / MARKER} is damaged") from None
        storage.check_format(self.path, marker, "run folder", FORMAT_VERSION)
        return marker

    def settings(self) -> dict[str, object]:
        return read_runs_config(self.path / CONFIG)

    def load_state(self) -> TrainerState | None:
        path = self.path / STATE
        if not path.exists():
            if run_checkpoints(self.path):
                raise HeartsError(f"{path} is missing; to train on from the weights alone, give --init {self.path}")
            return None
        header = storage.read_json_header(path, MAX_STATE_BYTES)
        storage.check_format(path, header, "training state", FORMAT_VERSION)
        if type(header.get("hands")) is not int or type(header.get("seconds")) not in (int, float):
            raise HeartsError(f"{path} is damaged: it does not say how far the run has come")
        return TrainerState(header, storage.read_tensors(path))

    def save(self, trainer: Trainer, state: TrainerState) -> None:
        """The state goes first, so no checkpoint is ever ahead of the point that a run resumes from."""
        if not all(parameter.isfinite().all() for parameter in trainer.replica.parameters.values()):
            raise HeartsError("the weights are not finite, so training has stopped; the last checkpoint is untouched")
        stamp = {"kind": "training state", "format_version": FORMAT_VERSION}
        storage.write_tensors(self.path / STATE, state.counters | stamp, state.tensors)
        self.add_checkpoint(trainer)

    def checkpoint_at(self, hands: int) -> Path:
        return self.path / CHECKPOINTS / f"{hands:012}.safetensors"

    def add_checkpoint(self, trainer: Trainer) -> None:
        path = self.checkpoint_at(trainer.hands)
        if not path.exists():
            write_checkpoint(path, trainer.header(), trainer.network)
            self._thin(trainer.config.keep_checkpoints)

    def _thin(self, keep: int) -> None:
        """Drop the checkpoints whose loss leaves the smallest gap, and never the newest."""
        kept = run_checkpoints(self.path)
        while len(kept) > keep:
            hands = [0, *(int(path.stem) for path in kept)]
            kept.pop(min(range(len(kept) - 1), key=lambda index: hands[index + 2] - hands[index])).unlink()
        for partial in self.path.glob(f"{CHECKPOINTS}/*{files.PARTIAL}"):
            partial.unlink()

    def _contents(self) -> set[str]:
        """Apart from what a run leaves when it is killed while it begins."""
        ours = {LOCK, MARKER + files.PARTIAL, CONFIG + files.PARTIAL}
        with contextlib.suppress(HeartsError, OSError):  # Other programs write a run.json too.
            self._marker()
            ours.add(MARKER)
        return {path.name for path in self.path.iterdir()} - ours

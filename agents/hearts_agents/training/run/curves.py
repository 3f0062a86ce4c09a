"""TensorBoard curves. They are written in the caller's thread, so that a full disk is an error that it can handle."""

import glob
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from hearts_agents.runtime.importing import user_path
from hearts_env import HeartsError

CURVES = "tensorboard"


class Curves:
    """The x axis is hands played. Points beyond `hands`, left by a run that was killed, are withdrawn."""

    def __init__(self, folder: Path, hands: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        self._write(step=hands + 1, session_log=event_pb2.SessionLog(status=event_pb2.SessionLog.START))

    def add(self, hands: int, points: Mapping[str, float]) -> None:
        values = [summary_pb2.Summary.Value(tag=tag, simple_value=value) for tag, value in points.items()]
        self._write(step=hands, summary=summary_pb2.Summary(value=values))

    def _write(self, **fields: Any) -> None:
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event_pb2.Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise HeartsError(
                f"cannot write {self._path}: {error.strerror}; what was saved before is intact"
            ) from error


def read_curves(runs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> dict[str, np.ndarray]:
    """The columns `run`, `hands`, `name` and `value` of a run folder, a glob or a list of either."""
    rows, given = [], [runs] if isinstance(runs, str | os.PathLike) else runs
    for folder in (folder for each in given for folder in _folders(each)):
        events = EventAccumulator(str(folder / CURVES), size_guidance={"scalars": 0}).Reload()
        for name in events.Tags()["scalars"]:
            rows += [(str(folder), point.step, name, point.value) for point in events.Scalars(name)]
    kinds = {"run": str, "hands": np.int64, "name": str, "value": float}
    return {column: np.array([row[place] for row in rows], kind) for place, (column, kind) in enumerate(kinds.items())}


def _folders(given: str | os.PathLike[str]) -> list[Path]:
    path = user_path(given)
    found = [path] if path.exists() else list(map(Path, sorted(glob.glob(str(path)))))  # noqa: PTH207
    if not (folders := [folder for folder in found if (folder / CURVES).is_dir()]):
        raise HeartsError(f"{given} is no run folder with curves, and matches none")
    return folders

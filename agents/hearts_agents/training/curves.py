"""TensorBoard curves, written in the caller's thread so that a full disk is an error that it can handle."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from hearts_env import HeartsError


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

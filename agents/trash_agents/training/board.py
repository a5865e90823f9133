"""A run's log for TensorBoard."""

import io
import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Board:
    """Writes in the caller's thread. That of torch's SummaryWriter dies on a full disk."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        self._folder, self._steps_done = folder, steps_done
        self._file: Path | None = None

    def add(self, scalars: Mapping[str, float], steps: int) -> None:
        """Raises OSError if the log cannot be written. The next call then starts a new file."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        events = [Event(step=steps, summary=Summary(value=values))]
        file, self._file = self._file, None
        if file is None:
            self._folder.mkdir(exist_ok=True)
            file = self._folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
            # A start makes TensorBoard drop whatever a killed run logged after its last checkpoint.
            start = Event(step=self._steps_done + 1, session_log=SessionLog(status=SessionLog.START))
            events = [Event(file_version="brain.Event:2"), start, *events]
        records = io.BytesIO()
        for event in events:
            event.wall_time = time.time()
            RecordWriter(records).write(event.SerializeToString())
        with file.open("ab") as log:
            log.write(records.getvalue())
        self._file, self._steps_done = file, steps

"""The folder of one training run, and its files."""

import contextlib
import csv
import io
import json
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from trash_agents.loading import POLICY_IN_RUN
from trash_agents.network.policy_file import METADATA_KEY, read_tensors, write_tensors
from trash_env.errors import InputError
from trash_env.support.files import PathLike, is_file, read_json, user_path, write_atomically
from trash_env.support.versions import CHECKPOINT, RUN

RUN_FORMAT = "trash-env run"
RUNS = Path("runs")
_LIBRARIES = ("trash-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass
class History:
    """How far a run has come."""

    updates: int = 0
    seconds: float = 0.0
    """Spent on training itself."""
    points: list[dict[str, float]] = field(default_factory=list)
    """Of the learning curve."""


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}


def default_folder(name: str, *, resume: bool) -> Path:
    """`runs/NAME`, `runs/NAME-2`, ...: the latest for a resumed run, and else the next."""
    pattern = re.compile(rf"{re.escape(name)}(?:-([0-9]+))?")
    latest = max(
        (int(found[1] or 1) for path in RUNS.glob("*") if (found := pattern.fullmatch(path.name))), default=0
    )
    number = latest if resume else latest + 1
    return RUNS / (name if number <= 1 else f"{name}-{number}")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self.config = self.path / "config.toml"
        self.policy = self.path / POLICY_IN_RUN
        self.curve = self.path / "curve.png"
        self.tensorboard = self.path / "tensorboard"
        self._about = self.path / "run.json"
        self._checkpoint = self.path / "checkpoint.safetensors"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process. The system frees it if the process is killed."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"{self.path}: another run is using this folder. Wait, or give another --out."
            ) from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot be used as a run folder: {error.strerror}.") from None
        try:
            if self.has_run():
                for draft in self.path.glob(".*.partial"):
                    draft.unlink()
            yield
        finally:
            lock.release()

    def has_run(self) -> bool:
        return is_file(self._about) and is_file(self.config)

    def refuse_unless_free(self) -> None:
        if self.has_run():
            raise InputError(
                f"{self.path} already holds a run. Add --resume to go on, or give another --out."
            )
        # A run that was killed as it began may have left run.json and nothing else.
        if is_file(self._about):
            self.about()
        if any(path != self._about and not path.name.startswith(".") for path in self._entries()):
            raise InputError(f"{self.path} is not empty, and holds no run. Give another --out.")

    def _entries(self) -> list[Path]:
        try:
            return list(self.path.iterdir())
        except (OSError, ValueError):
            return []  # `locked` makes the folder, or says why it cannot

    def about(self) -> dict[str, Any]:
        about = read_json(self._about)
        if about.get("format") != RUN_FORMAT:
            raise InputError(f"{self._about}: not the description of a trash-env run.")
        RUN.check(about.get("version"))
        return about

    def describe(self, config: dict[str, Any], based_on: dict[str, Any]) -> None:
        """`based_on` is the recipe before the changes of the command line."""
        about = {"format": RUN_FORMAT, "version": RUN.version, "versions": versions(), "based_on": based_on}
        write_atomically(self._about, json.dumps(about, indent=1).encode())
        write_atomically(self.config, tomli_w.dumps(config).encode())

    def save_checkpoint(self, state: dict[str, Any], history: History) -> None:
        write_tensors(self._checkpoint, state, {METADATA_KEY: json.dumps(vars(history))})

    def load_checkpoint(self) -> tuple[dict[str, Any], History] | None:
        if not is_file(self._checkpoint):
            if is_file(self.policy):
                raise InputError(
                    f"{self._checkpoint} is missing, so the run cannot go on. Its policy is kept."
                )
            return None
        state, metadata = read_tensors(self._checkpoint, "checkpoint")
        try:
            return CHECKPOINT.migrate(state), History(**json.loads(metadata[METADATA_KEY]))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{self._checkpoint}: not the checkpoint of a run.") from None

    def save_metrics(self, points: list[dict[str, float]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(
            text, list({name: None for point in points for name in point}), lineterminator="\n"
        )
        writer.writeheader()
        writer.writerows(points)
        write_atomically(self.path / "metrics.csv", text.getvalue().encode())

"""The folder of one training run, and its files."""

import contextlib
import csv
import io
import json
import logging
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from trash_agents.network.policy_file import (
    KEPT_IN_RUN,
    METADATA_KEY,
    POLICY_IN_RUN,
    read_tensors,
    write_tensors,
)
from trash_env.errors import InputError
from trash_env.support.files import (
    PATIENCE_SECONDS,
    PathLike,
    is_file,
    read_json,
    refuse_to_replace,
    user_path,
    write_atomically,
)
from trash_env.support.versions import CHECKPOINT, RUN

RUN_FORMAT = "trash-env run"
RUNS = Path("runs")
PICTURE_MARK = b"pHYs\x00\x00\x10\xeb"
"""How a PNG file says 110 dots an inch, as all our pictures do."""
_CHECKPOINT_PATIENCE_SECONDS = 60.0
_LIBRARIES = ("trash-env", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass
class History:
    """How far a run has come."""

    updates: int = 0
    seconds: float = 0.0
    """Spent on training itself."""
    points: list[dict[str, float]] = field(default_factory=list)
    """Of the learning curve."""
    against: str | None = None
    """The identity of the opponent that the points were measured against. A stored checkpoint may lack it."""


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
        self.metrics = self.path / "metrics.csv"
        self.curve = self.path / "curve.png"
        self.tensorboard = self.path / "tensorboard"
        self._about = self.path / "run.json"
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._unwritable: set[Path] = set()

    def kept_policy(self, steps: int) -> Path:
        """Its number is padded, so that the names sort by age."""
        return self.path / KEPT_IN_RUN / f"step-{steps:012}.safetensors"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for this process. The system frees it if the process is killed."""
        from filelock import FileLock, Timeout

        # Taking a lock empties its file.
        refuse_to_replace(self.path / ".lock", "lock", b"trash-env lock")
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
                for draft in self.path.glob(f".{'[0-9a-f]' * 32}.partial"):
                    with contextlib.suppress(OSError):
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
        return RUN.migrate(about)

    def describe(self, config: dict[str, Any], based_on: dict[str, Any], digests: dict[str, str]) -> None:
        about = {"format": RUN_FORMAT, "version": RUN.version, "versions": versions(), "based_on": based_on}
        # Earlier names stay, in case the run is killed before config.toml has the new ones.
        earlier = self.about()["digests"] if self.has_run() else None
        about["digests"] = (earlier if isinstance(earlier, dict) else {}) | digests
        write_atomically(self._about, json.dumps(about, indent=1).encode())
        write_atomically(self.config, tomli_w.dumps(config).encode())

    def save_checkpoint(self, tensors: dict[str, Any], history: History) -> None:
        metadata = {METADATA_KEY: json.dumps(vars(history))}
        write_tensors(self._checkpoint, tensors, metadata, _CHECKPOINT_PATIENCE_SECONDS)

    def load_checkpoint(self) -> tuple[dict[str, Any], History] | None:
        if not is_file(self._checkpoint):
            if is_file(self.policy):
                raise InputError(
                    f"{self._checkpoint} is missing, so the run cannot go on. Its policy is kept."
                )
            return None
        tensors, metadata = read_tensors(self._checkpoint, "checkpoint", self._checkpoint.stat().st_size)
        try:
            return CHECKPOINT.migrate(tensors), History(**json.loads(metadata[METADATA_KEY]))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{self._checkpoint}: not the checkpoint of a run.") from None

    @contextlib.contextmanager
    def needed(self) -> Iterator[None]:
        """Around the writing of something that a run cannot do without."""
        try:
            yield
        except InputError as error:
            kept = "The last checkpoint is kept" if is_file(self._checkpoint) else "No checkpoint was saved"
            raise InputError(f"{error} {kept}. Once that is mended, go on with --resume.") from None

    @contextlib.contextmanager
    def dispensable(self, path: Path) -> Iterator[None]:
        """Around the writing of something that the work can do without. A failure is told of once."""
        try:
            yield
        except (InputError, OSError) as error:
            if path not in self._unwritable:
                cause = error if isinstance(error, InputError) else f"{path}: cannot be written: {error}."
                logging.getLogger(__name__).warning("%s Going on without it.", cause)
            self._unwritable.add(path)
        else:
            self._unwritable.discard(path)

    def replace_if_possible(self, path: Path, mark: bytes, content: bytes | None) -> bool:
        """Write a table or a picture, or with None delete it. A file that lacks `mark` is a user's own."""
        with self.dispensable(path):
            refuse_to_replace(path, "table or picture", mark)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                # A file that stays open in a spreadsheet must not slow every checkpoint down.
                write_atomically(path, content, 0 if path in self._unwritable else PATIENCE_SECONDS)
        return path not in self._unwritable


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _as_text(cell) for name, cell in row.items()} for row in rows)
    return text.getvalue().encode(errors="replace")


def _as_text(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, also where it splits rows at ; or at a line end."""
    return re.sub(r"(^|[;\r\n\t])(?=[\s\"]*[-+=@])", r"\1'", cell) if isinstance(cell, str) else cell

"""Output that survives pipes, old consoles and hostile names."""

import contextlib
import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def command_line(*words: object) -> str:
    """A `trash-env` command to paste into the user's shell, whether or not its environment is activated."""
    here = shutil.which("trash-env", path=Path(sys.executable).parent)
    program = "trash-env" if here is None or here == shutil.which("trash-env") else _shortest(Path(here))
    parts = [program, *(f".{os.sep}{word}" if _looks_like_option(word) else str(word) for word in words)]
    return plain(subprocess.list2cmdline(parts) if os.name == "nt" else shlex.join(parts))


def _shortest(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.parent.parent.is_relative_to(Path.cwd()) else path)


def _looks_like_option(word: object) -> bool:
    return isinstance(word, Path) and str(word).startswith("-")


def console(*, stderr: bool = False) -> Console:
    """A console that treats all text as text, never as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, shown on terminals only. Call what it yields with the fraction done."""
    screen = console(stderr=True)
    if not screen.is_terminal:  # in older Rich even a disabled bar prints a blank line
        yield lambda _: None
        return
    columns = (TextColumn(label), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=screen, transient=True) as progress:
        task = progress.add_task(label, total=1)
        yield lambda fraction: progress.update(task, completed=fraction)


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            print("Compiling; later runs reuse the result.", file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        """numba requires this method."""


_COMPILE_NOTICE = _CompileNotice()


def show_notices() -> None:
    """Say on standard error when the engine compiles, and pass on the agents' notes."""
    log = logging.getLogger("trash_agents")
    if log.level == logging.NOTSET:
        log.setLevel(logging.INFO)
        log.addHandler(logging.StreamHandler())
        event.register("numba:compile", _COMPILE_NOTICE)

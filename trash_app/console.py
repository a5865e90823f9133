"""Output that survives pipes, old consoles and hostile names."""

import contextlib
import logging
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

# What moves the cursor, turns the direction of writing, or is no character.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NEEDS_NO_QUOTES = re.compile(r"[\w./\\:=+-]+")


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: object = "", *, stderr: bool = False) -> None:
    """Print a line, for a command whose results are files: a closed pipe or a full disk does not stop it."""
    stream = sys.stderr if stderr else sys.stdout
    try:
        print(text, file=stream, flush=True)
    except OSError:
        silence(stream)


def silence(stream: TextIO) -> None:
    """Drop all further output, so that Python's last flush does not fail too."""
    with contextlib.suppress(OSError), Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def command_line(*words: object, program: str | None = None) -> str:
    """A `trash-env` command to paste into the user's shell, whether or not its environment is activated.

    Give each file as a `Path`. Print the result as it is: on Windows it may have a second line.
    """
    parts = [
        program or _program(),
        *(_as_a_path(each) if isinstance(each, Path) else str(each) for each in words),
    ]
    return _for_windows(parts) if os.name == "nt" else " ".join(map(_for_posix, parts))


def _program() -> str:
    here = shutil.which("trash-env", path=Path(sys.executable).parent)
    if here is None or here == shutil.which("trash-env"):
        return "trash-env"
    path = Path(here)
    return str(path.relative_to(Path.cwd()) if path.parent.parent.is_relative_to(Path.cwd()) else path)


def _as_a_path(path: Path) -> str:
    """With `./` where it could be read as a name, a factory, an option or a home folder."""
    is_clear = path.anchor or re.fullmatch(r"[\w.][^:]*[./\\][^:]*", str(path))
    return str(path) if is_clear else f".{os.sep}{path}"


def _for_posix(word: str) -> str:
    if _CONTROL.search(word):
        return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"
    return shlex.quote(word)


def _for_windows(words: list[str]) -> str:
    """One line for both cmd and PowerShell, or a line for each where no quoting suits both."""
    line = plain(" ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else _for_cmd(word) for word in words))
    if not re.search('^"|[$`%“”„]', line):
        return line
    quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in words)
    return f"{line}\n  or, in PowerShell:\n  & {plain(' '.join(quoted))}"


def _for_cmd(word: str) -> str:
    # With quotes beside each percent sign, cmd finds no variable. Backslashes before a quote are doubled.
    parts = (re.sub(r'(\\*)("|$)', r"\1\1\2\2", part) for part in word.split("%"))
    return "%".join(f'"{part}"' for part in parts)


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
            say("Compiling; later runs reuse the result.", stderr=True)

    def on_end(self, _: Any) -> None:
        """numba requires this method."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), stderr=True)


def show_notices() -> None:
    """Say on standard error when the engine compiles, and pass on the agents' notes."""
    log = logging.getLogger("trash_agents")
    if log.level == logging.NOTSET:
        log.setLevel(logging.INFO)
        log.addHandler(_Notes())
        event.register("numba:compile", _CompileNotice())

"""The `trash-env` command."""

import atexit
import contextlib
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from trash_app.commands import (
    advise,
    benchmark,
    calibrate,
    evaluate,
    export,
    play,
    recipe,
    replay,
    solve,
    sweep,
    train,
)

# Plain help: importing Rich for it would take longer than all the rest.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda name: name.lower().replace("_", "-"),
    },
)


class _DispensableOutput:
    """A stream that falls silent when its pipe is closed or its disk is full."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            _silence(self._stream)
        return len(text)

    def flush(self) -> None:
        """`write` has done it."""


def _silence(stream: TextIO) -> None:
    with contextlib.suppress(OSError), Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextlib.contextmanager
def _outliving_its_output() -> Iterator[None]:
    """For commands whose results are files."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and _DispensableOutput(stream) for stream in streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


@contextlib.contextmanager
def _showing_end_of_file() -> Iterator[None]:
    """Typer takes any EOFError for Ctrl-D, and would say only "Aborted!"."""
    try:
        yield
    except EOFError as error:
        raise RuntimeError(f"A file or stream ended too early ({error!r}); see above for where.") from error


for command in (
    _outliving_its_output()(train.train),
    evaluate.evaluate,
    benchmark.benchmark,
    export.export,
    play.play,
    solve.solve,
    advise.advise,
    calibrate.calibrate,
    replay.replay,
    _outliving_its_output()(sweep.sweep),
    recipe.recipe,
):
    app.command()(_showing_end_of_file()(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"trash-env {version('trash-env')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Train, evaluate, export and play agents for the card game Trash."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends it with one line and status 2."""
    # Importing torch and compiling make millions of objects that live on. Seldom looking for garbage among
    # them saves a fifth of that time, and not looking at exit saves seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Charts go to files. A notebook hands its commands a backend that their environment may lack.
    os.environ.pop("MPLBACKEND", None)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="trash-env")
    except BrokenPipeError:
        _silence(sys.stdout)
        sys.exit(1)
    except ValueError as error:
        from trash_app.console import plain
        from trash_env.errors import InputError

        if not isinstance(error, InputError):
            raise
        print(f"trash-env: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)

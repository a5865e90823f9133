"""The `trash-env` command."""

import atexit
import contextlib
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated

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


@contextlib.contextmanager
def _showing_end_of_file() -> Iterator[None]:
    """Typer takes any EOFError for Ctrl-D, and would say only "Aborted!"."""
    try:
        yield
    except EOFError as error:
        raise RuntimeError(f"A file or stream ended too early ({error!r}); see above for where.") from error


for command in (
    train.train,
    evaluate.evaluate,
    benchmark.benchmark,
    export.export,
    play.play,
    solve.solve,
    advise.advise,
    calibrate.calibrate,
    replay.replay,
    sweep.sweep,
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
        from trash_app.console import silence

        silence(sys.stdout)
        sys.exit(1)
    except ValueError as error:
        from trash_app.console import plain
        from trash_env.errors import InputError

        if not isinstance(error, InputError):
            raise
        print(f"trash-env: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)

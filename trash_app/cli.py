"""The `trash-env` command."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from trash_app.commands import advise, calibrate, evaluate, export, play, recipe, replay, solve, sweep, train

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
for command in (
    train.train,
    evaluate.evaluate,
    export.export,
    play.play,
    solve.solve,
    advise.advise,
    calibrate.calibrate,
    replay.replay,
    sweep.sweep,
    recipe.recipe,
):
    app.command()(command)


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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="trash-env")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except ValueError as error:
        from trash_app.console import plain
        from trash_env.errors import InputError

        if not isinstance(error, InputError):
            raise
        print(f"trash-env: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)

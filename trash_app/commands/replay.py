"""`trash-env replay`."""

from typing import Annotated

import typer


def replay(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A game record, as Game.save writes it.")],
    tables: Annotated[
        bool, typer.Option("--tables/--no-tables", help="Show the table after each turn.")
    ] = True,
) -> None:
    """Show a saved game move by move."""
    from trash_app.console import show_notices
    from trash_app.terminal.playthrough import playthrough
    from trash_env import Game

    show_notices()
    for line in playthrough(Game.load(file), tables=tables):
        print(line)

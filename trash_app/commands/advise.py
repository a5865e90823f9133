"""`trash-env advise`."""

import json
import sys
from typing import Annotated

import typer

from trash_app.options import JsonOption


def advise(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A position as JSON; - reads standard input.")],
    player: Annotated[
        str, typer.Option("--player", metavar="NAME|FILE", help="Who chooses the move: a bot or a policy.")
    ] = "hard",
    rules: Annotated[
        str | None,
        typer.Option(
            "--rules", metavar="NAME|FILE", help="For a position that names none; by default the player's."
        ),
    ] = None,
    legal: Annotated[
        list[int] | None,
        typer.Option(
            "--legal", metavar="ACTION", help="An action that your own game allows; may be repeated."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Give the move, its reason and the winning chance in a position.

    A position looks like this: {"rules": "locked", "layouts": ["A ? ?", "? 2 ?"], "hand": "J"}
    """
    from trash_agents import advice
    from trash_app.console import plain, show_notices
    from trash_env.support.files import read_json_stream

    show_notices()
    source = "standard input"
    found = advice.advise(
        read_json_stream(sys.stdin.buffer, source) if file == "-" else file,
        player,
        rules=rules,
        legal=legal,
        source=source,
    )
    if as_json:
        fields = vars(found) | {"rules": found.rules.model_dump(mode="json")}
        print(json.dumps(fields, default=lambda array: array.tolist()))
        return
    print(plain(f"{player} would {found.move} (action {found.action})."))
    if found.winning_chance is None:
        print(f"Turns still needed: {found.turns_left:.1f} ({found.judged_by}).")
    else:
        print(f"Winning chance: {found.winning_chance:.1%} ({found.judged_by}).")
    print(f"{found.reason}\n\nThe table as it was read:\n{found.table}")

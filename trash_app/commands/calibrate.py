"""`trash-env calibrate`."""

import json
from typing import Annotated

import typer

from trash_app.options import JsonOption, RulesOption, SetOption, rule_options, share_of


def calibrate(
    wins: Annotated[
        str, typer.Argument(metavar="PERCENT", help="The share of games that counter is to win.")
    ],
    player: Annotated[
        str, typer.Option("--player", metavar="NAME|FILE", help="Who is to overlook: a bot or a policy.")
    ] = "hard",
    rules: RulesOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find how often a player must overlook a usable discard for counter to win a wanted share."""
    import trash_agents
    from trash_agents.players.loading import resolve
    from trash_app.console import plain, show_notices

    show_notices()
    share = share_of(wins)
    found = resolve(player)
    in_force = found.rules_to_play(rules, rule_options(assignments))
    overlooks = trash_agents.calibrate(in_force, share, found)
    if as_json:
        print(json.dumps({"wins": share, "overlooks": overlooks, "rules": in_force.model_dump(mode="json")}))
    else:
        habit = f"{player} overlooks {overlooks:.1%} of usable discards"
        print(plain(f"Under {in_force}, counter wins {share:.1%} if {habit}."))

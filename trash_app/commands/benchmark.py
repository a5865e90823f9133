"""`trash-env benchmark`."""

import json
from typing import Annotated

import typer

from trash_app.options import JsonOption


def benchmark(
    player: Annotated[
        str, typer.Argument(help="A bot, a policy file, a run folder, a MaskablePPO zip or module:factory.")
    ],
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            metavar="NAME",
            help="classic, school, family or locked; may be repeated. By default the player's own, or all.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a player on fixed tasks, in points given away by the solver's values."""
    from trash_app.console import progress_bar, show_notices

    show_notices()
    import trash_agents
    from trash_agents.evaluation.benchmark import MATCHES, OPPONENT
    from trash_app.report.summary import Grid
    from trash_app.report.text import say, show_grid

    named = [name for each in tasks for name in each.split(",")] if tasks else None
    with progress_bar("Playing") as progress:
        found = trash_agents.benchmark(player, named, progress=progress)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    say(f"{found.player} on benchmark {found.version}: {MATCHES:,} matches a task, against {OPPONENT}.")
    rows = [
        [task, f"{score.points:.4f}", "{:.4f} to {:.4f}".format(*score.ci95)]
        for task, score in found.scores.items()
    ]
    show_grid(Grid(["rules", "points given away", "95% interval"], rows, 1))
    say("A point is 1% of a win. The solver bot scores 0; a score is not the gap in win rate.")

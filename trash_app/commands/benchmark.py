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
            help="classic, school, family, locked, wilds or house; may be repeated. "
            "By default the player's own, or all.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a player on fixed tasks, in points given away by the solver's values."""
    from trash_app.console import progress_bar, show_notices

    show_notices()
    import trash_agents
    from trash_agents.evaluation.benchmark import OPPONENT
    from trash_app.report.summary import Grid
    from trash_app.report.text import say, show_grid

    named = [name for each in tasks for name in each.split(",")] if tasks else None
    with progress_bar("Playing") as progress:
        found = trash_agents.benchmark(player, named, progress=progress)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    say(f"{found.player} on benchmark {found.version}, against {OPPONENT}.")
    rows = []
    for task, score in found.scores.items():
        removed = found.removed[task]
        share = "{:.1%} ({:.1%} to {:.1%})".format(removed.share, *removed.ci95) if removed else "it has none"
        rows.append([task, "{:.4f} ({:.4f} to {:.4f})".format(score.points, *score.ci95), share])
    show_grid(Grid(["task", "points given away", f"share of {OPPONENT}'s removed"], rows, 1))
    say(
        "With 95% intervals. A point is 1% of a win. The solver bot scores 0; a score is not the gap in win "
        "rate."
    )

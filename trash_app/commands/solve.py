"""`trash-env solve`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from trash_app.options import JsonOption, RulesOption, SetOption, chosen_rules

if TYPE_CHECKING:
    from trash_agents.solver.solution import PositionSolution, Solution

_ROUNDING = 1e-15
_PLAYS = {
    "steady": "Both take every usable discard and place wilds as well as possible.",
    "reply": "A replies perfectly to B, who takes every usable discard and places wilds as well as possible.",
    "perfect": "Both play perfectly.",
}
_A_PLAYS = {
    "steady": "takes every usable discard and places wilds as well as possible",
    "reply": "plays perfectly",
}


def solve(
    rules: RulesOption = None,
    assignments: SetOption = None,
    sizes: Annotated[
        tuple[str, str] | None,
        typer.Option(
            "--sizes", metavar="A B", help="The slots of the player who moves first, and of the other."
        ),
    ] = None,
    play: Annotated[
        str,
        typer.Option(
            "--play",
            metavar="steady|reply|perfect",
            help="steady: both take every usable discard. reply: the first player replies perfectly to that. "
            "perfect: both play perfectly.",
        ),
    ] = "steady",
    against: Annotated[
        str | None, typer.Option("--against", metavar="BOT", help="The other player is this heuristic bot.")
    ] = None,
    position: Annotated[
        str | None,
        typer.Option(
            "--position", metavar="FILE", help="Value each action in a position, as advise takes it."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compute the exact chances of two players."""
    from trash_app.console import progress_bar, show_notices

    show_notices()
    from trash_agents import solver
    from trash_env import InputError

    if position is not None and (rules or assignments or sizes):
        raise InputError("A position holds its own rules and layouts: leave out --rules, --set and --sizes.")
    found: Solution | PositionSolution
    with progress_bar("Solving") as progress:
        if position is None:
            table = chosen_rules(rules, assignments)
            found = solver.solve(table, play, sizes=sizes, against=against, progress=progress)  # type: ignore[arg-type]
        else:
            found = solver.solve_position(position, play, against=against, progress=progress)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    print(f"Rules: {found.rules}")
    print(f"B is {found.against}, and A {_A_PLAYS[found.play]}." if found.against else _PLAYS[found.play])
    print(
        "", *(_deal_lines(found) if isinstance(found, solver.Solution) else _position_lines(found)), sep="\n"
    )
    bound = max(found.empty_stock_bound, _ROUNDING)
    print(f"\nCounting an empty stock as a win or as a loss moves no chance by more than {bound:.1e}.")


def _deal_lines(found: "Solution") -> list[str]:
    sizes = range(1, found.rules.layout + 1)
    lines = [
        f"Slots: A has {found.sizes[0]} and moves first, B has {found.sizes[1]}.",
        f"  A wins the round                      {found.round:.9f}",
        f"  A wins the match                      {found.match:.9f}",
        f"  ... if B moves first                  {found.match_moving_second:.9f}",
        f"  ... if they take turns to move first  {found.match_alternating:.9f}",
        "",
        "A moves first and wins the match, in percent, by the slots of each:",
        "  A\\B" + "".join(f"{size:>7}" for size in sizes),
    ]
    rows = zip(sizes, 100 * found.match_table, strict=True)
    return lines + [f"{size:>5}" + "".join(f"{chance:>7.2f}" for chance in row) for size, row in rows]


def _position_lines(found: "PositionSolution") -> list[str]:
    from trash_agents.solver.values import TIE
    from trash_env.core.actions import ACTION_NAMES

    lines = ["A is to move.", "  action   wins the round  wins the match"]
    for action, round_, match in found.actions:
        note = "  best" if match >= found.best.match - TIE else ""
        lines.append(f"  {ACTION_NAMES[action]:<7}  {round_:>14.9f}  {match:>14.9f}{note}")
    return lines

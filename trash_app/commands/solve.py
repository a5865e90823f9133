"""`trash-env solve`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from trash_app.options import JsonOption, RulesOption, SetOption, chosen_rules

if TYPE_CHECKING:
    from trash_agents.solver import PositionSolution, Solution

_ROUNDING = 1e-15
_PLAYS = {
    "steady": "Both take every usable discard and place wilds as well as possible.",
    "reply": "A replies perfectly to B, who takes every usable discard and places wilds as well as possible.",
    "perfect": "Both play perfectly.",
}
_ALONE = {
    "steady": "A lone player takes every usable discard and places wilds as well as possible.",
    "reply": "A lone player plays perfectly.",
    "perfect": "A lone player plays perfectly.",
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
    """Compute the chances of two players, or the turns that a lone player needs."""
    from trash_app.console import progress_bar, show_notices

    show_notices()
    from trash_agents import solver
    from trash_env import InputError

    if position is not None and (rules or assignments or sizes):
        raise InputError("A position holds its own rules and layouts: leave out --rules, --set and --sizes.")
    found: Solution | PositionSolution
    with progress_bar("Solving") as progress:
        if position is None:
            chosen = chosen_rules(rules, assignments)
            if sizes and chosen.players == 1:
                raise InputError(
                    "--sizes is for two players. Without it, every size is listed for a lone one."
                )
            found = solver.solve(chosen, play, sizes=sizes, against=against, progress=progress)  # type: ignore[arg-type]
        else:
            found = solver.solve(position=position, play=play, against=against, progress=progress)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    print(f"Rules: {found.rules}")
    alone = found.rules.players == 1
    if found.against:
        print(f"B is {found.against}, and A {_A_PLAYS[found.play]}.")
    else:
        print((_ALONE if alone else _PLAYS)[found.play])
    if found.rules.can_tie:
        print("A tie counts as half a win.")
    if isinstance(found, solver.Solution):
        print("", *(_lone_lines(found) if alone else _deal_lines(found)), sep="\n")
    else:
        print("", *_position_lines(found), sep="\n")
    bound = max(found.empty_stock_bound, _ROUNDING)
    if isinstance(found, solver.PositionSolution) and not found.exact:
        print(f"\nThe stock may run out, so these are {solver.ESTIMATES}.")
    elif alone:
        print(f"\nWhatever follows an empty stock moves no figure by more than {bound:.1e} turns.")
    else:
        print(f"\nCounting an empty stock as a win or as a loss moves no chance by more than {bound:.1e}.")


def _lone_lines(found: "Solution") -> list[str]:
    rows = enumerate(zip(found.round_table, found.match_table, strict=True), 1)
    return [
        "The turns that it expects to need, by its slots:",
        "  slots   for the round   for the match",
        *(f"{size:>7}{round_:>16.9f}{match:>16.9f}" for size, (round_, match) in rows),
    ]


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
    from trash_env.core.actions import ACTION_NAMES
    from trash_env.core.values import TIE

    lines = ["A is to move.", "  action   wins the round  wins the match"]
    if found.rules.players == 1:
        lines = ["The turns that it expects still to finish:", "  action    for the round   for the match"]
    places = 9 if found.exact else 3
    for action, round_, match in found.actions:
        note = "  best" if abs(match - found.best.match) <= TIE else ""
        lines.append(f"  {ACTION_NAMES[action]:<7}  {round_:>14.{places}f}  {match:>14.{places}f}{note}")
    return lines

"""The marks of a saved game in the terminal."""

import textwrap

from trash_agents.evaluation.records import RecordMarks
from trash_app.console import plain
from trash_app.report.summary import Grid
from trash_app.report.text import say, show_grid
from trash_env.core.moves import MOVE_NAMES


def show_record(path: str, marks: RecordMarks) -> None:
    lone = marks.rules.players == 1
    scale, unit = (1, "turns") if lone else (100, "points")
    say(f"{path}: {marks.rules}, {marks.moves:,} moves{'' if marks.over else ' so far'}")

    def outlook(value: float) -> str:
        return f"{0.0 - value:.2f}" if lone else f"{value:.2%}"

    rows = [
        [
            plain(seat.name),
            outlook(seat.start),
            f"{scale * seat.luck:+.2f}",
            f"{scale * seat.given_away:.3f}",
            str(seat.mistakes),
            outlook(seat.end),
        ]
        for seat in marks.seats
    ]
    header = [
        "player",
        "at the start",
        "luck",
        "given away",
        "mistakes",
        "result" if marks.over else "at the end",
    ]
    show_grid(Grid(header, rows, 1))
    meaning = "turns saved and lost" if lone else "points of winning chance"
    say(f"Luck and what was given away are in {meaning}, by {marks.values}.")
    if not marks.exact:
        say("These are estimates, so a small cost may be their error and not the player's.")
    for seat in marks.seats:
        for move in seat.costliest:
            played, best = MOVE_NAMES[move.played], MOVE_NAMES[move.best]
            print()
            cost = f"{scale * move.cost:.3g} {unit}"
            say(f'{seat.name}, move {move.index + 1}: "{played}" instead of "{best}" cost {cost}.')
            print(textwrap.indent("\n".join(map(plain, move.table.split("\n"))), "  "))

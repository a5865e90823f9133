"""Evaluations and the marks of a saved game, in the terminal."""

import sys
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from trash_agents import Evaluation, RecordMarks
from trash_app.console import console, plain
from trash_app.report.summary import MARKS_TITLE, Grid, Summary, mistake_in_words
from trash_env.core.moves import MOVE_NAMES


def show_scores(found: Sequence[Evaluation]) -> None:
    """Print the scores of evaluations that share their rules and deals."""
    summary = Summary(found)
    say(summary.heading)
    show_grid(summary.scores())
    for note in summary.notes():
        say(note)


def show(found: Sequence[Evaluation]) -> None:
    """`show_scores`, then the marks, and last the verdicts."""
    show_scores(found)
    summary = Summary(found)
    if marks := summary.marks():
        print()
        say(f"{MARKS_TITLE}:")
        show_grid(marks)
    for name, mistakes in summary.mistakes().items():
        say(f"The costliest move of {name}: {mistake_in_words(mistakes[0])}")
        print(textwrap.indent(mistakes[0].table, "  "), end="\n\n")
    if standings := summary.standings():
        show_grid(standings)
    elif not marks and summary.notes():
        print()
    for verdict in summary.verdicts():
        say(verdict)


def show_record(path: str, marks: RecordMarks) -> None:
    lone = marks.rules.players == 1
    scale, unit = (1, "turns") if lone else (100, "points")
    say(f"{path}: {marks.rules}, {marks.moves:,} moves{'' if marks.over else ' so far'}")

    def written(value: float) -> str:
        return f"{0.0 - value:.2f}" if lone else f"{value:.2%}"

    rows = [
        [
            plain(seat.name),
            written(seat.start),
            f"{scale * seat.luck:+.2f}",
            f"{scale * seat.given_away:.3f}",
            str(seat.mistakes),
            written(seat.end),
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
        say("Where they are estimates, a small regret may be their error and not the player's.")
    for seat in marks.seats:
        for move in seat.costliest:
            played, best = MOVE_NAMES[move.played], MOVE_NAMES[move.best]
            print()
            cost = f"{scale * move.cost:.3g} {unit}"
            say(f'{seat.name}, move {move.index + 1}: "{played}" instead of "{best}" cost {cost}.')
            print(textwrap.indent("\n".join(map(plain, move.table.split("\n"))), "  "))


def say(sentence: str, *, stderr: bool = False) -> None:
    """Print a sentence in characters that the console has, wrapped on a terminal."""
    stream, screen = sys.stderr if stderr else sys.stdout, console(stderr=stderr)
    has_sign = "±".encode(stream.encoding or "utf-8", "ignore")
    text = plain(sentence if has_sign else sentence.replace("±", "+/-"))
    if screen.is_terminal:
        text = textwrap.fill(text, screen.width, break_long_words=False, break_on_hyphens=False)
    print(text, file=stream)


def show_grid(grid: Grid) -> None:
    """As a table, or as a list where the terminal is too narrow for one."""
    rows = [grid.header, *grid.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    screen = console()
    print()
    if screen.is_terminal and sum(widths) + 2 * len(widths) > screen.width:
        for row in grid.rows:
            print(" against ".join(row[: grid.names]))
            for title, cell in zip(grid.header[grid.names :], row[grid.names :], strict=True):
                print(f"  {title}: {cell}")
    else:
        for row in rows:
            gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, row, strict=True)]
            cells = [row[at] + gap if at < grid.names else gap + row[at] for at, gap in enumerate(gaps)]
            print("  " + "  ".join(cells))
    print()

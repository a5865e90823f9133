"""Marking a saved game: what each seat gave away, its luck, and its costliest moves."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from trash_agents.evaluation.review import MoveReview, review_game
from trash_agents.solver import ExactValues
from trash_agents.values import Values, value_function
from trash_env.core.moves import MOVE_NAMES
from trash_env.game import Game
from trash_env.render.text import table_text
from trash_env.rules import Rules
from trash_env.support.files import PathLike
from trash_env.support.versions import JSON_OUTPUT

KEPT_A_SEAT = 3


@dataclass(frozen=True)
class CostlyMove:
    index: int
    """In the record's moves, so that `Game.load(record, moves=index)` stands before it."""
    round: int
    cost: float
    played: int
    best: int
    table: str
    """As text, before the move."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"played": MOVE_NAMES[self.played], "best": MOVE_NAMES[self.best]}


@dataclass(frozen=True)
class SeatMarks:
    """Each figure is a share of the win, or for a lone player minus a number of turns; a cost is positive."""

    name: str
    start: float
    """The seat's chance before the record's first move."""
    end: float
    """After its last move: the result, if the game is over."""
    luck: float
    """What all the cards seen gave this seat, beyond the average card."""
    given_away: float
    """The total cost of its own moves, against the best ones."""
    mistakes: int
    costliest: tuple[CostlyMove, ...]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"costliest": [move.to_json() for move in self.costliest]}


@dataclass(frozen=True)
class RecordMarks:
    rules: Rules
    moves: int
    over: bool
    values: str
    """Which values judged it."""
    exact: bool
    """If False, they are estimates, and a small cost may be their error and not the player's."""
    seats: tuple[SeatMarks, ...]

    def to_json(self) -> dict[str, Any]:
        nested = {
            "rules": self.rules.model_dump(mode="json"),
            "seats": [seat.to_json() for seat in self.seats],
        }
        return {"version": JSON_OUTPUT.version} | vars(self) | nested


def is_record(named: object) -> bool:
    """Whether what was given as a player is a game. No policy is a JSON file."""
    if isinstance(named, str | os.PathLike):
        return os.fspath(named).lower().endswith(".json") and not os.path.isdir(named)  # noqa: PTH112
    return isinstance(named, Game)


def mark_record(record: Game | PathLike | Mapping[str, Any], *, values: Values | None = None) -> RecordMarks:
    """Mark every move of one game, which may be unfinished and may have begun midway.

    Args:
        record: A `Game`, a record's file, or a record as data.
        values: An oracle, a name or a path; by default exact where the game is solved, and else `hard`'s.
    """
    game = record if isinstance(record, Game) else Game.load(record)
    judge = value_function(game.rules, values)
    review = review_game(game, judge)
    end = review.moves[-1].chances if review.moves else review.start
    seats = []
    for seat, name in enumerate(game.names):
        mistakes = [
            (index, move) for index, move in enumerate(review.moves) if move.seat == seat and move.cost
        ]
        worst = sorted(mistakes, key=lambda each: -each[1].cost)[:KEPT_A_SEAT]
        costliest = tuple(_costly_move(game, *each) for each in worst)
        figures = review.start[seat], end[seat], review.luck[seat], 0.0 - review.play[seat]
        seats.append(SeatMarks(name, *figures, len(mistakes), costliest))
    exact = isinstance(judge, ExactValues)
    return RecordMarks(game.rules, len(game.moves), game.over, review.values, exact, tuple(seats))


def _costly_move(game: Game, index: int, move: MoveReview) -> CostlyMove:
    table = table_text(Game.load(game.record(), moves=index).view(), game.names)
    return CostlyMove(index, move.round, move.cost, move.move, move.best, table)

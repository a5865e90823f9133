"""Reviewing one game: luck against play move by move, and the marks of a saved game.

A chance is that of winning the game. For a lone player it is minus the turns of the whole game.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trash_agents.solver import ESTIMATES
from trash_agents.values import Values, value_function
from trash_env.core.games import movers, phases, round_numbers
from trash_env.core.moves import MOVE_NAMES
from trash_env.core.state import is_chance, is_decision
from trash_env.core.tree import before_card
from trash_env.core.values import (
    SolvedValues,
    ValueFunction,
    action_values_of,
    are_exact,
    best_actions,
    card_luck,
    regret,
    state_values,
)
from trash_env.game import Game, state_history, states_of
from trash_env.indexes import REVEAL
from trash_env.render.text import table_text
from trash_env.rules import Rules
from trash_env.support.files import PathLike
from trash_env.support.versions import JSON_OUTPUT

KEPT_A_SEAT = 3


@dataclass(frozen=True)
class MoveReview:
    seat: int
    move: int
    round: int
    """From 1."""
    chances: tuple[float, ...]
    """Each seat's, after the move."""
    luck: tuple[float, ...]
    """What the card seen in this move gave each seat, beyond the average card."""
    regret: float
    """Zero for a forced move."""
    best: int
    """The move itself, unless another was better."""


@dataclass(frozen=True)
class Review:
    values: str
    exact: bool
    """Whether all its figures are."""
    start: tuple[float, ...]
    """Each seat's chance before the first move."""
    moves: tuple[MoveReview, ...]
    luck: tuple[float, ...]
    """Each seat's total, from everybody's cards."""
    play: tuple[float, ...]
    """Minus the total regret of each seat's own moves."""
    play_of_others: tuple[float, ...]
    """What the other seats' moves gave each seat, against their best ones.

    Start, luck and both kinds of play add up to the result, if the values are exact for the best moves.
    """


def chances_now(game: Game, values: ValueFunction) -> list[float]:
    """Each seat's chance, in any phase. No hidden card affects it."""
    chances: list[float] = state_values(states_of(game), values, game.rules.players)[0].tolist()
    return chances


def review_game(game: Game, values: ValueFunction) -> Review:
    """Every move so far of a finished or running game."""
    players, moves = game.rules.players, np.array(game.moves, np.int64)
    history = state_history(game)
    chances = state_values(history, values, players)
    before = history[:-1]
    seats = movers(before)
    regrets, best, luck = np.zeros(len(moves)), moves.copy(), np.zeros((len(moves), players))

    decided = np.flatnonzero(is_decision(phases(before)))
    action_values = action_values_of(before[decided], values, players)
    regrets[decided] = regret(action_values, moves[decided])
    best[decided] = np.where(regrets[decided], best_actions(action_values), moves[decided])
    erred = np.flatnonzero(regrets)
    gifts = regrets[erred, None]
    if players > 2 and len(erred):
        played, better = (before_card(before[erred], each[erred]) for each in (moves, best))
        gifts = state_values(played, values, players) - state_values(better, values, players)
    gifts = gifts * (seats[erred, None] != np.arange(players))

    midway = before_card(before, moves)
    # A move that leads to a reveal leaves its first card to the next move.
    saw_a_card = is_chance(phases(midway)) & ((phases(midway) != REVEAL) | (phases(before) == REVEAL))
    luck[saw_a_card] = card_luck(midway[saw_a_card], values, players)

    columns = (seats, moves, round_numbers(before), chances[1:], luck, regrets, best)
    exact = bool(are_exact(history, values, players).all())
    partly = isinstance(values, SolvedValues) and not exact
    description = getattr(values, "description", "the values given")
    return Review(
        values=f"{description}, and {ESTIMATES} where the stock may run out" if partly else description,
        exact=exact,
        start=tuple(chances[0].tolist()),
        moves=tuple(
            MoveReview(seat, move, round_, tuple(now), tuple(gain), lost, better)
            for seat, move, round_, now, gain, lost, better in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ),
        luck=tuple(luck.sum(axis=0).tolist()),
        play=tuple((0.0 - np.bincount(seats, regrets, players)).tolist()),
        play_of_others=tuple(gifts.sum(axis=0).tolist()),
    )


@dataclass(frozen=True)
class CostlyMove:
    """A move with regret, which `cost` gives."""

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
    """Each figure is a share of the win, or for a lone player minus a number of turns; regret is positive."""

    name: str
    start: float
    """The seat's chance before the record's first move."""
    end: float
    """After its last move: the result, if the game is over."""
    luck: float
    """What all the cards seen gave this seat, beyond the average card."""
    given_away: float
    """The total regret of its own moves."""
    mistakes: int
    costliest: tuple[CostlyMove, ...]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"costliest": [move.to_json() for move in self.costliest]}


@dataclass(frozen=True)
class RecordMarks:
    """What `mark_record` found."""

    rules: Rules
    moves: int
    over: bool
    values: str
    """Which values marked it."""
    exact: bool
    """If False, some are estimates, and a small regret may be their error and not the player's."""
    seats: tuple[SeatMarks, ...]
    """Each one's `name`, `start`, `end`, `luck`, `given_away`, `mistakes` and `costliest` moves."""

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
        values: An oracle, a name or a path; by default those of `oracle`.
    """
    game = record if isinstance(record, Game) else Game.load(record)
    review = review_game(game, value_function(game.rules, values))
    end = review.moves[-1].chances if review.moves else review.start
    seats = []
    for seat, name in enumerate(game.names):
        mistakes = [
            (index, move) for index, move in enumerate(review.moves) if move.seat == seat and move.regret
        ]
        worst = sorted(mistakes, key=lambda each: -each[1].regret)[:KEPT_A_SEAT]
        costliest = tuple(_costly_move(game, *each) for each in worst)
        figures = review.start[seat], end[seat], review.luck[seat], 0.0 - review.play[seat]
        seats.append(SeatMarks(name, *figures, len(mistakes), costliest))
    return RecordMarks(game.rules, len(game.moves), game.over, review.values, review.exact, tuple(seats))


def _costly_move(game: Game, index: int, move: MoveReview) -> CostlyMove:
    table = table_text(Game.load(game.record(), moves=index).view(), game.names)
    return CostlyMove(index, move.round, move.regret, move.move, move.best, table)

"""What the agents may ask of an array of states. They never index or write its fields."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trash_env.core import engine
from trash_env.core.state import States
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints
from trash_env.support.jit import kernel


def phases(states: States) -> Int8s:
    return states["phase"].copy()


def movers(states: States) -> Ints:
    """The seat to move in each game."""
    return states["seat"].astype(np.int64)


def turns_played(states: States) -> Ints:
    return states["turns"].astype(np.int64)


def round_numbers(states: States) -> Ints:
    """From 1."""
    return states["round"].astype(np.int64) + 1


def truncated(states: States) -> Bools:
    return states["truncated"] != 0


def to_fields(states: States) -> dict[str, NDArray[Any]]:
    """A copy of every field, so that a checkpoint does not depend on how the engine lays them out."""
    return {name: np.array(states[name]) for name in states.dtype.names or ()}


def restore_fields(states: States, fields: Mapping[str, NDArray[Any]]) -> None:
    for name in states.dtype.names or ():
        states[name] = fields[name]


@kernel
def have_results(states: States) -> Bools:
    """Where the result is known, and so `final_scores`."""
    known = np.empty(len(states), np.bool_)
    for index in range(len(states)):
        known[index] = engine.has_result(states[index])
    return known


@kernel
def final_scores(states: States) -> Doubles:
    """Games by seats, once the result is known: the share of the win, or minus a lone player's turns."""
    scores = np.empty((len(states), states[0].players))
    for index in range(len(states)):
        game = states[index]
        for seat in range(game.players):
            scores[index, seat] = -game.turns if game.players == 1 else engine.share(game, seat)
    return scores


@kernel
def seat_score(states: States, seat: int) -> float:
    """All the reward that this seat has had in the first of `states`."""
    return engine.score(states[0], seat)


@kernel
def next_starters(states: States) -> Ints:
    """Who starts the next round under the rules of `states`, by this round's winner and first player."""
    game = states[0]
    starters = np.empty((game.players, game.players), np.int64)
    for winner in range(game.players):
        for first in range(game.players):
            starters[winner, first] = engine.next_to_start(game, winner, first)
    return starters

"""Telling luck from play. A card's luck is how much better it was than the average card, by some values.

It averages to zero whatever the values are, so taking it off a result biases nothing.
"""

import numpy as np

from trash_agents.policy import ValueFunction
from trash_env.core.branches import Branches, branches
from trash_env.core.seats import rotate_seats
from trash_env.core.state import States
from trash_env.errors import InputError
from trash_env.support.arrays import Doubles, Int8s, Ints


def outlooks(observations: Int8s, seats: Int8s, turns: Ints, values: ValueFunction, players: int) -> Doubles:
    """Rows by seats, from seat 0: the chance of winning, or minus a lone player's turns in the whole game."""
    if not len(observations):
        return np.empty((0, players))
    judged = np.asarray(values.values(observations), np.float64)
    if judged.shape != (len(observations), players) or not np.isfinite(judged).all():
        raise InputError(f"The values must be finite numbers of shape {(len(observations), players)}.")
    if players == 1:
        return judged - turns[:, None]
    return rotate_seats(judged, -seats)


def branch_outlooks(ahead: Branches, values: ValueFunction, players: int) -> Doubles:
    """`outlooks` for each row of `ahead`, with the real result where the game is over."""
    found = -ahead.turns[:, None].astype(np.float64) if players == 1 else ahead.shares.copy()
    going = np.flatnonzero(~ahead.over) if ahead.over.any() else slice(None)
    found[going] = outlooks(
        ahead.observations[going], ahead.seats[going], ahead.turns[going], values, players
    )
    return found


def card_luck(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games by seats: the luck of the card that is about to be seen."""
    ahead = branches(states, players)
    # A rank that cannot come has no row; it reads the last one, with a chance of zero.
    after = branch_outlooks(ahead, values, players).take(ahead.rows, axis=0)
    average: Doubles = np.einsum("gr,grs->gs", ahead.chances, after)
    return after[np.arange(len(states)), ahead.coming] - average

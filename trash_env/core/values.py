"""Judging games by a value function: states, actions, and the luck of a card.

A card's luck is how much better it was than the average card. It averages to zero whatever the values are,
so it is a control variate: taking it off a result biases nothing.
"""

from typing import Protocol

import numpy as np

from trash_env.core.branches import NO_BRANCH, Branches, at_stops, branches
from trash_env.core.games import final_scores, have_results, movers, turns_played
from trash_env.core.observation import observe_movers
from trash_env.core.seats import rotate_seats
from trash_env.core.state import States
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.support.arrays import Doubles, Int8s, Ints


class ValueFunction(Protocol):
    """Judges the stops of `trash_env.core.branches`: decisions, and the moments before a card is seen."""

    @property
    def description(self) -> str:
        """Which values these are, in a few words."""

    def values(self, observations: Int8s) -> Doubles:
        """Rows by seats, counted from the observer, who is to move: each seat's chance of winning the game.

        For a lone player, minus the number of turns still to be finished.
        """


def outlooks(
    observations: Int8s, seats: Int8s | Ints, turns: Ints, values: ValueFunction, players: int
) -> Doubles:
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
    """`outlooks` for each row of `ahead`, with the real result where it is known."""
    found = -ahead.turns[:, None].astype(np.float64) if players == 1 else ahead.shares.copy()
    going = np.flatnonzero(~ahead.has_result) if ahead.has_result.any() else slice(None)
    found[going] = outlooks(
        ahead.observations[going], ahead.seats[going], ahead.turns[going], values, players
    )
    return found


def state_values(states: States, values: ValueFunction, players: int) -> Doubles:
    """`outlooks` for games in any phase, with the real result where it is known."""
    return stop_values(at_stops(states), values, players)


def stop_values(stops: States, values: ValueFunction, players: int) -> Doubles:
    """`state_values` for games that are at a stop, or over."""
    found, going = final_scores(stops), ~have_results(stops)
    observations = observe_movers(stops, players)[0][going]
    found[going] = outlooks(observations, movers(stops)[going], turns_played(stops)[going], values, players)
    return found


def action_values_of(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games by actions, at decisions: the mover's outlook after each action, and NaN where it is illegal."""
    ahead = branches(states, players)
    rows = ahead.rows[:, :N_ACTIONS]
    return np.where(
        rows == NO_BRANCH, np.nan, branch_outlooks(ahead, values, players)[rows, movers(states)[:, None]]
    )


def card_luck(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games by seats: the luck of the card that is about to be seen."""
    ahead = branches(states, players)
    after = branch_outlooks(ahead, values, players)
    return after[ahead.rows[np.arange(len(states)), ahead.coming]] - average_over_cards(ahead, after)


def average_over_cards(ahead: Branches, after: Doubles) -> Doubles:
    """Games by seats, from the `branch_outlooks` of games that are about to see a card."""
    # A rank that cannot come has no row; it reads the last one, with a chance of zero.
    average: Doubles = np.einsum("gr,grs->gs", ahead.chances, after.take(ahead.rows, axis=0))
    return average

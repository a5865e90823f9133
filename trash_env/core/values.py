"""Evaluating games by a value function: values, action values, regret, and the luck of a card.

A card's luck is how much better it was than the average card. It averages to zero whatever the values are,
so it is a control variate: taking it off a result biases nothing.
"""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from trash_env.core.games import have_results, movers, turns_played
from trash_env.core.observation import observe_movers
from trash_env.core.seats import rotate_seats
from trash_env.core.state import States
from trash_env.core.tree import NO_CHILD, Children, Nodes, at_nodes, children, nodes_of
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS, TAKE
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints

TIE = 1e-12
"""Values that are closer than this differ by rounding alone."""


class ValueFunction(Protocol):
    """Evaluates the nodes of `trash_env.core.tree`: decisions, and the moments before a card is seen."""

    @property
    def description(self) -> str:
        """Which values these are, in a few words."""

    def values(self, observations: Int8s) -> Doubles:
        """Rows by seats, counted from the observer, who is to move: each seat's chance of winning the game.

        For a lone player, minus the number of turns still to be finished.
        """


class SolvedValues(ABC):
    """A value function that is exact in most rows. It estimates the others, and that takes far longer."""

    @abstractmethod
    def is_exact(self, observations: Int8s) -> Bools:
        """Where the value and every action value is exact."""

    @abstractmethod
    def action_values(self, observations: Int8s) -> Doubles:
        """Rows of decisions by actions: the mover's value after each one, and NaN where it is illegal."""

    @abstractmethod
    def control_variate(self) -> ValueFunction:
        """Quick values that are only fit for taking luck off a result.

        While the stock lasts, each is exactly the mean of those after the next card or the only action.
        """


def control_variate(values: ValueFunction) -> ValueFunction:
    return values.control_variate() if isinstance(values, SolvedValues) else values


def regret(action_values: Doubles, actions: Ints) -> Doubles:
    """For each row, the best action's value less the chosen one's. NaN where that is illegal."""
    lost = np.fmax.reduce(action_values, axis=1) - action_values[np.arange(len(actions)), actions]
    return np.where(lost <= TIE, 0.0, lost)


def best_actions(action_values: Doubles) -> Ints:
    """For each row, an action without regret: the one that a player would expect, if there are several."""
    level = np.fmax.reduce(action_values, axis=1, keepdims=True) - action_values <= TIE
    return np.where(level[:, TAKE], TAKE, level.argmax(axis=1))


def state_values(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games in any phase by seats: the chance of winning, or minus a lone player's turns in the whole game.

    Where the result is known, it is the value.
    """
    return node_values(nodes_of(at_nodes(states), players), values)


def node_values(nodes: Nodes, values: ValueFunction) -> Doubles:
    """`state_values` for each row of `nodes`."""
    players = nodes.shares.shape[1]
    found = -nodes.turns[:, None].astype(np.float64) if players == 1 else nodes.shares.copy()
    going = np.flatnonzero(~nodes.has_result) if nodes.has_result.any() else slice(None)
    if len(observations := nodes.observations[going]):
        given = np.asarray(values.values(observations), np.float64)
        if given.shape != (len(observations), players) or not np.isfinite(given).all():
            raise InputError(f"The values must be finite numbers of shape {(len(observations), players)}.")
        found[going] = found[going] + given if players == 1 else rotate_seats(given, -nodes.seats[going])
    return found


def action_values_of(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games by actions, at decisions: the mover's value after each action, and NaN where it is illegal."""
    if isinstance(values, SolvedValues):
        # Estimates that are made together can be compared. Those of each child on its own differ by noise.
        found = values.action_values(observe_movers(states, players)[0])
        return found - turns_played(states)[:, None] if players == 1 else found
    ahead = children(states, players)
    rows, after = ahead.rows[:, :N_ACTIONS], node_values(ahead.nodes, values)
    return np.where(rows == NO_CHILD, np.nan, after[rows, movers(states)[:, None]])


def are_exact(states: States, values: ValueFunction, players: int) -> Bools:
    """Which games, in any phase, have exact values and action values."""
    if not isinstance(values, SolvedValues):
        return np.zeros(len(states), np.bool_)
    nodes = at_nodes(states)
    return have_results(nodes) | values.is_exact(observe_movers(nodes, players)[0])


def card_luck(states: States, values: ValueFunction, players: int) -> Doubles:
    """Games by seats: the luck of the card that is about to be seen."""
    ahead = children(states, players)
    after = node_values(ahead.nodes, values)
    return after[ahead.rows[np.arange(len(states)), ahead.coming]] - average_over_cards(ahead, after)


def average_over_cards(ahead: Children, after: Doubles) -> Doubles:
    """Games by seats, from the values of the children of games that are about to see a card."""
    # A rank that cannot come has no row; it reads the last one, with a chance of zero.
    average: Doubles = np.einsum("gr,grs->gs", ahead.chances, after.take(ahead.rows, axis=0))
    return average

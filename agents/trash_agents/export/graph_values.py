"""`network/values.py` as a graph, for the player to move: from the round's outlook to the whole game's.

Every export checks one against the other.
"""

from itertools import product

import numpy as np

from trash_agents.export.deal_chances import chance_at_deal, values_at_deal
from trash_agents.export.graph import Node
from trash_agents.network.models import ROUND_TURNS
from trash_env.core.games import next_starters
from trash_env.core.state import new_states
from trash_env.core.values import ValueFunction
from trash_env.indexes import AT_FIRST, AT_SEATS, SEAT_WIDTH, SIZE
from trash_env.rules import Rules
from trash_env.support.arrays import Ints

_NEGLIGIBLE = 1e-5


def graph_turns_left(observations: Node, outlooks: Node, rules: Rules, values: ValueFunction) -> Node:
    """The turns that a lone player can expect to need."""
    later_rounds = np.zeros(rules.layout)
    if rules.shrink and rules.last_layout < rules.layout:
        next_sizes = np.arange(rules.last_layout, rules.layout)[:, None]
        later_rounds[rules.last_layout :] = -values_at_deal(rules, values, next_sizes)[:, 0]
    size = _sizes(observations, rules)[:, 0]
    return observations.graph.lookup(later_rounds, size - 1) - outlooks[:, 0, 0] * ROUND_TURNS


def graph_winning_chance(observations: Node, outlooks: Node, rules: Rules, values: ValueFunction) -> Node:
    """The observer's chance: the mean, over the ways in which the round can end, of the chance after each."""
    winners, finishers = _endings(rules)
    seats = np.arange(rules.players)
    chances = outlooks[:, :, 0]
    if rules.can_tie:
        won, first = winners[:, None] == seats, chances[:, None]
        also = (outlooks[:, None, :, 1] / (1 - first).at_least(_NEGLIGIBLE)).at_most(1)
        chances = (first * won + also * (finishers - won) + (1 - also) * (1 - finishers)).prod(2)
    if not rules.shrink:
        return (chances * (finishers[:, 0] / finishers.sum(1))).sum(1)

    sizes = _sizes(observations, rules)
    on_last_layout = 1 - (sizes - rules.last_layout).at_least(0).at_most(1)
    order = (seats - winners[:, None]) % rules.players
    ahead_of_observer = finishers * (order < order[:, :1])
    wins = on_last_layout[:, :1] * finishers[:, 0] * (1 - (on_last_layout @ ahead_of_observer.T).at_most(1))
    goes_on = 1 - (on_last_layout @ finishers.T).at_most(1)
    starters = next_starters(new_states(1, rules))[winners]
    starter = observations[:, AT_FIRST : AT_FIRST + 1].equals(seats) @ starters.T
    next_sizes = (sizes[:, None] - finishers).at_least(1)
    return (chances * (wins + goes_on * chance_at_deal(next_sizes, starter, rules, values))).sum(1)


def _sizes(observations: Node, rules: Rules) -> Node:
    sizes = observations.take(AT_SEATS + SIZE + SEAT_WIDTH * np.arange(rules.players), 1)
    # Bounded because they index an array, and the observation may come from anywhere.
    return sizes.at_least(1).at_most(rules.layout)


def _endings(rules: Rules) -> tuple[Ints, Ints]:
    """For each way in which a round can end: its winner, and a 1 for each seat that finishes."""
    endings = [
        (winner, finishers)
        for winner in range(rules.players)
        for finishers in product((0, 1), repeat=rules.players)
        if finishers[winner] and (rules.can_tie or sum(finishers) == 1)
    ]
    winners, finishers = zip(*endings, strict=True)
    return np.array(winners), np.array(finishers)

"""`network/values.py` as a graph, for the player to move: from the round's outcomes to the game's value.

Every export checks one against the other.
"""

from itertools import product

import numpy as np

from trash_agents.network.graph import Node
from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.ops import Tensor
from trash_agents.network.values import NetworkValues
from trash_env.core.games import next_starters
from trash_env.core.state import new_states
from trash_env.indexes import AT_FIRST, AT_SEATS, SEAT_WIDTH, SIZE
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Ints

_NEGLIGIBLE = 1e-5


def graph_turns_left(observations: Node, outcomes: Node, rules: Rules, values: NetworkValues) -> Node:
    """The turns that a lone player can expect to need."""
    later_rounds = np.zeros(rules.layout)
    if rules.shrink and rules.last_layout < rules.layout:
        next_sizes = np.arange(rules.last_layout, rules.layout)[:, None]
        later_rounds[rules.last_layout :] = -values.at_deal(next_sizes)[:, 0]
    size = _sizes(observations, rules)[:, 0]
    return observations.graph.lookup(later_rounds, size - 1) - outcomes[:, 0, 0] * ROUND_TURNS


def graph_winning_chance(observations: Node, outcomes: Node, rules: Rules, values: NetworkValues) -> Node:
    """The observer's chance: the mean, over the ways in which the round can end, of the chance after each."""
    winners, finishers = _endings(rules)
    seats = np.arange(rules.players)
    chances = outcomes[:, :, 0]
    if rules.can_tie:
        won, first = winners[:, None] == seats, chances[:, None]
        also = (outcomes[:, None, :, 1] / (1 - first).at_least(_NEGLIGIBLE)).at_most(1)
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


_LARGEST_TABLE = 40_000  # four players with ten sizes
_FITTED_DEALS, _SWEEPS = 12_000, 25


def is_tabled(rules: Rules) -> bool:
    """Whether a file holds the chance at every deal, and not a fitted formula."""
    return not rules.shrink or rules.players * rules.layout**rules.players <= _LARGEST_TABLE


def chance_at_deal(sizes: Node, starter: Node, rules: Rules, values: NetworkValues) -> Node:
    """Seat 0's chance, rows by deals, from the sizes (rows by deals by seats) and the seat that starts."""
    graph, players, layouts = sizes.graph, rules.players, rules.layout
    seats = np.arange(players)
    if is_tabled(rules):
        every = np.indices([layouts] * players).reshape(players, -1).T
        chances, places = values.at_deal(every + 1), layouts ** seats[::-1]
        by_deal = [chances[np.roll(every, -first, 1) @ places, -first] for first in seats]
        return graph.lookup(by_deal, ((sizes - 1) * places).sum(2) + starter * len(every))
    turn_order = starter[:, :, None].equals(seats) @ ((seats - seats[:, None]) % players)
    terms = map(graph.lookup, _fit(rules, values), _term_indexes(sizes, turn_order, rules))
    return graph.softmax(sum(terms, next(terms)))[:, :, 0]


def _term_indexes(sizes: Tensor, turn_order: Tensor, rules: Rules) -> list[Tensor]:
    """The formula is a softmax over the seats of a sum of terms, each looked up by the seat's size and by:
    the size of the seat so many places on, the seat's turn, and the smallest size with the total.
    """
    seats = np.arange(rules.players)
    others = [sizes.take(np.roll(seats, -places), 2) - 1 for places in seats[1:]]
    smallest = sizes.min(2)[:, :, None]
    spread = (sizes - smallest).sum(2)[:, :, None]
    return [
        each * rules.layout + sizes - 1
        for each in (*others, turn_order, spread * rules.layout + smallest - 1)
    ]


def _fit(rules: Rules, values: NetworkValues) -> list[Doubles]:
    """Each term's weights: multinomial regression, by a damped Newton step on one term at a time."""
    sizes = _sample_deals(rules)
    wanted = values.at_deal(sizes)
    turn_order = np.arange(rules.players)
    indexes = [each[:, 0] for each in _term_indexes(sizes[:, None], turn_order, rules)]
    others = rules.players - 1
    lengths = [rules.layout] * others + [rules.players, (others * (rules.layout - 1) + 1) * rules.layout]
    fitted = [np.zeros(length * rules.layout) for length in lengths]
    scores = np.zeros(sizes.shape)
    for _ in range(_SWEEPS):
        for weights, index in zip(fitted, indexes, strict=True):
            chances = np.exp(scores)
            chances /= chances.sum(1, keepdims=True)
            gap = np.bincount(index.ravel(), (wanted - chances).ravel(), len(weights))
            step = (gap / (np.bincount(index.ravel(), chances.ravel(), len(weights)) + 0.1)).clip(-1, 1)
            weights += step
            scores += step[index]
    return fitted


def _sample_deals(rules: Rules) -> Ints:
    """Sizes as matches reach them, between players of any strengths."""
    generator = np.random.default_rng(0)
    evenness = generator.choice([1, 10, 100], (_FITTED_DEALS, 1))
    strengths = generator.gamma(evenness, size=(_FITTED_DEALS, rules.players))
    rounds = generator.integers(0, rules.players * rules.layout, _FITTED_DEALS)
    won = generator.multinomial(rounds, strengths / strengths.sum(1, keepdims=True))
    return rules.layout - won % rules.layout

"""A seat's chance of the match when a round is dealt, in a form that an exported file can hold."""

import numpy as np

from trash_agents.export.graph import Node
from trash_agents.network.ops import Tensor
from trash_env.core.dealing import deal_games
from trash_env.core.observation import observe_movers
from trash_env.core.state import new_states
from trash_env.core.values import ValueFunction
from trash_env.rules import Rules, make_rules
from trash_env.support.arrays import Doubles, Ints

_LARGEST_TABLE = 40_000  # four players with ten sizes
_FITTED_DEALS, _SWEEPS = 12_000, 25


def is_tabled(rules: Rules) -> bool:
    """Whether a file holds the chance at every deal, and not a fitted formula."""
    return not rules.shrink or rules.players * rules.layout**rules.players <= _LARGEST_TABLE


def values_at_deal(rules: Rules, values: ValueFunction, sizes: Ints) -> Doubles:
    """Each seat's value at deals of these sizes, in the order of play, before any starter is seen."""
    states = new_states(len(sizes), make_rules(rules, starter=False))
    deal_games(states, np.zeros(len(sizes), np.uint64), sizes.astype(np.int8), 0, np.empty(0, np.int8))
    return values.values(observe_movers(states, rules.players)[0])


def chance_at_deal(sizes: Node, starter: Node, rules: Rules, values: ValueFunction) -> Node:
    """Seat 0's chance, rows by deals, from the sizes (rows by deals by seats) and the seat that starts."""
    graph, players, layouts = sizes.graph, rules.players, rules.layout
    seats = np.arange(players)
    if is_tabled(rules):
        every = np.indices([layouts] * players).reshape(players, -1).T
        chances, places = values_at_deal(rules, values, every + 1), layouts ** seats[::-1]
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


def _fit(rules: Rules, values: ValueFunction) -> list[Doubles]:
    """Each term's weights: multinomial regression, by a damped Newton step on one term at a time."""
    sizes = _sample_deals(rules)
    wanted = values_at_deal(rules, values, sizes)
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

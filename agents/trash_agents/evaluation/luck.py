"""Luck removal: one replay of recorded choices, which evaluates every card or a sample of the nodes.

The TD error of a node is the value after it, averaged over the next card, less the value at it. The values
along a game telescope, so a result less the luck of every card equals the value of the deal plus every TD
error. Where luck is large, the errors of good values are small. So a sample of them will do, each divided by
its chance of being sampled (Horvitz and Thompson's estimator). Like luck removal itself, that biases nothing.

A sample needs values that give one answer for one observation, and that ignore the names of the ranks as the
networks do: `children` merges such ranks, and with other values the sum would not telescope. Each of its
nodes is evaluated as the one that `play_obvious` leads to, so an obvious action has no error to measure.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from trash_env.core import engine
from trash_env.core.games import final_scores
from trash_env.core.seeds import LUCK_SAMPLE, derive
from trash_env.core.state import NOBODY, STATE, State, States, is_chance
from trash_env.core.tree import NO_CHILD, children, follow, nodes_of, obvious_action, play_obvious
from trash_env.core.values import ValueFunction, average_over_cards, card_luck, node_values
from trash_env.indexes import FLIP, OPEN, REVEAL, SIZE, TURN, WILD
from trash_env.support.arrays import Doubles, Int8s, Ints
from trash_env.support.jit import inlined, kernel

# Few enough for their children to stay in the processor's cache.
_NODES_AT_ONCE, _SAMPLED_AT_ONCE = 4096, 512
# A node's chance of being sampled is this rate over about the mover's open slots, as its error scales.
# Locked wilds reward skill, and a difference in skill leaves more variance than a thin sample adds.
_RATE, _RATE_WITH_LOCKED_WILDS = 0.8, 0.15
# Of that rate, for the reveal and for choices that hardly matter.
_SLIGHT = 0.3
# With this many players a network only estimates its own values of a deal, so they jump between rounds.
_JUMPS_FROM = 5


class _Listed(NamedTuple):
    games: Ints
    actions: Ints
    """NO_CHILD before a card."""
    weights: Doubles
    before: States
    after: States
    """Only in a sample."""


def without_luck(
    dealt: States,
    choices: Int8s,
    values: ValueFunction,
    players: int,
    listener: Callable[[States, Ints, Ints], None] | None = None,
) -> Doubles:
    """Games by seats: `final_scores` less the luck of every card. The games are played in `dealt` itself.

    `choices[game]` are the actions, in order, at the decisions with several legal ones. `listener` is given
    the states, games and actions of those, but for the opening flips, which are all alike.
    """
    luck = np.zeros((len(dealt), players))
    for nodes in _replay(dealt, choices, np.empty(0), _NODES_AT_ONCE):
        if len(rows := np.flatnonzero(nodes.actions == NO_CHILD)):
            _add_by_game(luck, nodes.games[rows], card_luck(nodes.before.take(rows), values, players))
        if listener and len(rows := np.flatnonzero(nodes.actions != NO_CHILD)):
            listener(nodes.before.take(rows), nodes.games[rows], nodes.actions[rows])
    return final_scores(dealt) - luck


def without_luck_by_sample(dealt: States, choices: Int8s, values: ValueFunction, players: int) -> Doubles:
    """As `without_luck`, and with the same mean. Each run of `players` games may share a seed."""
    starts, due = dealt.take(np.arange(len(dealt))), np.empty(len(dealt))
    _begin(starts, due)
    scores = node_values(nodes_of(starts, players), values)
    for nodes in _replay(dealt, choices, due, _SAMPLED_AT_ONCE):
        np.add.at(scores, nodes.games, _td_errors(nodes, values, players) * nodes.weights[:, None])
    return scores


def _replay(dealt: States, choices: Int8s, due: Doubles, at_once: int) -> Iterator[_Listed]:
    room = _Listed(*(np.empty(at_once, kind) for kind in (np.int64, np.int64, float, STATE, STATE)))
    read, first = np.zeros(len(dealt), np.int64), 0
    while count := _list_nodes(dealt, choices, read, due, first, *room):
        yield _Listed(*(part[:count] for part in room))  # type: ignore[arg-type]
        first = int(room.games[count - 1])


def _add_by_game(totals: Doubles, games: Ints, rows: Doubles) -> None:
    for seat in range(totals.shape[1]):
        totals[:, seat] += np.bincount(games, rows[:, seat], len(totals))


def _td_errors(nodes: _Listed, values: ValueFunction, players: int) -> Doubles:
    errors = -node_values(nodes_of(nodes.before, players), values)
    if len(rows := np.flatnonzero(nodes.actions != NO_CHILD)):
        errors[rows] += node_values(nodes_of(nodes.after.take(rows), players), values)
    if len(rows := np.flatnonzero(nodes.actions == NO_CHILD)):
        ahead = children(nodes.before.take(rows), players, skip_obvious=True)
        errors[rows] += average_over_cards(ahead, node_values(ahead.nodes, values))
    return errors


@kernel
def _begin(states: States, due: Doubles) -> None:
    """Play on to where each game is first evaluated, and start its sample at random."""
    for index in range(len(states)):
        game = states[index]
        due[index] = derive(derive(game.seed, LUCK_SAMPLE), index % game.players) / 2.0**64
        play_obvious(game)


@inlined
def _chance_of_sampling(game: State) -> float:
    # A player's rare blunder must not be missed, nor counted many times over.
    if game.phase == TURN or (game.phase == WILD and game.locked_wilds):
        return 1.0
    # Nor must the last turns that may end a match, where the errors are largest.
    for seat in range(game.players):
        if game.winner != NOBODY and game.shrink and game.seats[seat, SIZE] <= game.last_layout:
            return 1.0
    rate = _RATE_WITH_LOCKED_WILDS if game.locked_wilds else _RATE
    share = 1.0 if is_chance(game.phase) and game.phase != REVEAL else _SLIGHT
    return rate * share / (1 + max(game.seats[game.seat, OPEN], 1) + (game.winner != NOBODY))


@kernel
def _list_nodes(
    states: States,
    choices: Int8s,
    read: Ints,
    due: Doubles,
    first: int,
    games: Ints,
    actions: Ints,
    weights: Doubles,
    before: States,
    after: States,
) -> int:
    """Play on from game `first` until the arrays of `_Listed` are full, and count their rows.

    With an empty `due` it lists every card and choice. Else it takes a systematic sample: the chances add up
    in `due`, and a node is taken at each whole number.
    """
    count = 0
    for index in range(first, len(states)):
        game = states[index]
        while not engine.has_result(game):
            if count == len(before):
                return count
            legal = engine.legal_bits(game)
            if engine.is_choice(legal):
                child = choices[index, read[index]]
                read[index] += 1
            else:
                child = engine.lowest_bit(legal) if legal else engine.next_card(game)
            matters = (
                child != obvious_action(game) if len(due) else engine.is_choice(legal) and game.phase != FLIP
            )
            if legal and not matters:
                follow(game, child, False)
                continue
            chance = _chance_of_sampling(game)
            games[count], actions[count], before[count] = index, child if legal else NO_CHILD, game
            follow(game, child, False)
            if len(due):
                if game.players >= _JUMPS_FROM and game.round != before[count].round:
                    chance = 1.0
                due[index] += chance
                if due[index] < 1:
                    continue
                due[index] -= 1
                weights[count], after[count] = 1 / chance, game
                play_obvious(before[count])
                play_obvious(after[count])
            count += 1
    return count

"""Results without their luck, for a fraction of the value function's work.

The TD error of a stop is the value after it, averaged over the next card, less the value at it. The values
along a game telescope, so a result less the luck of every card equals the value of the deal plus every TD
error. Where luck is large, the errors of good values are small. So a sample of them will do, each divided by
its chance of being sampled (Horvitz and Thompson's estimator). Like luck removal itself, that biases nothing.
"""

import numpy as np

from trash_env.core import engine
from trash_env.core.branches import branches, follow
from trash_env.core.seeds import LUCK_SAMPLE, derive
from trash_env.core.state import State, States, is_chance
from trash_env.core.values import (
    ValueFunction,
    average_over_cards,
    branch_outlooks,
    state_values,
    stop_values,
)
from trash_env.indexes import OPEN, OVER, REVEAL
from trash_env.support.arrays import Doubles, Int8s, Ints
from trash_env.support.jit import inlined, kernel

# Few enough for their branches to stay in the processor's cache.
_STOPS_AT_ONCE = 512
# A stop's chance of being sampled is its rate over 1 + the mover's open slots, which is how its error scales.
# Locked wilds reward skill, and a difference in skill leaves more variance than a thin sample adds.
_RATE, _RATE_WITH_LOCKED_WILDS = 0.8, 0.15
# Of that rate, for the stops whose errors are smallest.
_REVEAL_SHARE, _ONLY_DRAW_SHARE = 0.4, 0.3


def luck_free_scores(dealt: States, choices: Int8s, values: ValueFunction, players: int) -> Doubles:
    """Games by seats: an unbiased estimate of `final_scores` less the luck of every card.

    `choices[game]` are the actions, in order, at the decisions with several legal ones. The games are played
    in `dealt` itself. Each run of `players` games may share a seed, and is still sampled apart.
    """
    scores = state_values(dealt, values, players)
    before, after = np.empty((2, _STOPS_AT_ONCE), dealt.dtype)
    owners, weights = np.empty(_STOPS_AT_ONCE, np.int64), np.empty(_STOPS_AT_ONCE)
    read, due, first = np.zeros(len(dealt), np.int64), _random_starts(dealt), 0
    while count := _sample_stops(dealt, choices, read, due, first, before, after, owners, weights):
        errors = _values_after(before[:count], after[:count], values, players)
        errors -= stop_values(before[:count], values, players)
        np.add.at(scores, owners[:count], errors * weights[:count, None])
        first = int(owners[count - 1])
    return scores


def _values_after(before: States, after: States, values: ValueFunction, players: int) -> Doubles:
    """The value of `after`, or where a card came between the two, the average over all that could have."""
    found, shows_card = np.empty((len(before), players)), is_chance(before["phase"])
    if len(rows := np.flatnonzero(~shows_card)):
        found[rows] = stop_values(after.take(rows), values, players)
    if len(rows := np.flatnonzero(shows_card)):
        ahead = branches(before.take(rows), players)
        found[rows] = average_over_cards(ahead, branch_outlooks(ahead, values, players))
    return found


@kernel
def _random_starts(states: States) -> Doubles:
    starts = np.empty(len(states))
    for index in range(len(states)):
        game = states[index]
        starts[index] = derive(derive(game.seed, LUCK_SAMPLE), index % game.players) / 2.0**64
    return starts


@inlined
def _chance_of_sampling(game: State, legal: int) -> float:
    # A player's rare blunder must not be missed, nor counted many times over.
    if engine.is_choice(legal):
        return 1.0
    rate = _RATE_WITH_LOCKED_WILDS if game.locked_wilds else _RATE
    share = _REVEAL_SHARE if game.phase == REVEAL else _ONLY_DRAW_SHARE if legal == 1 else 1.0
    return rate * share / (1 + game.seats[game.seat, OPEN])


@kernel
def _sample_stops(
    states: States,
    choices: Int8s,
    read: Ints,
    due: Doubles,
    first: int,
    before: States,
    after: States,
    owners: Ints,
    weights: Doubles,
) -> int:
    """Play on from game `first` until the arrays from `before` on are full, and count their rows.

    The sample is systematic: the chances add up in `due`, and a stop is taken at each whole number.
    """
    count = 0
    for index in range(first, len(states)):
        game = states[index]
        while game.phase != OVER:
            if count == len(before):
                return count
            legal = engine.legal_bits(game)
            chance = _chance_of_sampling(game, legal)
            before[count] = game
            if engine.is_choice(legal):
                branch = choices[index, read[index]]
                read[index] += 1
            else:
                branch = engine.lowest_bit(legal) if legal else engine.next_card(game)
            follow(game, branch, False)
            # Between rounds the values may jump, and by much.
            if game.round != before[count].round or game.phase == OVER:
                chance = 1.0
            due[index] += chance
            if due[index] >= 1:
                due[index] -= 1
                after[count], owners[count], weights[count] = game, index, 1 / chance
                count += 1
    return count

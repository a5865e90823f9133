"""Results without their luck, for a fraction of the value function's work.

The TD error of a stop is the value after it, averaged over the next card, less the value at it. The values
along a game telescope, so a result less the luck of every card equals the value of the deal plus every TD
error. Where luck is large, the errors of good values are small. So a sample of them will do, each divided by
its chance of being sampled (Horvitz and Thompson's estimator). Like luck removal itself, that biases nothing.

It needs values that give one answer for one observation, and that ignore the names of the ranks as the
networks do: `branches` merges such ranks, and with other values the sum would not telescope.

Every stop is valued as the one that `play_obvious` leads to, so an obvious action has no error to measure.
"""

from typing import NamedTuple

import numpy as np

from trash_env.core import engine
from trash_env.core.branches import branches, follow, obvious_action, play_obvious
from trash_env.core.seeds import LUCK_SAMPLE, derive
from trash_env.core.state import NOBODY, STATE, State, States, is_chance
from trash_env.core.values import ValueFunction, average_over_cards, branch_outlooks, stop_values
from trash_env.indexes import OPEN, REVEAL, SIZE, TURN, WILD
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints
from trash_env.support.jit import inlined, kernel

# Few enough for their branches to stay in the processor's cache.
_STOPS_AT_ONCE = 512
# A stop's chance of being sampled is this rate over about the mover's open slots, as its error scales.
# Locked wilds reward skill, and a difference in skill leaves more variance than a thin sample adds.
_RATE, _RATE_WITH_LOCKED_WILDS = 0.8, 0.15
# Of that rate, for the reveal and for choices that hardly matter.
_SLIGHT = 0.3
# With this many players a network only estimates its own values of a deal, so they jump between rounds.
_JUMPS_FROM = 5


class _Sample(NamedTuple):
    """One row a sampled stop."""

    games: Ints
    weights: Doubles
    shows_card: Bools
    before: States
    after: States


def luck_free_scores(dealt: States, choices: Int8s, values: ValueFunction, players: int) -> Doubles:
    """Games by seats: `final_scores` less their luck, and with the same mean.

    `choices[game]` are the actions, in order, at the decisions with several legal ones. The games are played
    in `dealt` itself. Each run of `players` games may share a seed, and is still sampled apart.
    """
    starts, due = dealt.take(np.arange(len(dealt))), np.empty(len(dealt))
    _begin(starts, due)
    scores = stop_values(starts, values, players)
    room = _Sample(*(np.empty(_STOPS_AT_ONCE, kind) for kind in (np.int64, float, bool, STATE, STATE)))
    read, first = np.zeros(len(dealt), np.int64), 0
    while count := _sample_stops(dealt, choices, read, due, first, *room):
        sample = _Sample(*(part[:count] for part in room))  # type: ignore[arg-type]
        np.add.at(scores, sample.games, _td_errors(sample, values, players) * sample.weights[:, None])
        first = int(sample.games[-1])
    return scores


def _td_errors(sample: _Sample, values: ValueFunction, players: int) -> Doubles:
    errors = -stop_values(sample.before, values, players)
    if len(rows := np.flatnonzero(~sample.shows_card)):
        errors[rows] += stop_values(sample.after.take(rows), values, players)
    if len(rows := np.flatnonzero(sample.shows_card)):
        ahead = branches(sample.before.take(rows), players, skip_obvious=True)
        errors[rows] += average_over_cards(ahead, branch_outlooks(ahead, values, players))
    return errors


@kernel
def _begin(states: States, due: Doubles) -> None:
    """Play on to where each game is first valued, and start its sample at random."""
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
def _sample_stops(
    states: States,
    choices: Int8s,
    read: Ints,
    due: Doubles,
    first: int,
    games: Ints,
    weights: Doubles,
    shows_card: Bools,
    before: States,
    after: States,
) -> int:
    """Play on from game `first` until the arrays of a `_Sample` are full, and count their rows.

    The sample is systematic: the chances add up in `due`, and a stop is taken at each whole number.
    """
    count = 0
    for index in range(first, len(states)):
        game = states[index]
        while not engine.has_result(game):
            if count == len(before):
                return count
            legal = engine.legal_bits(game)
            if engine.is_choice(legal):
                branch = choices[index, read[index]]
                read[index] += 1
            else:
                branch = engine.lowest_bit(legal) if legal else engine.next_card(game)
            if legal and branch == obvious_action(game):
                follow(game, branch, False)
                continue
            chance = _chance_of_sampling(game)
            before[count] = game
            follow(game, branch, False)
            if game.players >= _JUMPS_FROM and game.round != before[count].round:
                chance = 1.0
            due[index] += chance
            if due[index] >= 1:
                due[index] -= 1
                games[count], weights[count], shows_card[count] = index, 1 / chance, not legal
                after[count] = game
                play_obvious(before[count])
                play_obvious(after[count])
                count += 1
    return count

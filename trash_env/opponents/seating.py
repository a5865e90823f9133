"""Games in which some seats are played by policies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from trash_env.core import engine
from trash_env.core.observation import empty_decisions, write_decision, write_mask, write_observation
from trash_env.core.seeds import NOISE, derive
from trash_env.core.state import State, States
from trash_env.indexes import OPEN, OVER
from trash_env.policy import Policy, ask, is_built_in
from trash_env.support.arrays import Bools, Int8s, Ints, Seeds
from trash_env.support.jit import inlined, kernel, subroutine

CALLER = NO_ACTION = -1


class _Questions(NamedTuple):
    """The decisions that are waiting. Policy p has the rows from `starts[p]`, `counts[p]` of them."""

    starts: Ints
    counts: Ints
    games: Ints
    observations: Int8s
    masks: Int8s
    legal_bits: Ints
    noise: Seeds


def play_policies(
    states: States,
    seating: Int8s | Ints,
    policies: Sequence[Policy],
    names: Sequence[str],
    first_actions: Ints | None = None,
    *,
    skip_forced: bool = False,
    listener: Callable[[Ints, Ints, Ints], None] | None = None,
) -> None:
    """Play on until every game is over or waits for the caller.

    `seating[game, seat]` is an index into `policies`, or CALLER. `first_actions` are the caller's, or
    NO_ACTION. With `skip_forced` a game waits for the caller only where there is a choice.
    `listener` is given the games, legal bits and actions of each answer.
    """
    skips = who_skips(policies, skip_forced)
    capacity, players = seating.shape
    seating = seating.astype(np.int64, copy=False)
    starts = _first_rows(seating, len(policies))
    rows, first_rows = starts[-1], starts.tolist()
    asked = _Questions(
        starts,
        np.zeros(len(policies), np.int64),
        np.empty(rows, np.int64),
        *empty_decisions(rows, players),
        np.empty(rows, np.int64),
        np.empty(rows, np.uint64),
    )
    games = np.arange(capacity)
    actions = np.full(capacity, NO_ACTION) if first_actions is None else first_actions
    while _play_and_ask(states, seating, skips, games, actions, *asked):
        waiting, answers = [], []
        for index, count in enumerate(asked.counts.tolist()):
            if count:
                part = slice(first_rows[index], first_rows[index] + count)
                seen, masks = asked.observations[part], asked.masks[part]
                legal, noise = asked.legal_bits[part], asked.noise[part]
                answers.append(ask(policies[index], seen, masks, legal, noise, names[index]))
                waiting.append(asked.games[part])
                if listener:
                    listener(waiting[-1], legal, answers[-1])
        games, actions = np.concatenate(waiting), np.concatenate(answers)
        if len(waiting) > 1:
            _sort_by_game(games, actions, np.full(capacity, -1, np.int8))


def who_skips(policies: Sequence[Policy], caller_skips: bool) -> Bools:
    """Who need not be asked where one action is legal: each policy, then the caller at index CALLER."""
    return np.array([*map(is_built_in, policies), caller_skips], np.bool_)


@subroutine
def play_until_asked(game: State, action: int, seating: Ints, index: int, skips: Bools) -> None:
    """Play `action`, unless it is NO_ACTION, and then every decision for which nobody need be asked."""
    while True:
        if action != NO_ACTION:
            engine.play(game, action)
        bits = engine.legal_bits(game)
        if game.phase == OVER or engine.is_choice(bits) or not skips[seating[index, game.seat]]:
            return
        action = engine.lowest_bit(bits)


@inlined
def decision_noise(game: State) -> np.uint64:
    """Random bits for the decision at hand, apart from those that shuffle."""
    # Each decision of a turn has a later phase or fewer open slots than the one before.
    return derive(derive(game.seed, NOISE), (game.turns * 16 + game.seats[game.seat, OPEN]) * 4 + game.phase)


@kernel
def _first_rows(seating: Ints, policies: int) -> Ints:
    """Where each policy's questions begin, and last where all end. It has a row for each of its seats."""
    starts = np.zeros(policies + 1, np.int64)
    if policies == 1:
        starts[1] = len(seating)
        return starts
    for index in range(len(seating)):
        for seat in range(seating.shape[1]):
            starts[seating[index, seat] + 1] += seating[index, seat] != CALLER
    for policy in range(policies):
        starts[policy + 1] += starts[policy]
    return starts


@kernel
def _sort_by_game(games: Ints, actions: Ints, answers: Int8s) -> None:
    """Back into the order of memory. Left grouped by policy, the games soon miss the cache at every step."""
    # `answers` is scratch: -1 for every game.
    for position in range(len(games)):
        answers[games[position]] = actions[position]
    index = position = 0
    while position < len(games):
        games[position], actions[position] = index, answers[index]
        position += answers[index] >= 0
        index += 1


@kernel
def _play_and_ask(
    states: States,
    seating: Ints,
    skips: Bools,
    games: Ints,
    actions: Ints,
    starts: Ints,
    counts: Ints,
    waiting: Ints,
    observations: Int8s,
    masks: Int8s,
    legal_bits: Ints,
    noise: Seeds,
) -> int:
    for policy in range(len(counts)):
        counts[policy] = 0
    total = 0
    for position in range(len(games)):
        index = games[position]
        game = states[index]
        play_until_asked(game, actions[position], seating, index, skips)
        policy = seating[index, game.seat]
        if game.phase != OVER and policy != CALLER:
            row = starts[policy] + counts[policy]
            counts[policy] += 1
            total += 1
            waiting[row] = index
            noise[row] = decision_noise(game)
            bits = legal_bits[row] = engine.legal_bits(game)
            write_observation(game, game.seat, observations, row)
            write_mask(bits, masks, row)
    return total


def decisions_in(states: States, games: Ints, players: int) -> tuple[Int8s, Int8s, Ints, Seeds]:
    """What `ask` needs for the decisions that are due in these games."""
    observations, masks = empty_decisions(len(games), players)
    return observations, masks, *_write_decisions(states, games, observations, masks)


@kernel
def _write_decisions(states: States, games: Ints, observations: Int8s, masks: Int8s) -> tuple[Ints, Seeds]:
    legal_bits, noise = np.empty(len(games), np.int64), np.empty(len(games), np.uint64)
    for row in range(len(games)):
        game = states[games[row]]
        write_decision(game, observations, masks, row)
        legal_bits[row], noise[row] = engine.legal_bits(game), decision_noise(game)
    return legal_bits, noise

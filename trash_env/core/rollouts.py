"""Rollouts to the end of a round, for the part of a value that the solver leaves open.

The solver stops where the stock runs short: where the unseen cards could no longer fill every open slot
and leave one to draw. Each card is drawn from the counts, so rollouts from one seed see the same cards as
long as they can (common random numbers), and two actions that differ in name alone end alike.
"""

from typing import NamedTuple

import numpy as np

from trash_env.cards import N_RANKS
from trash_env.core import engine
from trash_env.core.seeds import NOISE, below, derive
from trash_env.core.state import NOBODY, RESTOCK, UNSEEN, State, States, is_chance, is_decision
from trash_env.core.tree import follow
from trash_env.indexes import DRAW, FINISHED, FIRST_SLOT, OPEN, OVER, REVEAL, ROUND_OVER, STANDING, TAKE, TURN
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.jit import inlined, kernel


class Rollouts(NamedTuple):
    """One entry a rollout."""

    late_turns: Ints
    """The turns that ended after the stock ran short. 0 if it never did."""
    early_winner: Ints
    """Who had finished by then, or NOBODY."""
    winner: Ints
    finishers: Ints
    """How many."""


def roll_out(start: States, action: int, takes: Doubles, seed: int, count: int) -> Rollouts:
    """From one game at a node, after `action` if it is at a decision.

    `takes` has each seat's chance of taking a usable discard. Wilds go to the scarcest number.
    """
    found = Rollouts(*np.zeros((len(Rollouts._fields), count), np.int64))
    _roll_out(start, start.copy(), action, takes, np.uint64(seed), *found)
    return found


@kernel
def _roll_out(
    start: States,
    scratch: States,
    action: int,
    takes: Doubles,
    seed: np.uint64,
    late_turns: Ints,
    early_winner: Ints,
    winner: Ints,
    finishers: Ints,
) -> None:
    for number in range(len(winner)):
        scratch[0] = start[0]
        game, key, cards, short_at = scratch[0], derive(seed, number), 0, -1
        if is_decision(game.phase):
            follow(game, action, True)
        while game.phase != ROUND_OVER and game.phase != OVER:
            if not is_chance(game.phase):
                follow(game, _policy(game, takes[game.seat], derive(derive(key, NOISE), game.turns)), True)
                continue
            if short_at < 0 and _runs_short(game):
                short_at, early_winner[number] = game.turns, game.winner
            follow(game, _random_rank(game, derive(key, cards)), True)
            cards += 1
        late_turns[number], winner[number] = (game.turns - short_at) * (short_at >= 0), game.winner
        for seat in range(game.players):
            finishers[number] += game.seats[seat, STANDING] == FINISHED


@inlined
def _cards_in(game: State, pool: int) -> int:
    cards = 0
    for rank in range(N_RANKS):
        cards += game.counts[pool, rank]
    return cards


@inlined
def _runs_short(game: State) -> bool:
    spare = _cards_in(game, UNSEEN)
    for seat in range(game.players):
        spare -= game.seats[seat, OPEN]
    return spare <= 0 and game.phase != REVEAL and (game.winner == NOBODY or game.last_turn != 0)


@inlined
def _random_rank(game: State, bits: np.uint64) -> int:
    pool, rank = engine.chance_row(game), 0
    place = below(bits, _cards_in(game, pool))
    while place >= game.counts[pool, rank]:
        place -= game.counts[pool, rank]
        rank += 1
    return rank


@inlined
def _policy(game: State, takes: float, bits: np.uint64) -> int:
    legal = engine.legal_bits(game)
    if game.phase == TURN:
        return TAKE if legal >> TAKE & 1 and below(bits, 256) < 256 * takes else DRAW
    best, fewest = 0, 1 << 30
    for slot in range(MAX_SLOTS):
        copies = game.counts[UNSEEN, slot] + game.counts[RESTOCK, slot]
        if legal >> FIRST_SLOT + slot & 1 and copies < fewest:
            best, fewest = slot, copies
    return FIRST_SLOT + best

"""The moves of `Game`, which also makes each forced step a move, and what each of them shows."""

import numpy as np

from trash_env.cards import N_RANKS, RANK_BITS
from trash_env.core import engine
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.hidden import determinise
from trash_env.core.seeds import OUTCOMES, derive
from trash_env.core.state import MAX_CARDS, State, States, is_chance, is_decision, is_forced
from trash_env.indexes import DISCARD, DRAW, FIRST_SLOT, N_ACTIONS, PLACE, REDRAW, REVEAL
from trash_env.support.arrays import Doubles, Seeds
from trash_env.support.jit import inlined, kernel, subroutine

DISCARD_MOVE, CONTINUE_MOVE = N_ACTIONS, N_ACTIONS + 1
MOVE_NAMES = (*ACTION_NAMES, "discard", "continue")


@inlined
def legal_move_bits(game: State) -> int:
    if not is_forced(game.phase):
        return engine.legal_bits(game)
    if game.phase == PLACE:
        return 1 << (FIRST_SLOT + (game.hand & RANK_BITS))
    if game.phase == REDRAW:
        return 1 << DRAW
    return 1 << (DISCARD_MOVE if game.phase == DISCARD else CONTINUE_MOVE)


@kernel
def legal_moves(states: States) -> int:
    return legal_move_bits(states[0])


@subroutine
def move_up_to_card(game: State, move: int) -> bool:
    """Make a legal move, but stop before its card is seen. Returns whether it has such a card."""
    if game.phase == REVEAL:
        return True
    if is_decision(game.phase):
        engine.decide(game, move)
    else:
        engine.step_forced(game)
    # A move that leads to a reveal leaves the first card to the next move.
    return is_chance(game.phase) and game.phase != REVEAL


@inlined
def make_move(game: State, move: int) -> None:
    if move_up_to_card(game, move):
        engine.step_forced(game)


@kernel
def move_outcomes(states: States, move: int, results: States, chances: Doubles, seeds: Seeds) -> int:
    """For each rank that the move can show: its chance, a determinisation's seed, and the state after it.

    Returns how many ranks there are. Seeds are tried until every rank has come, so each result is a game
    that its record can deal again.
    """
    spare = states.copy()
    game = spare[0]
    if not move_up_to_card(game, move):
        return 0
    pool, total, missing = engine.chance_row(game), 0, 0
    for rank in range(N_RANKS):
        total += game.counts[pool, rank]
        missing |= (game.counts[pool, rank] > 0) << rank
    for rank in range(N_RANKS):
        chances[rank] = game.counts[pool, rank] / total
    hidden, key = np.empty(MAX_CARDS, np.int8), derive(states[0].seed, OUTCOMES)
    found = tries = 0
    while missing:
        tries += 1
        seed = derive(key, tries) >> np.uint64(11)  # 53 bits, which JavaScript holds exactly
        spare[0] = states[0]
        determinise(game, seed, hidden)
        move_up_to_card(game, move)
        rank = engine.next_card(game) & RANK_BITS
        if missing >> rank & 1:
            engine.step_forced(game)
            results[rank], seeds[rank] = game, seed
            missing &= ~(1 << rank)
            found += 1
    return found

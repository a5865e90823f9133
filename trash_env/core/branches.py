"""Games that stop at every decision and before every card is seen, and all that can follow each stop.

Learning from lookahead, removing luck and marking mistakes are all built on this.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trash_env.cards import JACK, N_RANKS, RANK_BITS
from trash_env.core import engine
from trash_env.core.observation import observation_size, write_observation
from trash_env.core.state import IN_PLACE, LIFTED, OVER, ROUND_OVER, UNSEEN, Bools, Int8s, Ints, State, States
from trash_env.support.jit import inlined, kernel, subroutine

NO_BRANCH = -1


class Branches(NamedTuple):
    """Each game's possible next stops. A branch is an action at a decision, and else the rank of the card."""

    rows: Ints
    """Games by 14 branches: the row of the arrays from `observations` on, or NO_BRANCH."""
    chances: NDArray[np.float64]
    """Games by 14 ranks. All zero at a decision."""
    coming: Ints
    """The rank of the card that will really be seen, or NO_BRANCH at a decision."""
    observations: Int8s
    """Seen by the seat to move."""
    seats: Int8s
    turns: Ints
    """Finished in the game so far."""
    over: Bools
    shares: NDArray[np.float64]
    """Rows by seats: who won, where the game is over."""


def branches(states: States, players: int, *, stop_at_round_end: bool = False) -> Branches:
    """Look one stop ahead in every game that is not over.

    Ranks that differ in name alone share a row, so a value function must treat them alike to be exact here.
    """
    games, most = len(states), len(states) * N_RANKS
    found = Branches(
        np.full((games, N_RANKS), NO_BRANCH),
        np.zeros((games, N_RANKS)),
        np.full(games, NO_BRANCH),
        np.empty((most, observation_size(players)), np.int8),
        np.empty(most, np.int8),
        np.empty(most, np.int64),
        np.empty(most, np.bool_),
        np.empty((most, players)),
    )
    count = _expand(states, states[:1].copy(), stop_at_round_end, *found)
    return Branches(*found[:3], *(part[:count] for part in found[3:]))  # type: ignore[arg-type]


@kernel
def step_to_stop(states: States, actions: Ints, stop_at_round_end: bool) -> None:
    """Move every game to its next stop: by its legal action at a decision, and else by the real card."""
    for index in range(len(states)):
        game = states[index]
        if game.phase < OVER:
            _follow(game, actions[index], stop_at_round_end)
        elif game.phase >= LIFTED:
            _follow(game, engine.next_card(game), stop_at_round_end)


@subroutine
def _follow(game: State, branch: int, stop_at_round_end: bool) -> None:
    if game.phase < OVER:
        engine.decide(game, branch)
    else:
        engine.turn_up(game, branch)
    while OVER < game.phase < LIFTED and not (stop_at_round_end and game.phase == ROUND_OVER):
        engine.step_forced(game)


@inlined
def _character(game: State, rank: int) -> int:
    """Equal for two ranks if seeing one is as good as seeing the other."""
    users = 0
    for seat in range(game.players):
        users = users * 2 + (game.usable[seat] >> rank & 1)
    if rank >= JACK or not users:
        return users * 2
    if game.reveal == IN_PLACE or game.reshuffles:
        return -1 - rank
    slots = 0
    for seat in range(game.players):
        slots = slots * 8 + game.seats[seat, rank]
    return ((slots * 16 + game.counts[UNSEEN, rank]) * 64 + users) * 2 + 1


@kernel
def _expand(
    states: States,
    scratch: States,
    stop_at_round_end: bool,
    rows: Ints,
    chances: NDArray[np.float64],
    coming: Ints,
    observations: Int8s,
    seats: Int8s,
    turns: Ints,
    over: Bools,
    shares: NDArray[np.float64],
) -> int:
    count = 0
    characters = np.empty(N_RANKS, np.int64)
    for index in range(len(states)):
        game = states[index]
        possible = engine.legal_bits(game)
        if game.phase >= LIFTED:
            coming[index] = engine.next_card(game) & RANK_BITS
            pool, total = engine.chance_row(game), 0
            for rank in range(N_RANKS):
                total += game.counts[pool, rank]
            for rank in range(N_RANKS):
                chances[index, rank] = game.counts[pool, rank] / total
                possible |= (game.counts[pool, rank] > 0) << rank
        for branch in range(N_RANKS):
            if not possible >> branch & 1:
                continue
            if game.phase >= LIFTED:
                characters[branch] = _character(game, branch)
                for earlier in range(branch):
                    if possible >> earlier & 1 and characters[earlier] == characters[branch]:
                        rows[index, branch] = rows[index, earlier]
                        break
                if rows[index, branch] != NO_BRANCH:
                    continue
            scratch[0] = game
            child = scratch[0]
            _follow(child, branch, stop_at_round_end)
            write_observation(child, child.seat, observations, count)
            seats[count], turns[count], over[count] = child.seat, child.turns, child.phase == OVER
            for seat in range(child.players):
                shares[count, seat] = engine.share(child, seat)
            rows[index, branch] = count
            count += 1
    return count

"""From observations to the keys that their actions lead to, and from the keys' chances back."""

import numpy as np

from trash_agents.solver.positions import (
    BOTH,
    COPIES,
    HERO,
    ONE_WILD,
    RIVAL,
    after_filling,
    one_rank,
    one_slot,
)
from trash_env.cards import JACK, N_RANKS
from trash_env.core.observation import can_use_slot
from trash_env.indexes import (
    AT_FIRST,
    AT_PHASE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TOP,
    AT_UNSEEN,
    DRAW,
    FACE_DOWN,
    FIRST_SLOT,
    SEAT_WIDTH,
    SIZE,
    TAKE,
    TURN,
    WILD,
)
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints
from trash_env.support.jit import inlined, kernel

ROW, ACTION, NEXT_KEY, DEAD = range(4)


def list_options(observations: Int8s, rules: Rules, *, steady: bool) -> Ints:
    """A column for each thing the mover may do: the row, the action, and the key and dead cards after it.

    With `steady`, only as many as it takes to find the value of steady play.
    """
    options = np.empty((4, len(observations) * (MAX_SLOTS + 1)), np.int64)
    wild_ranks = rules.wild_bits
    return options[:, : _list_options(observations, wild_ranks, rules.locked_wilds, steady, options)]


@kernel
def best_for_the_match(
    observations: Int8s,
    rows: Ints,
    columns: Ints,
    chances: Doubles,
    won: Doubles,
    lost: Doubles,
    best: Doubles,
) -> None:
    """Turn each option's chance of the round into one of the match, and keep the best of each cell."""
    largest = won.shape[1] - 1
    for option, row in enumerate(rows):
        first = RIVAL if observations[row, AT_FIRST] else HERO
        mine = max(0, min(observations[row, AT_SEATS + SIZE], largest))
        theirs = max(0, min(observations[row, AT_SEATS + SEAT_WIDTH + SIZE], largest))
        low, high = lost[first, mine, theirs], won[first, mine, theirs]
        best[row, columns[option]] = max(best[row, columns[option]], low + chances[option] * (high - low))


def stock_has_run_out(observations: Int8s) -> Bools:
    """Where the stock is empty or reshuffled, so that the values are no longer exact."""
    empty = ~observations[:, [AT_STOCK_TENS, AT_STOCK_UNITS]].any(axis=1)
    return empty | observations[:, AT_RESTOCK : AT_RESTOCK + N_RANKS].any(axis=1)  # type: ignore[return-value]


@inlined
def _users(observations: Int8s, row: int, slot: int, locked: bool) -> int:
    """HERO, RIVAL or BOTH, and -1 for nobody."""
    mine = can_use_slot(observations[row, AT_SEATS + slot], locked)
    return mine + 2 * can_use_slot(observations[row, AT_SEATS + SEAT_WIDTH + slot], locked) - 1


@inlined
def _unseen(observations: Int8s, row: int, rank: int) -> int:
    """Clipped, so that no input can spill from one field of a key into the next."""
    return max(0, min(observations[row, AT_UNSEEN + rank], 2 if rank == N_RANKS - 1 else COPIES))


@inlined
def _position(observations: Int8s, row: int, wild_ranks: int, locked: bool) -> tuple[int, int]:
    key = dead = 0
    for rank in range(MAX_SLOTS):
        users, copies = _users(observations, row, rank, locked), _unseen(observations, row, rank)
        if users < 0:
            dead += copies
        else:
            key += one_rank(users, copies)
        for side in (HERO, RIVAL):
            key += one_slot(side) * (observations[row, AT_SEATS + side * SEAT_WIDTH + rank] == FACE_DOWN)
    for rank in range(JACK, N_RANKS):
        if wild_ranks >> rank & 1:
            key += ONE_WILD * _unseen(observations, row, rank)
        else:
            dead += _unseen(observations, row, rank)
    return key, dead


@inlined
def _add(options: Ints, count: int, row: int, action: int, step: tuple[int, int], dead: int) -> int:
    options[ROW, count], options[ACTION, count] = row, action
    options[NEXT_KEY, count], options[DEAD, count] = step[0], dead + step[1]
    return count + 1


@kernel
def _list_options(observations: Int8s, wild_ranks: int, locked: bool, steady: bool, options: Ints) -> int:
    """List where each row's actions lead. Before a card is seen, the one option is to see it."""
    count = 0
    for row in range(len(observations)):
        key, dead = _position(observations, row, wild_ranks, locked)
        first = count
        phase, top = observations[row, AT_PHASE], min(observations[row, AT_TOP], N_RANKS) - 1
        may_take = phase == TURN and top >= 0 and key >= one_slot(HERO)
        if may_take and top < MAX_SLOTS:
            users = _users(observations, row, top, locked)
            if users in (HERO, BOTH):
                step = after_filling(key, HERO, users, _unseen(observations, row, top))
                count = _add(options, count, row, TAKE, step, dead)
        elif phase == WILD or (may_take and wild_ranks >> top & 1):
            for slot in range(MAX_SLOTS):
                if observations[row, AT_SEATS + slot] == FACE_DOWN:
                    users = _users(observations, row, slot, locked) if locked else HERO
                    step = after_filling(key, HERO, users, _unseen(observations, row, slot) * locked)
                    count = _add(options, count, row, TAKE if may_take else FIRST_SLOT + slot, step, dead)
                    if steady and not locked:
                        break
        if count == first or (phase == TURN and not steady):
            count = _add(options, count, row, DRAW, (key, 0), dead)
    return count

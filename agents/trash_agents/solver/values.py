"""Exact values of the positions met in play, and the bot that follows them."""

import functools
import os
import threading

import numpy as np

from trash_agents.policy import BasePolicy
from trash_agents.solver.match import round_chances, stakes
from trash_agents.solver.positions import (
    BOTH,
    COPIES,
    HERO,
    ONE_WILD,
    RIVAL,
    Doubles,
    after_filling,
    one_rank,
    one_slot,
)
from trash_agents.solver.scope import STEADY, Pack, require_solved
from trash_agents.solver.table import FIRST_ROW, PositionTable
from trash_env.cards import JACK, N_RANKS
from trash_env.errors import InputError
from trash_env.jit import inlined, kernel
from trash_env.observation import (
    AT_FIRST,
    AT_PHASE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TOP,
    AT_UNSEEN,
    can_use_slot,
    observation_size,
)
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.state import (
    DRAW,
    FACE_DOWN,
    FIRST_SLOT,
    N_ACTIONS,
    SEAT_WIDTH,
    SIZE,
    TAKE,
    TURN,
    WILD,
    Bools,
    Int8s,
    Ints,
    Seeds,
)

MAX_CACHE_ROWS = 28_000_000  # of 16 bytes
TIE = 1e-12
"""Chances that are closer than this differ by rounding alone."""

_EMPTY_STOCK = 0.5
_ROW, _ACTION, _KEY, _DEAD = range(4)


class ExactValues:
    """Each side's chance of the match if both play steadily from now on.

    The reshuffle is not modelled: a round that empties the stock counts as a coin toss.
    """

    description = "exact values"

    def __init__(self, rules: Rules) -> None:
        require_solved(rules)
        self._pack = Pack.of(rules)
        self._wild_ranks = sum(1 << rank for rank in rules.wild_ranks)
        self._won, self._lost = _steady_stakes(rules)

    def values(self, observations: Int8s) -> Doubles:
        """Rows by the two seats, counted from the observer, who is to move."""
        rows, _, chances = self._options(observations, steady=True)
        best = np.zeros(len(observations))
        np.maximum.at(best, rows, chances)
        best = self._for_the_match(observations, best[:, None])
        return np.hstack([best, 1 - best])

    def action_values(self, observations: Int8s) -> Doubles:
        """Rows by actions: the mover's chance of the match after each one, and -inf where it is illegal."""
        rows, actions, chances = self._options(observations, steady=False)
        best = np.full(len(observations) * N_ACTIONS, -np.inf)
        np.maximum.at(best, rows * N_ACTIONS + actions, chances)
        return self._for_the_match(observations, best.reshape(-1, N_ACTIONS))

    def _options(self, observations: Int8s, steady: bool) -> tuple[Ints, Ints, Doubles]:
        if np.shape(observations)[1:] != (observation_size(2),):
            raise InputError(f"Expected observations of two players, not of shape {np.shape(observations)}.")
        seen = np.ascontiguousarray(observations, np.int8)
        options = np.empty((4, len(seen) * (MAX_SLOTS + 1)), np.int64)
        count = _list_options(seen, self._wild_ranks, self._pack.locked, steady, options)
        rows, actions, keys, dead = options[:, :count]
        return rows, actions, _cache(self._pack, os.getpid()).chances(keys, dead)

    def _for_the_match(self, observations: Int8s, round_chance: Doubles) -> Doubles:
        columns = observations[:, [AT_FIRST, AT_SEATS + SIZE, AT_SEATS + SEAT_WIDTH + SIZE]]
        at = np.ravel_multi_index(tuple(columns.T.astype(np.intp)), self._won.shape, mode="clip")[:, None]
        won, lost = self._won.take(at), self._lost.take(at)
        return lost + round_chance * (won - lost)  # type: ignore[no-any-return]


class SolverPolicy(BasePolicy):
    """Plays the action with the best exact value, given steady play afterwards."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._exact = ExactValues(rules)

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions: Ints = masks.argmax(axis=1)
        choosing = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        seen = observations[choosing]
        worth = np.where(masks[choosing], self._exact.action_values(seen).clip(0), -np.inf)
        # Leaving a discard needs a reason, and past the end of the stock the values give none.
        worth[:, TAKE] += np.where(stock_has_run_out(seen), 1, 2 * TIE)
        actions[choosing] = (worth >= worth.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
        return actions


def stock_has_run_out(observations: Int8s) -> Bools:
    """Where the stock is empty or reshuffled, so that the values are no longer exact."""
    empty = ~observations[:, [AT_STOCK_TENS, AT_STOCK_UNITS]].any(axis=1)
    return empty | observations[:, AT_RESTOCK : AT_RESTOCK + N_RANKS].any(axis=1)  # type: ignore[return-value]


class _Cache:
    """Solves positions as they are asked for, and starts afresh when it is full."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._lock = threading.Lock()
        self._table: PositionTable | None = None
        self._row = FIRST_ROW

    def chances(self, keys: Ints, dead: Ints) -> Doubles:
        with self._lock:
            return self._chances(keys, dead)

    def _chances(self, keys: Ints, dead: Ints) -> Doubles:
        # Out of `self` until it is whole again, so that Ctrl-C leaves no key without its block.
        table, self._table = self._table, None
        if table is None:
            table, self._row = PositionTable(self._pack, (STEADY, STEADY)), FIRST_ROW
            table.reserve(MAX_CACHE_ROWS)
        new = table.discover(keys)
        if self._row + table.rows_for(new) > MAX_CACHE_ROWS and (self._row > FIRST_ROW or len(keys) > 1):
            del table, new
            half = len(keys) // 2
            return np.concatenate([self._chances(keys[part], dead[part]) for part in np.s_[:half, half:]])
        self._row = table.fill(new, self._row, _EMPTY_STOCK)
        self._table = table
        return table.chances(keys, dead, HERO)


@functools.lru_cache(maxsize=1)
def _cache(pack: Pack, process: int) -> _Cache:
    """One a process: a forked child could inherit the lock while it is held."""
    return _Cache(pack)


@functools.lru_cache(maxsize=32)
def _steady_stakes(rules: Rules) -> tuple[Doubles, Doubles]:
    return stakes(rules, round_chances(rules, (STEADY, STEADY), [_EMPTY_STOCK])[0])


@inlined
def _users(observations: Int8s, row: int, slot: int, locked: bool) -> int:
    """HERO, RIVAL or BOTH, and -1 for nobody."""
    mine = can_use_slot(observations[row, AT_SEATS + slot], locked)
    return mine + 2 * can_use_slot(observations[row, AT_SEATS + SEAT_WIDTH + slot], locked) - 1


@inlined
def _unseen(observations: Int8s, row: int, rank: int) -> int:
    """Clipped, so that no input can spill from one field of a key into the next."""
    return max(0, min(observations[row, AT_UNSEEN + rank], 2 if rank == N_RANKS - 1 else COPIES))  # type: ignore[no-any-return]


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
    options[_ROW, count], options[_ACTION, count] = row, action
    options[_KEY, count], options[_DEAD, count] = step[0], dead + step[1]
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

"""Exact values of the positions met in play, and the bot that follows them."""

import functools
import os
import threading

import numpy as np

from trash_agents.solver.match import round_chances, stakes
from trash_agents.solver.positions import HERO, RIVAL
from trash_agents.solver.reading import best_for_the_match, list_options, stock_has_run_out
from trash_agents.solver.scope import STEADY, Pack, require_solved
from trash_agents.solver.table import FIRST_ROW, PositionTable
from trash_env.core.observation import observation_size
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS, TAKE
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Int8s, Ints, Seeds

MAX_CACHE_ROWS = 28_000_000  # of 16 bytes
TIE = 1e-12
"""Chances that are closer than this differ by rounding alone."""

_EMPTY_STOCK = 0.5


class ExactValues:
    """Each side's chance of the match if both play steadily from now on.

    The reshuffle is not modelled: a round that empties the stock counts as a coin toss.
    """

    description = "exact values"

    def __init__(self, rules: Rules) -> None:
        require_solved(rules)
        self._pack = Pack.of(rules)
        self._rules = rules
        self._won, self._lost = _steady_stakes(rules)

    def values(self, observations: Int8s) -> Doubles:
        """Rows by the two seats, counted from the observer, who is to move."""
        chances = self._best(observations, steady=True)
        chances[:, RIVAL] = 1 - chances[:, HERO]
        return chances

    def action_values(self, observations: Int8s) -> Doubles:
        """Rows by actions: the mover's chance of the match after each one, and -inf where it is illegal."""
        return self._best(observations, steady=False)

    def _best(self, observations: Int8s, steady: bool) -> Doubles:
        if np.shape(observations)[1:] != (observation_size(2),):
            raise InputError(f"Expected observations of two players, not of shape {np.shape(observations)}.")
        seen = np.ascontiguousarray(observations, np.int8)
        rows, actions, keys, dead = list_options(seen, self._rules, steady=steady)
        chances = _cache(self._pack, os.getpid()).chances(keys, dead)
        best = np.full((len(seen), 2 if steady else N_ACTIONS), -np.inf)
        columns = np.full_like(actions, HERO) if steady else actions
        best_for_the_match(seen, rows, columns, chances, self._won, self._lost, best)
        return best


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
    return stakes(rules, round_chances(rules, (STEADY, STEADY), [_EMPTY_STOCK]).deals[0])

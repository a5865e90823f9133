"""Solved positions, kept for the life of the process and shared by all who ask about the same round."""

import functools
import os
import threading
from collections import OrderedDict

import numpy as np

from trash_agents.solver.rounds import Positions, Round, RoundValues
from trash_env.support.arrays import Doubles

MAX_BYTES = 4 * 10**9
"""For all rounds together."""
SPARE_ROWS = 1.1  # so that a round's values are not moved for every few keys


def cached_values(round_: Round, positions: Positions) -> Doubles:
    """Positions by objectives. It solves those that are new, and is safe across threads."""
    cache = _cache_of(os.getpid())
    with cache.lock:
        return cache.values(round_, positions)


class _Cache:
    """When it is full it drops the rounds that were used longest ago, and last the one in hand."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.rounds: OrderedDict[Round, RoundValues] = OrderedDict()

    def values(self, round_: Round, positions: Positions) -> Doubles:
        # Out of `rounds` until it is whole again, so that Ctrl-C leaves no key without its block.
        is_fresh = round_ not in self.rounds
        solved = RoundValues(round_) if is_fresh else self.rounds.pop(round_)
        values, new = solved.try_look_up(positions)
        if values is None:
            new = solved.with_successors(new)
            rows = solved.next_row + solved.rows_for(new)
            if solved.bytes_to_reserve(rows):
                rows = int(rows * SPARE_ROWS)
            needed = solved.nbytes + solved.bytes_to_reserve(rows)
            if needed > MAX_BYTES and not (is_fresh and len(positions.keys) == 1):
                del solved, new
                halves = zip(*(np.array_split(column, 2) for column in positions), strict=True)
                return np.concatenate([self.values(round_, Positions(*half)) for half in halves])
            while self.rounds and needed + sum(each.nbytes for each in self.rounds.values()) > MAX_BYTES:
                self.rounds.popitem(last=False)
            solved.reserve(rows)
            solved.fill(new)
            values = solved.look_up(positions)
        self.rounds[round_] = solved
        return values


@functools.lru_cache(maxsize=1)
def _cache_of(process: int) -> _Cache:
    """One a process: a forked child could inherit the lock while it is held."""
    return _Cache()

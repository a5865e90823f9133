"""The chances of positions, by dynamic programming.

A hash table leads from a key to a block of `chances`: one row for each number of dead cards, one column
for the side that sees the next card. A whole block costs little more than one entry, since the time goes
on finding its neighbours.
"""

import numpy as np

from trash_agents.solver.positions import (
    DIED,
    HERO,
    KEY,
    MAX_OUTCOMES,
    MOVER,
    OR_ELSE,
    RIVAL,
    is_finished,
    list_outcomes,
    live_cards,
    most_dead,
    open_slots,
)
from trash_agents.solver.scope import Pack, Style
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.jit import inlined, kernel

_LONGEST_BLOCK = 64
# Every finished round shares one of two constant blocks.
_WON, _LOST, FIRST_ROW = 0, _LONGEST_BLOCK, 2 * _LONGEST_BLOCK
_BLOCK = 1  # a row of the index is a key, then its block
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class PositionTable:
    """Positions for one pack and one pair of styles. `discover` keys, then `fill` them, smallest first."""

    def __init__(self, pack: Pack, styles: tuple[Style, Style]) -> None:
        self._pack = pack
        self._styles = np.array(styles, np.float64)
        self._index = np.zeros((1024, 2), np.int64)
        self._keys = 0
        self._chances = np.empty((0, 2))

    @property
    def index_bytes(self) -> int:
        return self._index.nbytes

    def discover(self, keys: Ints) -> Ints:
        """The keys that are new among these and all that can follow them, in rising order."""
        self._index, found = _discover(keys, self._index, self._keys, self._pack.locked, self._styles)
        self._keys += len(found)
        found.sort()
        return found

    def rows_for(self, keys: Ints) -> int:
        return _count_rows(keys, self._pack.blanks)

    def reserve(self, rows: int) -> None:
        """Make room for blocks in the rows from FIRST_ROW to `rows`. Memory is taken as they are written."""
        self._chances = np.empty((rows, 2))
        self._chances[_WON:_LOST], self._chances[_LOST:FIRST_ROW] = 1, 0

    def fill(self, keys: Ints, row: int, empty_stock: float) -> int:
        """Work out the blocks of these keys from `row` on, and return the next free row.

        `empty_stock` is the hero's chance once somebody has to draw from an empty stock.
        """
        blanks, locked = self._pack.blanks, self._pack.locked
        if row + self.rows_for(keys) > len(self._chances):
            raise MemoryError("The solver's table is full.")
        return _fill(keys, row, self._index, self._chances, blanks, locked, self._styles, empty_stock)

    def chances(self, keys: Ints, dead: Ints, mover: int) -> Doubles:
        """The hero's chance of the round in positions that are filled."""
        return _look_up(keys, dead, mover, self._index, self._chances, self._pack.blanks)


@inlined
def _place_of(index: Ints, key: int) -> int:
    """Where the key is, or else where it would go."""
    last = len(index) - 1
    place = np.int64(np.uint64(key) * _SCATTER >> np.uint64(34)) * len(index) >> 30
    while index[place, KEY] != key and index[place, KEY] != 0:
        place = (place + 1) & last
    return place  # type: ignore[return-value]


@inlined
def _block_of(index: Ints, key: int) -> int:
    if is_finished(key):
        return _LOST if open_slots(key, HERO) else _WON
    return index[_place_of(index, key), _BLOCK]


@inlined
def _note(index: Ints, key: int, found: Ints, count: int) -> int:
    if not is_finished(key):
        place = _place_of(index, key)
        if index[place, KEY] == 0:
            index[place, KEY] = found[count] = key
            return count + 1
    return count


@kernel
def _discover(roots: Ints, index: Ints, known: int, locked: bool, styles: Doubles) -> tuple[Ints, Ints]:
    outcomes, weights = np.empty((MAX_OUTCOMES, 3), np.int64), np.empty(MAX_OUTCOMES)
    found = np.empty(4 * MAX_OUTCOMES, np.int64)
    count = expanded = rooted = 0
    while expanded < count or rooted < len(roots):
        if count + 2 * MAX_OUTCOMES > len(found):
            longer = np.empty(2 * len(found), np.int64)
            for position in range(count):
                longer[position] = found[position]
            found = longer
        if 4 * (known + count + 2 * MAX_OUTCOMES) > 3 * len(index):
            larger = np.zeros((2 * len(index), 2), np.int64)
            for old in range(len(index)):
                if index[old, KEY]:
                    place = _place_of(larger, index[old, KEY])
                    larger[place, KEY], larger[place, _BLOCK] = index[old, KEY], index[old, _BLOCK]
            index = larger
        if expanded == count:
            while rooted < len(roots) and expanded == count:
                count = _note(index, roots[rooted], found, count)
                rooted += 1
            continue
        for mover in range(2):
            for outcome in range(list_outcomes(found[expanded], mover, locked, styles, outcomes, weights)):
                count = _note(index, outcomes[outcome, KEY], found, count)
        expanded += 1
    return index, found[:count]


@kernel
def _count_rows(keys: Ints, blanks: int) -> int:
    rows = 0
    for key in keys:
        rows += most_dead(key, blanks) + 1
    return rows


@kernel
def _fill(
    keys: Ints,
    row: int,
    index: Ints,
    chances: Doubles,
    blanks: int,
    locked: bool,
    styles: Doubles,
    empty_stock: float,
) -> int:
    outcomes, weights = np.empty((MAX_OUTCOMES, 3), np.int64), np.empty(MAX_OUTCOMES)
    starts = np.empty(MAX_OUTCOMES, np.int64)
    totals, best = np.empty((2, _LONGEST_BLOCK)), np.empty(_LONGEST_BLOCK)
    for key in keys:
        length = most_dead(key, blanks) + 1
        for mover in range(2):
            count = list_outcomes(key, mover, locked, styles, outcomes, weights)
            # In a loop of their own, so that the cache misses overlap.
            for outcome in range(count):
                starts[outcome] = _block_of(index, outcomes[outcome, KEY]) + outcomes[outcome, DIED]
            for dead in range(length):
                totals[mover, dead] = 0
            weight = 0.0
            for outcome in range(count):
                chooser, start = outcomes[outcome, MOVER], starts[outcome]
                if weights[outcome] != OR_ELSE:
                    weight = weights[outcome]
                    for dead in range(length):
                        best[dead] = chances[start + dead, chooser]
                else:
                    for dead in range(length):
                        chance = chances[start + dead, chooser]
                        best[dead] = max(best[dead], chance) if chooser == HERO else min(best[dead], chance)
                if outcome + 1 == count or weights[outcome + 1] != OR_ELSE:
                    for dead in range(length):
                        totals[mover, dead] += weight * best[dead]
        live, face_down = live_cards(key), open_slots(key, HERO) + open_slots(key, RIVAL)
        for dead in range(length):
            for mover in range(2):
                # A dead card passes the turn.
                total = totals[mover, dead] + (dead * chances[row + dead - 1, 1 - mover] if dead else 0)
                chances[row + dead, mover] = total / (live + dead) if live + dead > face_down else empty_stock
        index[_place_of(index, key), _BLOCK] = row
        row += length
    return row


@kernel
def _look_up(keys: Ints, dead: Ints, mover: int, index: Ints, chances: Doubles, blanks: int) -> Doubles:
    found = np.empty(len(keys))
    for position in range(len(keys)):
        key = keys[position]
        found[position] = chances[_block_of(index, key) + min(dead[position], most_dead(key, blanks)), mover]
    return found

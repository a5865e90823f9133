"""The values of a round's positions, by backward induction.

A key's whole block is worked out at once. That costs little more than one position would, since most of
the time goes on finding the blocks that follow it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from trash_agents.solver.key_index import KeyIndex
from trash_agents.solver.positions import (
    BEST_ENDINGS,
    ENDING_KEYS,
    HERO,
    ONE_HERO_SLOT,
    REVEALING,
    WORST_ENDINGS,
    live_cards,
    open_slots,
    rows_a_side,
    stage_of,
)
from trash_agents.solver.scope import RoundRules
from trash_agents.solver.styles import Styles
from trash_agents.solver.transitions import OR_ELSE, list_transitions
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import kernel

Progress = Callable[[float], None]

_KEYS_AT_A_TIME = 2048  # so that their transitions stay in the processor's cache
_DISCOVERY_SHARE = 0.3  # of the time


class Objective(NamedTuple):
    """What the hero maximises and the rival minimises."""

    payoffs: tuple[float, ...]
    """For each of the four endings."""
    empty_stock: float
    """A draw from an empty stock ends the round: at 1 as well as it still can for the hero, at 0 as badly."""


class Round(NamedTuple):
    """A round to be solved. Each objective is solved for separately, and has its own column of values."""

    rules: RoundRules
    styles: Styles
    objectives: tuple[Objective, ...]


class Positions(NamedTuple):
    keys: Ints
    movers: Ints
    """Who is about to see a card."""
    dead: Ints


class RoundValues:
    """The values of some of a round's keys. `discover` keys, `reserve` rows, then `fill` them in order."""

    def __init__(self, round_: Round) -> None:
        self._rules = round_.rules
        self._styles = np.array(round_.styles, np.float64)
        self._index = KeyIndex()
        payoffs = np.array([objective.payoffs for objective in round_.objectives]).T
        luck = np.array([objective.empty_stock for objective in round_.objectives])
        best, worst = payoffs[BEST_ENDINGS], payoffs[WORST_ENDINGS]
        self._at_empty_stock = np.ascontiguousarray(luck * best + (1 - luck) * worst)
        endings = np.array(ENDING_KEYS)
        rows = self.rows_for(endings[:1])
        # A block of scratch space, then one for each ending.
        self._values = np.repeat([np.zeros(len(luck)), *payoffs], rows, axis=0).copy()
        self._index.set_blocks(endings, rows * (1 + np.arange(len(endings))))
        self.next_row = len(self._values)
        """Where `fill` puts the next block."""

    @property
    def nbytes(self) -> int:
        return self._index.nbytes + self._values.nbytes

    def rows_for(self, keys: Ints) -> int:
        return 2 * int(rows_a_side(keys, self._rules.blanks).sum())

    def bytes_to_reserve(self, rows: int) -> int:
        """How much more memory `reserve` would take."""
        return max(rows - len(self._values), 0) * self._values[0].nbytes

    def reserve(self, rows: int) -> None:
        """Make room for this many rows in all."""
        if rows > len(self._values):
            self._values.resize((rows, self._values.shape[1]), refcheck=False)

    def discover(self, keys: Ints) -> Ints:
        """These keys and all that can follow them, without those already known, in rising order."""
        return self.with_successors(self._index.add(keys))

    def with_successors(self, new: Ints) -> Ints:
        """As `discover`, for the new keys that `try_look_up` has met."""
        found = [new]
        while len(found[-1]):
            following = (list_transitions(part, self._rules, self._styles).keys for part in _parts(found[-1]))
            found.append(np.concatenate([self._index.add(keys) for keys in following]))
        return np.sort(np.concatenate(found))

    def fill(self, keys: Ints) -> None:
        """Work out the blocks of keys in rising order, all of whose other successors are filled."""
        blanks = self._rules.blanks
        for part in _parts(keys):
            rows = rows_a_side(part, blanks)
            blocks = self.next_row + 2 * (np.cumsum(rows) - rows)
            self.next_row += 2 * int(rows.sum())
            if self.next_row > len(self._values):
                raise MemoryError("The solver has reserved too few rows.")
            self._index.set_blocks(part, blocks)
            ahead = list_transitions(part, self._rules, self._styles)
            targets = self._index.find(ahead.keys)
            targets += ahead.movers * rows_a_side(ahead.keys, blanks) + ahead.died
            _back_up(
                part,
                blocks,
                rows,
                targets,
                ahead.movers,
                ahead.weights,
                ahead.ends,
                self._rules.lone,
                self._at_empty_stock,
                self._values.reshape(-1),
            )

    def look_up(self, positions: Positions) -> Doubles:
        """Positions by objectives, for keys that are filled."""
        return self._read(self._index.find(positions.keys), positions)

    def try_look_up(self, positions: Positions) -> tuple[Doubles | None, Ints]:
        """As `look_up` if all the keys are known. If not, None and the new keys, for `with_successors`."""
        new, blocks = self._index.add_and_find(positions.keys)
        return None if len(new) else self._read(blocks, positions), new

    def _read(self, blocks: Ints, positions: Positions) -> Doubles:
        rows = rows_a_side(positions.keys, self._rules.blanks)
        return self._values.take(blocks + positions.movers * rows + np.minimum(positions.dead, rows - 1), 0)


def solve_round(round_: Round, positions: Positions, progress: Progress) -> Doubles:
    """Positions by objectives. It keeps nothing, and holds only a part of the values at any time."""
    solved, sizes = RoundValues(round_), np.arange(MAX_SLOTS + 1)
    open_now, found = positions.keys // ONE_HERO_SLOT, []
    for hero_open in sizes.tolist():
        found.append(solved.discover(positions.keys[open_now == hero_open]))
        progress(_DISCOVERY_SHARE * (hero_open / MAX_SLOTS) ** 3)
    keys = np.concatenate(found)
    del found
    keys.sort()

    # No card closes two slots, so the keys with n open slots for the hero need only those with n - 1.
    # Even and odd layers therefore take turns in two stretches of rows.
    layers = np.split(keys, np.searchsorted(keys, ONE_HERO_SLOT * sizes[1:]))
    even, odd = (max(map(solved.rows_for, layers[start::2])) for start in (0, 1))
    first_row, filled = solved.next_row, 0
    solved.reserve(first_row + even + odd)
    values = np.empty((len(open_now), len(round_.objectives)))
    for hero_open, layer in enumerate(layers):
        solved.next_row = first_row + hero_open % 2 * even
        for part in _parts(layer):
            solved.fill(part)
            filled += len(part)
            progress(_DISCOVERY_SHARE + (1 - _DISCOVERY_SHARE) * filled / len(keys))
        here = open_now == hero_open
        values[here] = solved.look_up(Positions(*(column[here] for column in positions)))
    return values


def _parts(keys: Ints) -> Iterator[Ints]:
    return (keys[start : start + _KEYS_AT_A_TIME] for start in range(0, len(keys), _KEYS_AT_A_TIME))


@kernel
def _back_up(
    keys: Ints,
    blocks: Ints,
    side_rows: Ints,
    targets: Ints,
    movers: Ints,
    weights: Doubles,
    ends: Ints,
    lone: int,
    at_empty_stock: Doubles,
    values: Doubles,
) -> None:
    """The Bellman backup of each key's block. `targets` are the rows that its transitions lead to.

    `values` is flat, and its first rows are scratch space for the best of a choice.
    """
    columns = at_empty_stock.shape[1]
    for number in range(len(keys)):
        key, width = keys[number], side_rows[number] * columns

        # The sum over the live cards, for all numbers of dead cards at once.
        for run in range(2 * number, 2 * number + 2):
            total = non_negative(blocks[number] * columns + run % 2 * width)
            for cell in range(width):
                values[total + cell] = 0
            step, dead_card = ends[run - 1] if run else 0, ends[run] - 1
            while step < dead_card:
                weight, best = weights[step], non_negative(targets[step] * columns)
                step += 1
                while weights[step] == OR_ELSE:
                    other, maximises = non_negative(targets[step] * columns), movers[step] == HERO
                    for cell in range(width):
                        one, two = values[best + cell], values[other + cell]
                        values[cell] = one if (one > two) == maximises else two
                    best, step = 0, step + 1
                for cell in range(width):
                    values[total + cell] += weight * values[best + cell]

        # The dead cards, which lead to the row before, and the division that makes the sum a mean.
        live, face_down, finished = live_cards(key), -lone, 0
        for side in range(2):
            face_down += open_slots(key, side)
            finished += (1 + side) * (open_slots(key, side) == 0)
        if stage_of(key) == REVEALING:
            face_down = 0  # it needs no stock
        block = blocks[number] * columns
        hero_next, rival_next = targets[ends[2 * number] - 1], targets[ends[2 * number + 1] - 1]
        dead = column = 0
        for cell in range(width):
            hero, rival = non_negative(block + cell), non_negative(block + width + cell)
            before = cell - columns if dead else cell
            if live + dead > face_down:
                one_card = 1 / (live + dead)
                values[hero] += dead * values[non_negative(hero_next * columns + before)]
                values[rival] += dead * values[non_negative(rival_next * columns + before)]
                values[hero] *= one_card
                values[rival] *= one_card
            else:
                values[hero] = values[rival] = at_empty_stock[finished, column]
            if lone:
                values[rival] = values[hero] - 1  # the rival only counts the turn that has ended
            column += 1
            if column == columns:
                dead, column = dead + 1, 0

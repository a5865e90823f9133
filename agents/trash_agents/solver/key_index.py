"""A hash map from keys to the first row of their blocks, which takes whole arrays at a time."""

import numpy as np

from trash_env.support.arrays import Ints
from trash_env.support.jit import kernel

_KEY, _BLOCK = 0, 1
_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)
_FEWEST_PLACES = 1024


def index_bytes(keys: int) -> int:
    return 16 * _places_for(keys)


def _places_for(keys: int) -> int:
    """A power of two, of which at most half are taken."""
    return max(1 << (2 * keys - 1).bit_length(), _FEWEST_PLACES)


class KeyIndex:
    """Open addressing with linear probing. 0 marks a free place, and is no key."""

    def __init__(self) -> None:
        self._entries = np.zeros((_FEWEST_PLACES, 2), np.int64)
        self._count = 0

    @property
    def nbytes(self) -> int:
        return self._entries.nbytes

    def add(self, keys: Ints) -> Ints:
        """Returns those of the keys that are new, each once."""
        self._make_room(len(keys))
        return self._place(keys)[1]

    def add_and_find(self, keys: Ints) -> tuple[Ints, Ints]:
        """`add` and `find` in one pass. New keys have no block yet."""
        self._make_room(len(keys))
        places, new = self._place(keys)
        return new, self._blocks_at(places)

    def find(self, keys: Ints) -> Ints:
        """The blocks of keys that have been added."""
        return self._blocks_at(self._place(keys)[0])

    def set_blocks(self, keys: Ints, blocks: Ints) -> None:
        self._entries[self._place(keys)[0], _BLOCK] = blocks

    def _blocks_at(self, places: Ints) -> Ints:
        return self._entries.reshape(-1).take(2 * places + _BLOCK)

    def _make_room(self, more: int) -> None:
        size = _places_for(self._count + more)
        if size > len(self._entries):
            old = self._entries[self._entries[:, _KEY] != 0]
            self._entries, self._count = np.zeros((size, 2), np.int64), 0
            self.set_blocks(old[:, _KEY], old[:, _BLOCK])

    def _place(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where each key is, and the keys that had to be added."""
        places, new = np.empty((2, len(keys)), np.int64)
        added = _find_or_add(self._entries, np.ascontiguousarray(keys), places, new)
        self._count += added
        return places, new[:added].copy()


@kernel
def _find_or_add(entries: Ints, keys: Ints, places: Ints, new: Ints) -> int:
    added, size = 0, len(entries)
    for number in range(len(keys)):
        key = keys[number]
        place = np.int64(np.uint64(key) * _FIBONACCI >> np.uint64(34)) * size >> 30
        while entries[place, _KEY] != key and entries[place, _KEY] != 0:
            place = (place + 1) & (size - 1)
        if entries[place, _KEY] == 0:
            entries[place, _KEY] = new[added] = key
            added += 1
        places[number] = place
    return added

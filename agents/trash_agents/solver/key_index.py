"""A hash map from keys to the first row of their blocks, which takes whole arrays at a time."""

import numpy as np

from trash_env.support.arrays import Ints
from trash_env.support.jit import kernel

_KEY, _BLOCK = 0, 1
_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)
_MOST_LOAD = 0.75


class KeyIndex:
    """Open addressing with linear probing. 0 marks a free place, and is no key."""

    def __init__(self) -> None:
        self._entries = np.zeros((1024, 2), np.int64)
        self._count = 0

    @property
    def nbytes(self) -> int:
        return self._entries.nbytes

    def add(self, keys: Ints) -> Ints:
        """Returns those of the keys that are new, each once."""
        return self._place(keys)[1]

    def blocks(self, keys: Ints) -> tuple[Ints, Ints]:
        """Each key's block, and as `add` the new keys, which have no block yet."""
        places, new = self._place(keys)
        return self._entries.reshape(-1).take(2 * places + _BLOCK), new

    def set_blocks(self, keys: Ints, blocks: Ints) -> None:
        places, _ = self._place(keys)
        self._entries[places, _BLOCK] = blocks

    def _place(self, keys: Ints) -> tuple[Ints, Ints]:
        size = len(self._entries)
        while self._count + len(keys) > _MOST_LOAD * size:
            size *= 2
        if size > len(self._entries):
            old = self._entries[self._entries[:, _KEY] != 0]
            self._entries, self._count = np.zeros((size, 2), np.int64), 0
            self.set_blocks(old[:, _KEY], old[:, _BLOCK])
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

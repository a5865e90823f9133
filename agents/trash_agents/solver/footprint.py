"""How much memory the values of perfect play take, found quickly and before it is taken.

Where both sides may leave discards, a rank that only one side can use turns up with one, two or three
unseen copies alike. So a search that merges those three cases visits few keys, and can count the rest.
"""

import numpy as np

from trash_agents.solver.cache import MAX_BYTES, SPARE_ROWS
from trash_agents.solver.deals import WORST_AND_BEST, Sizes, count_objectives, fresh_deals, sizes_by_round
from trash_agents.solver.key_index import KeyIndex, index_bytes
from trash_agents.solver.positions import HERO, ONE_RIVAL_SLOT, RIVAL, rows_a_side
from trash_agents.solver.scope import RoundRules
from trash_agents.solver.styles import PLAYS
from trash_agents.solver.transitions import list_transitions
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.arrays import Ints

_PERFECT = PLAYS["perfect"]


def require_room_for_perfect(rules: Rules) -> None:
    """Refuse rules whose perfect values would not fit in the cache."""
    needed, row_bytes = 0.0, 8 * len(WORST_AND_BEST) * count_objectives(rules, _PERFECT)
    for sizes in reversed(sizes_by_round(rules, _PERFECT)):
        keys, rows = count_perfect(rules, sizes)
        needed += index_bytes(keys) + row_bytes * rows * SPARE_ROWS
        if needed > MAX_BYTES:
            raise InputError(
                f"The values of perfect play under {rules} do not fit in {MAX_BYTES / 1e9:g} GB of memory. "
                "Use steady play, or a smaller layout."
            )


def count_perfect(rules: Rules, sizes: list[Sizes]) -> tuple[int, int]:
    """The keys that can follow these deals, and their rows. With a flip or a starter, a few too many."""
    round_rules, styles = RoundRules.of(rules, sizes[0]), np.array(_PERFECT, np.float64)
    index, keys, rows = KeyIndex(), 0, 0
    new = index.add(fresh_deals(round_rules, sizes).keys)
    while len(new := new[new >= ONE_RIVAL_SLOT]):  # all but the endings
        stands_for = np.ones_like(new)
        for side in (HERO, RIVAL):
            merged = new >> 16 * side & 15
            stands_for *= (merged + 1) * (merged + 2) // 2  # the ways to share them among three cases
        keys += int(stands_for.sum())
        rows += 2 * int(stands_for @ rows_a_side(new, round_rules.blanks))
        new = index.add(_merged(list_transitions(new, round_rules, styles).keys))
    return keys, rows


def _merged(keys: Ints) -> Ints:
    """With each side's own ranks of two or three unseen copies counted as having one."""
    for one_copy in (16 * HERO, 16 * RIVAL):
        for field in (one_copy + 4, one_copy + 8):
            ranks = keys >> field & 15
            keys = keys + (ranks << one_copy) - (ranks << field)
    return keys

"""The heuristic bots."""

from typing import NamedTuple

import numpy as np

from trash_env.core.observation import can_use_slot
from trash_env.core.seeds import below
from trash_env.indexes import (
    AT_PHASE,
    AT_SEATS,
    AT_UNSEEN,
    DRAW,
    FINISHED,
    FIRST_SLOT,
    N_ACTIONS,
    SEAT_WIDTH,
    STANDING,
    TAKE,
    WILD,
)
from trash_env.policy import BasePolicy
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Int8s, Ints, Seeds
from trash_env.support.intrinsics import nonzero_bits
from trash_env.support.jit import inlined, kernel

_LOWEST, _AT_RANDOM, _SCARCEST = 0, 1, 2


class _Habits(NamedTuple):
    takes: int
    """How many usable discards out of four it takes."""
    slots: int


BOTS = {
    "random": _Habits(2, _AT_RANDOM),
    "draw-only": _Habits(0, _LOWEST),
    "greedy": _Habits(4, _LOWEST),
    "counter": _Habits(4, _SCARCEST),
    "easy": _Habits(1, _AT_RANDOM),
    "medium": _Habits(3, _AT_RANDOM),
}

# For each set of slots: its size, and its members as actions in rising order.
_MEMBERS = np.arange(1 << MAX_SLOTS)[:, None] >> np.arange(MAX_SLOTS) & 1
_SIZES = _MEMBERS.sum(axis=1).astype(np.int8)
_ACTIONS = np.where(_SIZES[:, None], FIRST_SLOT + np.argsort(-_MEMBERS, kind="stable"), DRAW).astype(np.int8)


class Bot(BasePolicy):
    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._habits = BOTS[name]

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions = np.empty(len(masks), np.int64)
        _act(observations, masks, noise, *self._habits, self.rules.locked_wilds, actions)
        return actions


@kernel
def _act(
    observations: Int8s, masks: Int8s, noise: Seeds, takes: int, slots: int, locked_wilds: bool, actions: Ints
) -> None:
    for row in range(len(masks)):
        allowed = nonzero_bits(masks, row * N_ACTIONS, N_ACTIONS)
        legal = allowed >> FIRST_SLOT
        # Written without branches on the kind of decision, which a processor cannot predict.
        slot_action = _ACTIONS[legal, below(noise[row], _SIZES[legal]) if slots == _AT_RANDOM else 0]
        actions[row] = slot_action + TAKE * (
            (allowed >> TAKE) & (below(noise[row], 4) < takes) & (legal == 0)
        )
        if slots == _SCARCEST and legal and observations[row, AT_PHASE] == WILD:
            actions[row] = FIRST_SLOT + _scarcest(observations, row, legal, locked_wilds)


@inlined
def _scarcest(observations: Int8s, row: int, legal: int, locked_wilds: bool) -> int:
    """The slot with the fewest unseen copies; then one that no opponent can use; then the lowest."""
    best, best_cost = 0, 1 << 30
    for slot in range(MAX_SLOTS):
        if legal >> slot & 1:
            contested = False
            for start in range(AT_SEATS + SEAT_WIDTH, observations.shape[1], SEAT_WIDTH):
                playing = observations[row, start + STANDING] != FINISHED
                contested |= playing & can_use_slot(observations[row, start + slot], locked_wilds)
            cost = 2 * observations[row, AT_UNSEEN + slot] + contested
            if cost < best_cost:
                best, best_cost = slot, cost
    return best

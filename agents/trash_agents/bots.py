"""The heuristic bots, and the habit of overlooking discards, which weakens any player."""

import numbers
import reprlib
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from trash_env.core.actions import checked_actions
from trash_env.core.observation import can_use_slot, checked_decisions
from trash_env.core.seeds import below, checked_seed, derive
from trash_env.errors import InputError
from trash_env.indexes import (
    AT_PHASE,
    AT_SEATS,
    AT_UNSEEN,
    DRAW,
    FINISHED,
    FIRST_SLOT,
    N_ACTIONS,
    OPEN,
    SEAT_WIDTH,
    STANDING,
    TAKE,
    WILD,
)
from trash_env.policy import BasePolicy, Policy, is_built_in
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Bools, Int8s, Ints, Seeds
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
LEVELS = {"easy": 0.9, "medium": 0.4, "hard": 0.0}
"""A game's levels, each with its chance of `overlooking`. They are not the bots of the same names."""

# For each set of slots: its size, and its members as actions in rising order.
_MEMBERS = np.arange(1 << MAX_SLOTS)[:, None] >> np.arange(MAX_SLOTS) & 1
_SIZES = _MEMBERS.sum(axis=1).astype(np.int8)
_ACTIONS = np.where(_SIZES[:, None], FIRST_SLOT + np.argsort(-_MEMBERS, kind="stable"), DRAW).astype(np.int8)


class Bot(BasePolicy):
    def __init__(self, name: str, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._habits = BOTS[name]

    def likeness(self) -> Hashable:
        return self._habits, self._habits.slots == _SCARCEST and self.rules.locked_wilds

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


def overlooking(player: Policy, rules: Rules, chance: float, seed: int | None = None) -> Policy:
    """The player, but each time that it would take the discard, it draws instead with this chance.

    It never overlooks a card that finishes its layout, which would look broken and not weak.
    """
    if isinstance(chance, bool) or not isinstance(chance, numbers.Real) or not 0 <= float(chance) <= 1:
        raise InputError(f"overlooks is a chance from 0 to 1, not {reprlib.repr(chance)}.")
    if not chance:
        return player
    if isinstance(player, BasePolicy) and is_built_in(player):
        return _OverlookingBuiltIn(player, rules, float(chance), seed)
    return _Overlooking(player, rules, float(chance), seed)


class _OverlookingBuiltIn(BasePolicy):
    def __init__(self, player: BasePolicy, rules: Rules, chance: float, seed: int | None) -> None:
        super().__init__(rules, seed)
        self._player, self._chance = player, chance

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        # The player gets bits of its own, so that its choice and the overlooking are independent.
        actions = self._player.act_with_noise(observations, masks, _other_bits(noise))
        return _overlook(actions, _may_overlook(observations, masks), noise, self._chance)


class _Overlooking:
    """Round a user's player. It is no `BasePolicy`, so it is always asked through `act`, on one thread."""

    def __init__(self, player: Policy, rules: Rules, chance: float, seed: int | None) -> None:
        self.rules = rules
        self._player, self._chance = player, chance
        # Jumped, because the player may have been given the same seed.
        self._bits = np.random.PCG64(checked_seed(seed)).jumped()

    def act(self, observations: Int8s, masks: Int8s) -> Ints:
        # First, because the player may overwrite what it is given.
        may = _may_overlook(*checked_decisions(observations, masks, self.rules.players))
        answer = self._player.act(observations, masks)
        single = np.ndim(observations) == 1
        actions = checked_actions(np.ravel(answer) if single else answer, len(may))
        actions = _overlook(actions, may, self._bits.random_raw(len(may)), self._chance)
        return actions[0] if single else actions


def _may_overlook(observations: Int8s, masks: Int8s) -> Bools:
    may: Bools = (masks[:, TAKE] != 0) & (masks[:, DRAW] != 0) & (observations[:, AT_SEATS + OPEN] > 1)
    return may


def _overlook(actions: Ints, may: Bools, noise: Seeds, chance: float) -> Ints:
    return np.where(may & (actions == TAKE) & ((noise >> np.uint64(11)) < chance * 2**53), DRAW, actions)


@kernel
def _other_bits(noise: Seeds) -> Seeds:
    bits = np.empty_like(noise)
    for row in range(len(noise)):
        bits[row] = derive(noise[row], 0)
    return bits

"""A weaker version of any player: one that now and then does not notice a discard that it could use."""

import numbers
import reprlib

import numpy as np

from trash_env.core.actions import checked_actions
from trash_env.core.seeds import checked_seed, derive
from trash_env.errors import InputError
from trash_env.indexes import DRAW, TAKE
from trash_env.policy import BasePolicy, Policy, is_built_in
from trash_env.rules import Rules
from trash_env.support.arrays import Int8s, Ints, Seeds
from trash_env.support.jit import kernel


def overlooking(player: Policy, rules: Rules, chance: float, seed: int | None = None) -> Policy:
    """The player, but each time that it would take the discard, it draws instead with this chance."""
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
        return _overlook(actions, masks, noise, self._chance)


class _Overlooking:
    """Round a user's player. It is no `BasePolicy`, so it is always asked through `act`, on one thread."""

    def __init__(self, player: Policy, rules: Rules, chance: float, seed: int | None) -> None:
        self.rules = rules
        self._player, self._chance = player, chance
        # Jumped, because the player may have been given the same seed.
        self._bits = np.random.PCG64(checked_seed(seed)).jumped()

    def act(self, observations: Int8s, masks: Int8s) -> Ints:
        legal = np.array(masks, ndmin=2)  # a copy: the player may overwrite what it is given
        answer = self._player.act(observations, masks)
        single = np.ndim(observations) == 1
        actions = checked_actions(np.ravel(answer) if single else answer, len(legal))
        actions = _overlook(actions, legal, self._bits.random_raw(len(legal)), self._chance)
        return actions[0] if single else actions


def _overlook(actions: Ints, masks: Int8s, noise: Seeds, chance: float) -> Ints:
    # An illegal answer is passed on, to be refused.
    takes = (actions == TAKE) & (masks[:, TAKE] != 0) & (masks[:, DRAW] != 0)
    return np.where(takes & ((noise >> np.uint64(11)) < chance * 2**53), DRAW, actions)


@kernel
def _other_bits(noise: Seeds) -> Seeds:
    bits = np.empty_like(noise)
    for row in range(len(noise)):
        bits[row] = derive(noise[row], 0)
    return bits

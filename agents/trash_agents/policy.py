"""The base of every policy that this package ships."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trash_env.core.observation import checked_decisions
from trash_env.core.seeds import checked_seed
from trash_env.rules import Rules
from trash_env.support.arrays import Int8s, Ints, Seeds


class BasePolicy(ABC):
    """Checks what it is given, and keeps its own generator."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._bits = np.random.SFC64(checked_seed(seed))

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Ints:
        """One action for each row, or a single action for a single observation. An all-zero mask gives 0."""
        seen, legal = checked_decisions(observations, masks, self.rules.players)
        actions = self.act_with_noise(seen, legal, self._bits.random_raw(len(seen)))
        return actions[0] if np.ndim(observations) == 1 else actions

    @abstractmethod
    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        """As `act`, on checked input, with all randomness from one word a row. Safe across threads."""


class ValueFunction(Protocol):
    """Judges positions: at a decision, or before a card is seen (see `trash_env.lookahead`)."""

    @property
    def description(self) -> str:
        """Which values these are, in a few words."""

    def values(self, observations: Int8s) -> NDArray[np.float64]:
        """Rows by seats, counted from the observer, who is to move: each seat's chance of winning the game.

        For a lone player, minus the number of turns still to be finished.
        """

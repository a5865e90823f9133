"""What the solver returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trash_agents.solver.estimates import EXACT_WITHIN
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.values import best_actions
from trash_env.indexes import N_ACTIONS
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles


@dataclass(frozen=True, eq=False)
class Solution:
    """Player A's share of the win, in which a tie counts half, or the turns that A expects to need alone.

    A moves first unless said. The arrays are indexed [A's slots - 1][B's - 1], and alone [A's slots - 1].
    """

    rules: Rules
    play: str
    against: str | None
    sizes: tuple[int, ...]
    round: float
    """Of one round, played for its own sake."""
    match: float
    match_moving_second: float
    round_table: Doubles
    """`round` for every pair of sizes."""
    match_table: Doubles
    """`match` for every pair of sizes."""
    empty_stock_bound: float
    """The most that any figure changes if an empty stock counts as the best ending, not the worst."""

    @property
    def match_alternating(self) -> float:
        """The share of matches that A wins if the players take turns to start."""
        return (self.match + self.match_moving_second) / 2

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.round,
            "match": self.match,
            "match_moving_second": self.match_moving_second,
            "match_alternating": self.match_alternating,
            "empty_stock_bound": self.empty_stock_bound,
            "rules": self.rules.model_dump(mode="json"),
            "play": self.play,
            "against": self.against,
            "sizes": list(self.sizes),
            "round_table": self.round_table.tolist(),
            "match_table": self.match_table.tolist(),
        }


class ActionValue(NamedTuple):
    action: int
    round: float
    match: float


@dataclass(frozen=True)
class PositionSolution:
    """As `Solution`, for the player to move, after each legal action."""

    rules: Rules
    play: str
    against: str | None
    actions: tuple[ActionValue, ...]
    empty_stock_bound: float

    @property
    def exact(self) -> bool:
        """False where the stock may run out. The figures are then estimates from bounds and rollouts."""
        return self.empty_stock_bound <= EXACT_WITHIN

    @property
    def best(self) -> ActionValue:
        values = np.full((1, N_ACTIONS), np.nan)
        for action, _, match in self.actions:
            values[0, action] = -match if self.rules.players == 1 else match
        return next(each for each in self.actions if each.action == best_actions(values)[0])

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.best.round,
            "match": self.best.match,
            "actions": [{"name": ACTION_NAMES[value.action], **value._asdict()} for value in self.actions],
            "exact": self.exact,
            "empty_stock_bound": self.empty_stock_bound,
            "rules": self.rules.model_dump(mode="json"),
            "play": self.play,
            "against": self.against,
        }

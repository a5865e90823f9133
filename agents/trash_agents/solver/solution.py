"""What the solver returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_env.core.actions import ACTION_NAMES
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles


@dataclass(frozen=True, eq=False)
class Solution:
    """The chances of player A, who moves first unless said. Tables are indexed [A's slots - 1][B's - 1]."""

    rules: Rules
    play: str
    against: str | None
    sizes: tuple[int, int]
    round: float
    match: float
    match_moving_second: float
    round_table: Doubles
    match_table: Doubles
    empty_stock_bound: float
    """The most that any of these figures changes if an empty stock counts as a win instead of a loss."""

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
    """The chances of the player to move, after each legal action."""

    rules: Rules
    play: str
    against: str | None
    actions: tuple[ActionValue, ...]
    empty_stock_bound: float

    @property
    def best(self) -> ActionValue:
        return max(self.actions, key=lambda value: value.match)

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.best.round,
            "match": self.best.match,
            "actions": [{"name": ACTION_NAMES[value.action], **value._asdict()} for value in self.actions],
            "empty_stock_bound": self.empty_stock_bound,
            "rules": self.rules.model_dump(mode="json"),
            "play": self.play,
            "against": self.against,
        }

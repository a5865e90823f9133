"""What the solver returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_env.core.actions import ACTION_NAMES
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
    match_table: Doubles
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
    def best(self) -> ActionValue:
        fewest_or_most = min if self.rules.players == 1 else max
        return fewest_or_most(self.actions, key=lambda value: value.match)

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

"""What was measured of one player."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_agents.evaluation.marks import Mistake
from trash_agents.evaluation.tally import Interval


@dataclass(frozen=True)
class Score:
    mean: float
    """The win rate, or a lone player's mean turns."""
    ci95: Interval
    variance: float
    """Of one deal's score, over all its rotations."""
    lone: bool

    @property
    def win_rate(self) -> float:
        """NaN for a lone player."""
        return math.nan if self.lone else self.mean

    @property
    def mean_turns(self) -> float:
        """NaN unless the player is alone."""
        return self.mean if self.lone else math.nan

    @property
    def margin(self) -> float:
        """The longer arm of the interval."""
        return max(self.mean - self.ci95[0], self.ci95[1] - self.mean)

    def to_json(self) -> dict[str, Any]:
        score = {"win_rate": None, "mean_turns": self.mean} if self.lone else {"win_rate": self.mean}
        return {**score, "ci95": list(self.ci95)}


class KindMarks(NamedTuple):
    """One kind of decision. Each figure is a mean per match."""

    kind: str
    choices: float
    mistakes: float
    given_away: float


@dataclass(frozen=True)
class Marks:
    given_away: float
    """The chance of winning that the player gives away in a match, on average."""
    ci95: Interval
    kinds: tuple[KindMarks, ...]
    costliest: tuple[Mistake, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "given_away": self.given_away,
            "ci95": list(self.ci95),
            "kinds": [kind._asdict() for kind in self.kinds],
            "costliest": [mistake.to_json() for mistake in self.costliest],
        }


@dataclass(frozen=True)
class PlayerResult(Score):
    """A player's raw score, and what else was measured."""

    name: str
    luck_free: Score | None
    marks: Marks | None
    combined: Score | None = None
    """The luck-free matches and the raw score of the rest, each weighted by its precision."""

    @property
    def best_estimate(self) -> Score:
        """Whichever of the raw, the luck-free and the combined score has the narrowest interval."""
        return min(filter(None, (self, self.luck_free, self.combined)), key=lambda score: score.margin)

    @property
    def sharpest(self) -> Score:
        """Release 1's name for `best_estimate`."""
        return self.best_estimate

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **super().to_json(),
            "luck_free": self.luck_free and self.luck_free.to_json(),
            "best_estimate": Score.to_json(self.best_estimate),
            "marks": self.marks and self.marks.to_json(),
        }

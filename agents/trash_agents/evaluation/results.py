"""What an evaluation found, as data and in words."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_agents.evaluation.marks import Mistake
from trash_agents.evaluation.tally import Interval
from trash_agents.solver import RANDOM_WILDS, ceiling, is_solved
from trash_env.rules import Rules
from trash_env.support.versions import JSON_OUTPUT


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

    @property
    def sharpest(self) -> Score:
        """Whichever of the raw and the luck-free score has the narrower interval."""
        return self.luck_free if self.luck_free and self.luck_free.margin < self.margin else self

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **super().to_json(),
            "luck_free": self.luck_free and self.luck_free.to_json(),
            "marks": self.marks and self.marks.to_json(),
        }


class Ceiling(NamedTuple):
    """The most that anyone can win against a bot, the seats alternating."""

    against: str
    win_rate: float

    def __str__(self) -> str:
        if self.against == RANDOM_WILDS:
            return f"Perfect play wins {self.win_rate:.2%} against a greedy that places its wilds at random."
        return f"The ceiling is {self.win_rate:.2%}: even perfect play wins no more against {self.against}."


@dataclass(frozen=True)
class Evaluation:
    rules: Rules
    seed: int
    matches: int
    truncated: int
    """Matches stopped at the turn limit. They count as ties, and a lone player's as the turns played."""
    luck_free_matches: int
    values: str | None
    """Which values measured the luck."""
    players: tuple[PlayerResult, ...]
    steady_opponent: str | None = None
    """greedy or counter, if that bot is one of the players."""

    @property
    def ceiling(self) -> Ceiling | None:
        return ceiling_against(self.steady_opponent, self.rules)

    def standing(self, player: int = 0) -> str:
        """stronger, weaker or not distinguishable: this player, against a fair share of the wins."""
        low, high = self.players[player].sharpest.ci95
        fair = 1 / len(self.players)
        return "stronger" if low > fair else "weaker" if high < fair else "not distinguishable"

    def verdict(self, player: int = 0) -> str:
        """This player's result as a sentence."""
        name, score = self.players[player].name, self.players[player].sharpest
        if score.lone:
            return f"{name} needs {with_margin(score.mean, score.margin)} turns."
        others = [each.name for index, each in enumerate(self.players) if index != player]
        rivals = others[0] if len(set(others)) == 1 else "the rest of the table"
        fair, standing = 1 / len(self.players), self.standing(player)
        if standing == "not distinguishable":
            reach = max(fair - score.ci95[0], score.ci95[1] - fair)
            return f"{name} is not distinguishable from {rivals} within ± {rounded_up(100 * reach)} points."
        gap = with_margin(100 * abs(score.mean - fair), 100 * score.margin)
        side = "above" if standing == "stronger" else "below"
        return f"{name} is {standing} than {rivals}: {gap} points {side} a fair share of {100 * fair:.3g}%."

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_OUTPUT.version,
            "rules": self.rules.model_dump(mode="json"),
            "seed": self.seed,
            "matches": self.matches,
            "truncated": self.truncated,
            "luck_free_matches": self.luck_free_matches,
            "values": self.values,
            "players": [player.to_json() for player in self.players],
            "verdict": self.verdict(),
            "ceiling": self.ceiling and self.ceiling._asdict(),
        }


def compare_lone(first: PlayerResult, second: PlayerResult) -> str:
    """Two lone players' results as a sentence. Cautious, since it ignores that they had the same deals."""
    gap = second.sharpest.mean - first.sharpest.mean
    margin = math.hypot(first.sharpest.margin, second.sharpest.margin)
    if abs(gap) <= margin:
        reach = rounded_up(abs(gap) + margin)
        return f"{first.name} is not distinguishable from {second.name} within ± {reach} turns."
    standing, side = ("stronger", "fewer") if gap > 0 else ("weaker", "more")
    return f"{first.name} is {standing} than {second.name}: {with_margin(abs(gap), margin)} turns {side}."


def with_margin(value: float, margin: float) -> str:
    """`value ± margin`, to as many places as the margin deserves."""
    return f"{value:.{_places(margin)}f} ± {rounded_up(margin)}"


def rounded_up(margin: float) -> str:
    places = _places(margin)
    return f"{math.ceil(round(margin * 10**places, 6)) / 10**places:.{places}f}"


def _places(margin: float) -> int:
    """Enough for two significant digits."""
    return min(max(1 - math.floor(math.log10(margin or 1)), 0), 6)


@functools.lru_cache(maxsize=32)
def ceiling_against(bot: str | None, rules: Rules) -> Ceiling | None:
    """Known against greedy and counter where the game is solved. Takes about a second the first time."""
    if bot not in ("greedy", "counter") or rules.players != 2 or not is_solved(rules):
        return None
    locks_lowest = bot == "greedy" and rules.locked_wilds and rules.wild_ranks
    against = RANDOM_WILDS if locks_lowest else bot
    return Ceiling(against, ceiling(against, rules))

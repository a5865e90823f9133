"""What an evaluation found, in figures and in words. A sentence says only what was measured."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_agents.evaluation.intervals import Interval
from trash_agents.evaluation.marks import Mistake
from trash_agents.solver.ceilings import Ceiling, ceiling_against
from trash_env.rules import Rules
from trash_env.support.versions import JSON_OUTPUT


@dataclass(frozen=True)
class Score:
    """A mean and its 95% interval."""

    mean: float
    """The win rate, or a lone player's mean turns."""
    ci95: Interval
    """Its two ends."""
    variance: float
    """Of one deal's score, over all its rotations."""
    lone: bool
    """Whether the player is alone."""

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
    """A player's regret, by the solver's values."""

    given_away: float
    """The chance of winning that the player gives away in a match, on average."""
    ci95: Interval
    """Its two ends."""
    kinds: tuple[KindMarks, ...]
    """For each `kind` of decision, its `choices`, `mistakes` and `given_away` in a match."""
    costliest: tuple[Mistake, ...]
    """The worst of each kind: its regret as `cost`, the actions `played` and `best`, and the `table`."""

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

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **super().to_json(),
            "luck_free": self.luck_free and self.luck_free.to_json(),
            "best_estimate": Score.to_json(self.best_estimate),
            "marks": self.marks and self.marks.to_json(),
        }


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found."""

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
    precision: float | None = None
    """The margin that was asked for. `margin` is larger only if the matches ran out first."""
    same_as: tuple[int, ...] = ()
    """For each player, the first of the list that is the same policy."""
    estimated_choices: int = 0
    """How many choices were marked by an estimate, because the stock might have run out."""

    @property
    def ceiling(self) -> Ceiling | None:
        """What perfect play wins against greedy or counter, if one of them plays and the game is solved."""
        return ceiling_against(self.steady_opponent, self.rules)

    @property
    def margin(self) -> float:
        """The widest margin among the players' best estimates."""
        return max(player.best_estimate.margin for player in self.players)

    def standing(self, player: int = 0) -> str:
        """stronger, weaker or not distinguishable: this player, against a fair share of the wins.

        It compares the player with another only if that one fills all the other seats.
        """
        return _standing_of(self.players[player].best_estimate, len(self.players))

    def verdict(self, player: int = 0) -> str:
        """This player's result as a sentence."""
        rivals = list(range(len(self.players)))
        del rivals[player]
        policies = {self.same_as[rival] for rival in rivals} if self.same_as else rivals
        rival = self.players[rivals[0]].name if len(policies) == 1 else None
        return _verdict_on(self.players[player], len(self.players), rival)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_OUTPUT.version,
            "rules": self.rules.model_dump(mode="json"),
            "seed": self.seed,
            "matches": self.matches,
            "truncated": self.truncated,
            "luck_free_matches": self.luck_free_matches,
            "precision": self.precision,
            "values": self.values,
            "estimated_choices": self.estimated_choices,
            "players": [player.to_json() for player in self.players],
            "verdict": self.verdict(),
            "ceiling": self.ceiling and self.ceiling._asdict(),
        }


def _standing_of(score: Score, seats: int) -> str:
    """stronger, weaker or not distinguishable: against a fair share of the wins."""
    low, high = score.ci95
    return "stronger" if low > 1 / seats else "weaker" if high < 1 / seats else "not distinguishable"


def _verdict_on(player: PlayerResult, seats: int, rival: str | None) -> str:
    """`rival` fills all the other seats, or is None if they differ.

    Among different rivals, more than a fair share shows only that: the second best of three can have it.
    """
    name, score = player.name, player.best_estimate
    if score.lone:
        return f"{name} needs {with_margin(score.mean, score.margin)} turns."
    fair, standing = 1 / seats, _standing_of(score, seats)
    share = f"a fair share of {100 * fair:.3g}%"
    if standing == "not distinguishable":
        reach = rounded_up(100 * max(fair - score.ci95[0], score.ci95[1] - fair))
        if rival is None:
            return f"{name} wins a share that is not distinguishable from {share} within ± {reach} points."
        return f"{name} is not distinguishable from {rival} within ± {reach} points."
    gap = with_margin(100 * abs(score.mean - fair), 100 * score.margin)
    side = "above" if standing == "stronger" else "below"
    if rival is None:
        return f"{name} wins {gap} points {side} {share} at this table."
    return f"{name} is {standing} than {rival}: {gap} points {side} {share}."


def compare_lone(first: PlayerResult, second: PlayerResult) -> str:
    """Two lone players' results as a sentence. Cautious, since it ignores that they had the same deals."""
    gap = second.best_estimate.mean - first.best_estimate.mean
    margin = math.hypot(first.best_estimate.margin, second.best_estimate.margin)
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

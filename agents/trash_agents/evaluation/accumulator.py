"""One player's running totals, and the scores that follow from them."""

import math

import numpy as np

from trash_agents.evaluation.intervals import FEWEST_DEALS, Interval, RunningMoments, batch_margin
from trash_agents.evaluation.marks import KINDS, Marker, Mistake, costliest
from trash_agents.evaluation.results import KindMarks, Marks, PlayerResult, Score
from trash_agents.evaluation.rotation import Played
from trash_env.rules import Rules
from trash_env.support.arrays import Ints

# The largest effect on one match of a fault too rare to have shown up: see `RunningMoments.open_interval`.
_SURPRISE_IN_WINS, _SURPRISE_IN_TURNS = 0.25, 1.0


class Accumulator:
    def __init__(self, player: int, name: str, rules: Rules, max_turns: int) -> None:
        self._player, self._name, self._seats, self._lone = player, name, rules.players, rules.players == 1
        self._surprise = _SURPRISE_IN_TURNS if self._lone else _SURPRISE_IN_WINS / rules.players
        self._limits = (1.0, float(max_turns * rules.layout)) if self._lone else (0.0, 1.0)
        self._raw, self._luck_free, self._regret = RunningMoments(), RunningMoments(), RunningMoments()
        self._raw_only = RunningMoments()
        self._by_kind = np.zeros((3, len(KINDS)))
        self._costliest: list[Mistake] = []

    def add(self, played: Played) -> None:
        scores, batches, analysed = played.scores[:, self._player], played.batches, played.analysed
        self._raw.add(scores, batches)
        self._raw_only.add(scores[~analysed], None if batches is None else batches[~analysed])
        batches = None if batches is None else batches[analysed]
        if played.luck_free is not None:
            self._luck_free.add(played.luck_free[:, self._player], batches)
        if played.marker:
            self._add_marks(played.marker, batches)

    def result(self) -> PlayerResult:
        raw = self._counted(self._raw)
        luck_free = combined = None
        if (free := self._luck_free).count:
            luck_free = self._score(free, free.open_interval(self._surprise, self._limits))
            if min(free.count, self._raw_only.count) >= FEWEST_DEALS:
                combined = self._combined()
        return PlayerResult(
            raw.mean, raw.ci95, raw.variance, raw.lone, self._name, luck_free, self._marks(), combined
        )

    def _add_marks(self, marker: Marker, batches: Ints | None) -> None:
        by_deal = marker.regrets[:, self._player].reshape(-1, self._seats * len(KINDS))
        self._regret.add(by_deal.sum(axis=1) / self._seats, batches)
        for totals, part in zip(
            self._by_kind, (marker.choices, marker.mistakes, marker.regrets), strict=True
        ):
            totals += part[:, self._player].sum(axis=0)
        self._costliest = costliest(self._costliest + marker.costliest[self._player])

    def _raw_interval(self, moments: RunningMoments) -> Interval:
        return moments.open_interval(self._surprise, self._limits) if self._lone else moments.share_interval()

    def _counted(self, moments: RunningMoments) -> Score:
        return self._score(moments, self._raw_interval(moments))

    def _score(self, moments: RunningMoments, by_deals: Interval) -> Score:
        mean = _within(moments.mean, self._limits)
        interval = _widened(by_deals, mean, batch_margin([(1, moments)]), self._limits)
        return Score(mean, interval, moments.variance, self._lone)

    def _combined(self) -> Score:
        """The two parts share no deal. Each is weighted by its margin, which small samples make cautious."""
        free, rest = self._luck_free, self._raw_only
        intervals = free.open_interval(self._surprise, self._limits), self._raw_interval(rest)
        free_precision, rest_precision = (
            max(high - moments.mean, moments.mean - low) ** -2
            for moments, (low, high) in zip((free, rest), intervals, strict=True)
        )
        weight = free_precision / (free_precision + rest_precision)
        parts = [(weight, free), (1 - weight, rest)]
        mean = _within(sum(share * moments.mean for share, moments in parts), self._limits)
        margin = max(1 / math.sqrt(free_precision + rest_precision), batch_margin(parts))
        variance = self._raw.count * sum(
            share**2 * moments.variance / moments.count for share, moments in parts
        )
        return Score(mean, _widened((mean, mean), mean, margin, self._limits), variance, self._lone)

    def _marks(self) -> Marks | None:
        if not (regret := self._regret).count:
            return None
        means = (self._by_kind.T / (regret.count * self._seats)).tolist()
        kinds = tuple(KindMarks(kind, *figures) for kind, figures in zip(KINDS, means, strict=True))
        limits = 0.0, max(1.0, 2 * regret.mean)
        by_deals = regret.open_interval(self._surprise, limits)
        interval = _widened(by_deals, regret.mean, batch_margin([(1, regret)]), limits)
        return Marks(regret.mean, interval, kinds, tuple(self._costliest))


def _within(value: float, limits: Interval) -> float:
    return min(max(value, limits[0]), limits[1])


def _widened(interval: Interval, mean: float, margin: float, limits: Interval) -> Interval:
    return _within(min(interval[0], mean - margin), limits), _within(max(interval[1], mean + margin), limits)

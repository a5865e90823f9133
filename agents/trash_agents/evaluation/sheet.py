"""One player's running totals, and the scores that follow from them."""

import math

import numpy as np

from trash_agents.evaluation.marks import KINDS, Marker, Mistake, costliest
from trash_agents.evaluation.rotation import Played
from trash_agents.evaluation.scores import KindMarks, Marks, PlayerResult, Score
from trash_agents.evaluation.tally import FEWEST_DEALS, Interval, Tally, batch_margin
from trash_env.rules import Rules
from trash_env.support.arrays import Ints

# The largest effect on one match of a fault too rare to have shown up: see `Tally.open_interval`.
_SURPRISE_IN_WINS, _SURPRISE_IN_TURNS = 0.25, 1.0


class Sheet:
    def __init__(self, player: int, name: str, rules: Rules, max_turns: int) -> None:
        self._player, self._name, self._seats, self._lone = player, name, rules.players, rules.players == 1
        self._surprise = _SURPRISE_IN_TURNS if self._lone else _SURPRISE_IN_WINS / rules.players
        self._limits = (1.0, float(max_turns * rules.layout)) if self._lone else (0.0, 1.0)
        self._raw, self._luck_free, self._given_away = Tally(), Tally(), Tally()
        self._unjudged = Tally()
        self._by_kind = np.zeros((3, len(KINDS)))
        self._costliest: list[Mistake] = []

    def add(self, played: Played) -> None:
        scores, batches, judged = played.scores[:, self._player], played.batches, played.judged
        self._raw.add(scores, batches)
        self._unjudged.add(scores[~judged], None if batches is None else batches[~judged])
        batches = None if batches is None else batches[judged]
        if played.luck_free is not None:
            self._luck_free.add(played.luck_free[:, self._player], batches)
        if played.marker:
            self._add_marks(played.marker, batches)

    def result(self) -> PlayerResult:
        raw = self._counted(self._raw)
        luck_free = combined = None
        if (free := self._luck_free).count:
            luck_free = self._score(free, free.open_interval(self._surprise, self._limits))
            if min(free.count, self._unjudged.count) >= FEWEST_DEALS:
                combined = self._combined()
        return PlayerResult(
            raw.mean, raw.ci95, raw.variance, raw.lone, self._name, luck_free, self._marks(), combined
        )

    def _add_marks(self, marker: Marker, batches: Ints | None) -> None:
        by_deal = marker.given_away[:, self._player].reshape(-1, self._seats * len(KINDS))
        self._given_away.add(by_deal.sum(axis=1) / self._seats, batches)
        for totals, part in zip(
            self._by_kind, (marker.choices, marker.mistakes, marker.given_away), strict=True
        ):
            totals += part[:, self._player].sum(axis=0)
        self._costliest = costliest(self._costliest + marker.costliest[self._player])

    def _raw_interval(self, tally: Tally) -> Interval:
        return tally.open_interval(self._surprise, self._limits) if self._lone else tally.share_interval()

    def _counted(self, tally: Tally) -> Score:
        return self._score(tally, self._raw_interval(tally))

    def _score(self, tally: Tally, by_deals: Interval) -> Score:
        mean = _within(tally.mean, self._limits)
        interval = _widened(by_deals, mean, batch_margin([(1, tally)]), self._limits)
        return Score(mean, interval, tally.variance, self._lone)

    def _combined(self) -> Score:
        """The two parts share no deal. Each is weighted by its margin, which small samples make cautious."""
        free, rest = self._luck_free, self._unjudged
        intervals = free.open_interval(self._surprise, self._limits), self._raw_interval(rest)
        free_precision, rest_precision = (
            max(high - tally.mean, tally.mean - low) ** -2
            for tally, (low, high) in zip((free, rest), intervals, strict=True)
        )
        weight = free_precision / (free_precision + rest_precision)
        parts = [(weight, free), (1 - weight, rest)]
        mean = _within(sum(share * tally.mean for share, tally in parts), self._limits)
        margin = max(1 / math.sqrt(free_precision + rest_precision), batch_margin(parts))
        variance = self._raw.count * sum(share**2 * tally.variance / tally.count for share, tally in parts)
        return Score(mean, _widened((mean, mean), mean, margin, self._limits), variance, self._lone)

    def _marks(self) -> Marks | None:
        if not (given := self._given_away).count:
            return None
        means = (self._by_kind.T / (given.count * self._seats)).tolist()
        kinds = tuple(KindMarks(kind, *figures) for kind, figures in zip(KINDS, means, strict=True))
        limits = 0.0, max(1.0, 2 * given.mean)
        by_deals = given.open_interval(self._surprise, limits)
        interval = _widened(by_deals, given.mean, batch_margin([(1, given)]), limits)
        return Marks(given.mean, interval, kinds, tuple(self._costliest))


def _within(value: float, limits: Interval) -> float:
    return min(max(value, limits[0]), limits[1])


def _widened(interval: Interval, mean: float, margin: float, limits: Interval) -> Interval:
    return _within(min(interval[0], mean - margin), limits), _within(max(interval[1], mean + margin), limits)

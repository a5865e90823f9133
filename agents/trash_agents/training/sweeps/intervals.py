"""95% intervals over a sweep's seeds: for one setting's mean, and for the difference between two."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trash_agents.evaluation.intervals import student_t95
from trash_agents.training.scoring import Score
from trash_agents.training.sweeps.trials import Result


class Difference(NamedTuple):
    score: Score
    seeds: int
    """Those that both settings have finished. No other counts."""
    paired_by: str
    """What the two sides share, and the interval profits from: "seed and deals", "seed" or "nothing"."""


def over_seeds(scores: Sequence[Score], *, own_deals: bool = False) -> Score:
    """The mean, and an interval for both the spread between seeds and the error of the evaluation.

    If each seed met deals of its own, their spread holds that error already. If all met the same deals it
    comes on top, and does not shrink with more seeds. One seed shows it alone.
    """
    mean = statistics.fmean(each.score for each in scores)
    evaluation = statistics.fmean(map(_margin, scores))
    seeds = _student_margin([each.score for each in scores])
    half = max(seeds, evaluation / math.sqrt(len(scores))) if own_deals else math.hypot(seeds, evaluation)
    return Score(mean, mean - half, mean + half)


def has_own_deals(results: Sequence[Result]) -> bool:
    return len({each.deals for each in results}) == len(results)


def difference(first: Mapping[int, Result], second: Mapping[int, Result], unseen: float) -> Difference | None:
    """The second setting's score less the first's, from their results by seed.

    `unseen` is what faults too rare to have shown up could change in one evaluation. It keeps two policies
    that happened to play alike from an interval of no width.
    """
    pairs = [(first[seed], second[seed]) for seed in first if seed in second]
    if not pairs:
        return None
    gaps = [after.score.score - before.score.score for before, after in pairs]
    same_deals = all(before.deals == after.deals for before, after in pairs)
    if len(pairs) > 1 and same_deals and has_own_deals([before for before, _ in pairs]):
        # The gaps are then independent, and each holds its own share of the evaluation's error.
        half, paired_by = max(_student_margin(gaps), unseen / len(pairs)), "seed and deals"
    else:
        errors = (math.hypot(_margin(before.score), _margin(after.score)) for before, after in pairs)
        half = math.hypot(_student_margin(gaps), statistics.fmean(errors))
        paired_by = "seed" if len(pairs) > 1 else "nothing"
    mean = statistics.fmean(gaps)
    return Difference(Score(mean, mean - half, mean + half), len(pairs), paired_by)


def _margin(score: Score) -> float:
    return (score.high - score.low) / 2


def _student_margin(samples: Sequence[float]) -> float:
    count = len(samples)
    return student_t95(count - 1) * statistics.stdev(samples) / math.sqrt(count) if count > 1 else 0.0

"""Running means and their 95% intervals. One sample is one deal, played with every rotation of the seats.

Deals are independent of each other only under our own policies. A user's player answers many games in one
call and may keep a state, so deals that share a call can share a coin toss or a state. Such deals are played
in BATCHES batches that share no call, and `batch_margin` takes each batch as one sample (batch means).
"""

import math
from collections.abc import Sequence

import numpy as np

from trash_env.support.arrays import Doubles, Ints

Interval = tuple[float, float]

Z = 1.959964
FEWEST_DEALS = 3
"""Fewer say nothing about their own spread."""
BATCHES = 20


class RunningMoments:
    """The count, mean, spread and extremes of one figure, in constant memory."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self._squares = 0.0
        self._low, self._high = math.inf, -math.inf
        self.batch_sums, self.batch_counts = np.zeros((2, BATCHES))

    def add(self, samples: Doubles, batches: Ints | None = None) -> None:
        """`batches` has each sample's batch, unless the samples are independent."""
        if not len(samples):
            return
        if batches is not None:
            self.batch_sums += np.bincount(batches, samples, BATCHES)
            self.batch_counts += np.bincount(batches, minlength=BATCHES)
        mean, total = float(samples.mean()), self.count + len(samples)
        shift = mean - self.mean
        self._squares += float(((samples - mean) ** 2).sum()) + shift**2 * self.count * len(samples) / total
        self.mean += shift * (len(samples) / total)
        self.count = total
        self._low, self._high = min(self._low, float(samples.min())), max(self._high, float(samples.max()))

    @property
    def variance(self) -> float:
        return self._squares / max(self.count - 1, 1)

    def share_interval(self) -> Interval:
        """For samples from 0 to 1. As Agresti and Coull do, it adds about two samples at each end.

        So a run in which every deal came out alike still allows for a few that would not have.
        """
        added, count = Z**2 / 2, self.count + Z**2
        centre = (self.mean * self.count + added) / count
        squares = (
            self._squares + self.count * (self.mean - centre) ** 2 + added * (centre**2 + (1 - centre) ** 2)
        )
        margin = Z * math.sqrt(squares) / count
        return max(0.0, min(centre - margin, self.mean)), min(1.0, max(centre + margin, self.mean))

    def open_interval(self, surprise: float, limits: Interval) -> Interval:
        """For samples with no useful bounds, whose true mean is within `limits`.

        Student's interval, with two guards against rare large samples. The farthest one seen counts twice.
        And what happens three times in a run on average is missed by one run in twenty, so the margin is
        at least what three unseen samples, each off by `surprise`, would change. It is too narrow for a
        player whose only faults are rarer than that and larger than `surprise`.
        """
        if self.count < FEWEST_DEALS:
            return limits
        farthest = max(self._high - self.mean, self.mean - self._low)
        error = math.sqrt((self._squares + farthest**2) / (self.count - 1) / self.count)
        margin = max(student_t95(self.count - 1) * error, 3 * surprise / self.count)
        centre = min(max(self.mean, limits[0]), limits[1])
        return max(limits[0], centre - margin), min(limits[1], centre + margin)


def batch_margin(parts: Sequence[tuple[float, RunningMoments]]) -> float:
    """The 95% margin of a weighted sum of means, by the spread among the batches; 0 without batches.

    It holds while what the player carries from one batch to the next is either fixed in advance, such as a
    schedule of exploration, or soon forgotten. Of a player that changes, it speaks of the average over this
    evaluation. It is too narrow for an autocorrelation that outlasts a batch, and for a coin that is tossed
    once, when the player is made: no single evaluation can show the other side of that.
    """
    batches = int(np.count_nonzero(sum(moments.batch_counts for _, moments in parts)))
    if batches < FEWEST_DEALS:
        return 0.0
    residuals = np.sum(
        [
            weight * (moments.batch_sums - moments.batch_counts * moments.mean) / moments.count
            for weight, moments in parts
        ],
        0,
    )
    return student_t95(batches - 1) * math.sqrt(float(residuals @ residuals) * batches / (batches - 1))


def student_t95(freedom: int) -> float:
    """The 97.5% point of Student's t by Fisher's expansion: 1% low at 2 degrees of freedom, then closer."""
    if freedom == 1:
        return math.tan(0.475 * math.pi)
    terms = (Z, 2.372272, 2.822499, 2.555849, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))

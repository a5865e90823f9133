"""Running means and their 95% intervals. One sample is one deal, played with every rotation of the seats."""

import math

from trash_env.support.arrays import Doubles

Interval = tuple[float, float]

Z = 1.959964
FEWEST_DEALS = 3
"""Fewer say nothing about their own spread."""


class Tally:
    """The count, mean, spread and extremes of one figure, in constant memory."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self._squares = 0.0
        self._low, self._high = math.inf, -math.inf

    def add(self, samples: Doubles) -> None:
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


def student_t95(freedom: int) -> float:
    """The 97.5% point of Student's t by Fisher's expansion: 1% low at 2 degrees of freedom, then closer."""
    if freedom == 1:
        return math.tan(0.475 * math.pi)
    terms = (Z, 2.372272, 2.822499, 2.555849, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))

"""Drawing a place in a list by its weight, from 64 random bits."""

import math
import numbers
import reprlib
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trash_env.errors import InputError
from trash_env.support.arrays import Ints
from trash_env.support.jit import inlined

Weights = Sequence[float] | NDArray[Any] | None
"""One for each place of a list. None stands for equal ones."""

_DROPPED_BITS = 8


def thresholds_of(weights: Weights, count: int, name: str, item: str) -> Ints:
    """Where each place's share of the draws ends. Exact, so equal weights draw as `seeds.below` does."""
    listed = (
        weights.tolist() if isinstance(weights, np.ndarray) else [1] * count if weights is None else weights
    )
    if not isinstance(listed, list | tuple) or len(listed) != count:
        raise InputError(
            f"{name} needs one number for each {item}, so {count:,}, not {reprlib.repr(weights)}."
        )
    if not all(isinstance(each, numbers.Real) and 0 <= float(each) < 1e300 for each in listed) or not any(
        listed
    ):
        raise InputError(
            f"{name} must be finite numbers from 0 up, not all 0, and not {reprlib.repr(listed)}."
        )
    ends = list(accumulate(Fraction(float(each)) for each in listed))
    return np.array([math.ceil(end / ends[-1] * 2 ** (64 - _DROPPED_BITS)) for end in ends], np.int64)


@inlined
def drawn_place(bits: np.uint64, thresholds: Ints) -> int:
    drawn, low, high = np.int64(bits >> np.uint64(_DROPPED_BITS)), 0, len(thresholds) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if drawn < thresholds[middle] else (middle + 1, high)
    return low

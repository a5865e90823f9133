"""Action values where the stock may run out, from the solver's bounds and from rollouts.

The bounds count an empty stock as the worst ending and as the best, so the gap between them measures how
likely it is. Rollouts need only say how far from the worst ending to the best such a round comes out.
"""

import math
import zlib

import numpy as np

from trash_agents.solver.positions import BEST_ENDINGS, HERO, HERO_ALONE, RIVAL_ALONE, WORST_ENDINGS
from trash_agents.solver.styles import Styles
from trash_env.core.reconstruct import states_showing
from trash_env.core.rollouts import Rollouts, roll_out
from trash_env.core.values import best_actions
from trash_env.indexes import TAKE
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Int8s, Ints

EXACT_WITHIN = 1e-6
"""A value is exact if its bounds are this close."""
ESTIMATES = "estimates from bounds and rollouts"
"""What every output calls the other values."""

# Between closer bounds the middle will do.
_WIDE = 0.005
# Rollouts for each unit of the gap, and the fewest: a standard error of at most 0.9 points.
_ROLLOUTS, _FEWEST_ROLLOUTS = 3000, 128
_STANDARD_ERRORS = 2.5


def estimate(
    seen: Int8s, low: Doubles, high: Doubles, stakes: Doubles, rules: Rules, styles: Styles
) -> Doubles:
    """Rows by actions, as the bounds are. `stakes` has each row's value after each ending of the round.

    An action that the evidence cannot tell from steady play's gets the same value, so noise is no regret.
    """
    gaps, rows = high - low, np.arange(len(seen))
    values = low + gaps / 2
    # Wherever between the bounds the truth lies, it moves two actions apart by no more than this.
    doubts = np.abs(gaps - gaps[rows, steady_actions(values), None]) / 2
    wide = np.flatnonzero((gaps > _WIDE).any(axis=1))
    starts = states_showing(seen[wide], rules, before_cards=True)
    takes = np.array([style.takes for style in styles])
    for number, row in enumerate(wide):
        count = max(math.ceil(_ROLLOUTS * min(np.nanmax(gaps[row]), 1)), _FEWEST_ROLLOUTS)
        seed, errors = zlib.crc32(seen[row].tobytes()), np.zeros((gaps.shape[1], count))
        for action in np.flatnonzero(gaps[row] > EXACT_WITHIN).tolist():
            rollouts = roll_out(starts[number : number + 1], action, takes, seed, count)
            gains, ranges = _above_the_worst(rollouts, stakes[row], rules)
            if total := ranges.sum():
                share = gains.sum() / total
                values[row, action] = low[row, action] + gaps[row, action] * share
                # Each rollout's part in the error of that ratio, were the share unknown.
                errors[action] = gaps[row, action] * (gains - ranges * _towards_half(share, ranges)) / total
        paired = errors - errors[steady_actions(values[row, None])]
        doubts[row] = np.maximum(
            _STANDARD_ERRORS * np.linalg.norm(paired, axis=1), np.fmin(doubts[row], _WIDE)
        )
    steady = values[rows, steady_actions(values), None]
    return np.clip(np.where(np.abs(values - steady) <= doubts, steady, values), low, high)


def steady_actions(action_values: Doubles) -> Ints:
    return np.where(np.isnan(action_values[:, TAKE]), best_actions(action_values), TAKE)


def _towards_half(share: float, ranges: Doubles) -> float:
    """Laplace's rule, so that a few rollouts which came out alike do not pass for certainty."""
    count = int(np.count_nonzero(ranges))
    return (share * count + 1) / (count + 2)


def _above_the_worst(rollouts: Rollouts, stakes: Doubles, rules: Rules) -> tuple[Doubles, Doubles]:
    """How far above the worst ending each rollout came out, and how far above it the best one lies.

    Both are 0 where the stock did not run short.
    """
    late = rollouts.late_turns > 0
    if rules.players == 1:
        most = float(sum(rules.copies))
        return np.where(late, most - rollouts.late_turns, 0), np.where(late, most - 1, 0)
    shared = rollouts.finishers > 1
    endings = np.where(rollouts.winner == HERO, HERO_ALONE + shared, RIVAL_ALONE - shared)
    worst, best = (stakes[each][1 + rollouts.early_winner] for each in (WORST_ENDINGS, BEST_ENDINGS))
    return np.where(late, stakes[endings] - worst, 0), np.where(late, best - worst, 0)

"""Intervals hold the truth about 95% of the time, and never claim certainty."""

import numpy as np
import pytest

from trash_agents import evaluate, solve
from trash_agents.evaluation.results import rounded_up, with_margin
from trash_agents.evaluation.tally import Tally


class BadValues:
    """Nonsense, and not even chances."""

    description = "bad values"

    def values(self, observations):
        return np.sin(observations[:, 8:22].sum(axis=1)[:, None] * [1.7, 2.9] + observations[:, 5:6]) / 4


def held(intervals, truth):
    return sum(low <= truth <= high for low, high in intervals)


@pytest.mark.parametrize("values", [None, BadValues()], ids=["exact", "bad"])
def test_over_200_seeds_the_intervals_hold_the_exact_value(values):
    exact = solve(against="random", layout=2, shrink=False).match_alternating
    players = [
        evaluate(
            ["greedy", "random"], "classic", 300, seed, values=values, marks=False, layout=2, shrink=False
        ).players[0]
        for seed in range(200)
    ]
    # 190 are expected, with a standard deviation of 3.
    assert 181 <= held([player.ci95 for player in players], exact) <= 199
    assert 181 <= held([player.luck_free.ci95 for player in players], exact) <= 199


@pytest.mark.parametrize("matches", [1, 4, 6, 200])
def test_a_sample_without_any_difference_is_not_certainty(matches):
    found = evaluate(["greedy", "greedy"], matches=matches, seed=0, layout=2)
    player = found.players[0]
    assert player.win_rate == 0.5 and player.variance == 0
    for score in (player, player.luck_free):
        assert score.ci95[0] < 0.499 and score.ci95[1] > 0.501
    assert player.marks.ci95[1] > 0.001
    assert "not distinguishable" in found.verdict()


def tally_of(samples):
    tally = Tally()
    for part in np.array_split(samples, 3):
        tally.add(part)
    return tally


@pytest.mark.parametrize("expected_count", [0.3, 1, 2, 3, 5, 10, 30])
def test_rare_differences_are_covered(expected_count):
    """One side errs in a few deals of a thousand, and is otherwise the same player."""
    generator, rate = np.random.default_rng(0), expected_count / 1000
    erred = generator.random((600, 1000)) < rate
    assert held([tally_of(0.5 + 0.5 * row).share_interval() for row in erred], 0.5 + 0.5 * rate) > 550
    residuals = 0.5 + 0.125 * erred + generator.normal(0, 0.001, erred.shape)
    assert held([tally_of(row).open_interval(0.125, (0, 1)) for row in residuals], 0.5 + 0.125 * rate) > 550


def test_a_clean_sweep_leaves_room_for_defeats():
    low, high = tally_of(np.ones(100)).share_interval()
    assert 0.94 < low < 0.97 and high == 1


def test_a_tally_in_parts_is_the_tally_of_the_whole():
    samples = np.random.default_rng(0).normal(1e6, 1, 1000)
    tally = tally_of(samples)
    assert (tally.count, tally.mean, tally.variance) == pytest.approx(
        (1000, samples.mean(), samples.var(ddof=1))
    )


def test_a_margin_is_never_rounded_down():
    assert (rounded_up(0.0371), rounded_up(0.04), rounded_up(12.1)) == ("0.038", "0.040", "13")
    assert with_margin(0.40381, 0.0116) == "0.404 ± 0.012"

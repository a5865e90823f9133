"""Intervals hold the truth about 95% of the time, and never claim certainty."""

import numpy as np
import pytest

from trash_agents import evaluate, solve
from trash_agents.evaluation.intervals import RunningMoments
from trash_agents.evaluation.results import rounded_up, with_margin
from trash_agents.solver import counter_against_overlooker
from trash_env import make_rules
from trash_env.indexes import AT_SEATS, OPEN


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
    moments = RunningMoments()
    for part in np.array_split(samples, 3):
        moments.add(part)
    return moments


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
    moments = tally_of(samples)
    assert (moments.count, moments.mean, moments.variance) == pytest.approx(
        (1000, samples.mean(), samples.var(ddof=1))
    )


def test_a_margin_is_never_rounded_down():
    assert (rounded_up(0.0371), rounded_up(0.04), rounded_up(12.1)) == ("0.038", "0.040", "13")
    assert with_margin(0.40381, 0.0116) == "0.404 ± 0.012"


class OneCoinACall:
    """Plays as greedy, but overlooks every discard of a call, short of a last one, if its coin says so."""

    def __init__(self, seed, chance):
        self.random, self.chance, self.calls = np.random.default_rng(seed), chance, 0

    def act(self, observations, masks):
        self.calls += 1
        takes = (self.random.random() >= self.chance(self.calls)) | (observations[:, AT_SEATS + OPEN] == 1)
        return np.where(masks[:, 1], takes, masks.argmax(axis=1))


ONE_ROUND = make_rules(layout=3, shrink=False)


def test_the_intervals_hold_for_a_player_that_tosses_one_coin_a_call():
    exact = 1 - counter_against_overlooker(ONE_ROUND, 0.2)
    players = [
        evaluate(
            [OneCoinACall(seed, lambda _: 0.2), "greedy"],
            ONE_ROUND,
            3000,
            seed,
            luck_free_matches=2000,
            marks=False,
        ).players[0]
        for seed in range(40)
    ]
    # 38 are expected. With all deals in one batch, about half of the luck-free intervals hold.
    assert held([player.ci95 for player in players], exact) >= 35
    assert held([player.luck_free.ci95 for player in players], exact) >= 35
    assert held([player.combined.ci95 for player in players], exact) >= 35


def test_both_scores_speak_of_the_same_player_if_it_changes():
    """It overlooks every discard for about the first half of its calls, and none later."""
    counter = OneCoinACall(0, lambda _: 0.5)
    evaluate([counter, "greedy"], ONE_ROUND, 40_000, 0, luck_free=False)

    def learner():
        return OneCoinACall(0, lambda calls: calls < counter.calls / 2)

    player = evaluate([learner(), "greedy"], ONE_ROUND, 40_000, 0, luck_free_matches=2000).players[0]
    careless = 1 - counter_against_overlooker(ONE_ROUND, 1.0)
    assert player.luck_free.mean == pytest.approx((careless + 0.5) / 2, abs=(0.5 - careless) / 5)
    assert player.luck_free.ci95[0] < player.mean < player.luck_free.ci95[1]
    # Judging asks the player nothing, so it plays the same matches with and without.
    assert evaluate([learner(), "greedy"], ONE_ROUND, 2000, 0).players[0].mean == (
        evaluate([learner(), "greedy"], ONE_ROUND, 2000, 0, luck_free=False).players[0].mean
    )


def test_the_best_estimate_uses_all_the_matches():
    exact = solve(ONE_ROUND, against="random").match_alternating
    players = [
        evaluate(["greedy", "random"], ONE_ROUND, 2000, seed, luck_free_matches=200, marks=False).players[0]
        for seed in range(100)
    ]
    assert all(each.best_estimate.margin < min(each.margin, each.luck_free.margin) for each in players)
    assert held([each.best_estimate.ci95 for each in players], exact) >= 89


def test_a_precision_is_reached_without_much_to_spare_and_its_interval_holds():
    exact = solve(ONE_ROUND, against="random").match_alternating
    found = [
        evaluate(["greedy", "random"], ONE_ROUND, seed=seed, precision=0.004, marks=False)
        for seed in range(100)
    ]
    assert all(0.003 < each.margin <= 0.004 for each in found)
    assert held([each.players[0].best_estimate.ci95 for each in found], exact) >= 89


def test_a_precision_removes_luck_only_while_that_pays():
    def play(values):
        return evaluate(["greedy", "random"], ONE_ROUND, seed=0, precision=0.005, values=values, marks=False)

    wasted = play(BadValues())
    assert wasted.luck_free_matches == 400 < wasted.matches and wasted.margin <= 0.005
    paying = evaluate(["solver", "counter"], "locked", seed=0, precision=0.0002, layout=3)
    assert paying.luck_free_matches == paying.matches > 400


def test_the_matches_limit_a_precision():
    found = evaluate(["greedy", "random"], ONE_ROUND, 1000, 0, precision=1e-5, luck_free=False)
    assert found.matches == 1000 and found.margin > found.precision == 1e-5

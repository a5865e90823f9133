"""Overlooking discards, and `calibrate`."""

import copy
import json
import re

import numpy as np
import pytest
from networks import decisions
from tables import DRAW, TAKE, Highest

from trash_agents import calibrate, evaluate, load, solve
from trash_agents.evaluation import calibration
from trash_agents.solver import counter_against_overlooker
from trash_env import InputError, make_rules
from trash_env.indexes import AT_SEATS, OPEN
from trash_env.policy import is_built_in

SMALL = make_rules("classic", layout=3)


def counter_wins(rules, player, overlooks, matches=100_000):
    rivals = [load(player, rules, 1, overlooks=overlooks)] * (rules.players - 1)
    return evaluate(["counter", *rivals], rules, matches, seed=1, luck_free=False).players[0].win_rate


@pytest.mark.parametrize(("player", "takes"), [("greedy", 1), ("medium", 0.75), (Highest(), 1)])
def test_only_discards_are_overlooked_and_with_the_given_chance(player, takes):
    observations, masks = decisions(SMALL, 1024, 100)
    actions = copy.deepcopy(load(player, SMALL, 0, overlooks=0.3)).act(observations, masks)
    finishes = (masks[:, TAKE] == 1) & (observations[:, AT_SEATS + OPEN] == 1)
    offered = (masks[:, TAKE] == 1) & ~finishes
    assert (actions[finishes] == TAKE).mean() == pytest.approx(takes, abs=0.05 * (takes < 1))
    assert masks[range(len(masks)), actions].all()
    assert (actions[offered] == TAKE).mean() == pytest.approx(0.7 * takes, abs=2 / offered.sum() ** 0.5)


def test_a_users_player_is_still_the_one_that_plays():
    class Drawing:
        calls = 0

        def act(self, observations, masks):
            self.calls += 1
            return masks.argmax(axis=-1)

    mine = Drawing()
    wrapped = load(mine, SMALL, overlooks=0.1)
    assert not is_built_in(wrapped)
    assert counter_wins(SMALL, mine, 0.1, 500) == counter_wins(SMALL, "draw-only", 0, 500)
    assert mine.calls > 0
    observations, masks = decisions(SMALL)
    assert wrapped.act(observations[0], masks[0]) == DRAW


def test_round_a_built_in_player_a_result_depends_on_the_seed_of_the_matches_alone():
    results = [
        evaluate(
            ["counter", load("hard", SMALL, overlooks=0.5)], SMALL, 500, 0, luck_free=False, threads=threads
        )
        for threads in (1, 2)
    ]
    assert results[0].players[0].win_rate == results[1].players[0].win_rate


@pytest.mark.parametrize(
    ("rules", "player", "wins"),
    [
        (make_rules("locked", layout=4), "hard", 0.58),
        (make_rules("school", layout=3), "counter", 0.55),
        (make_rules("classic", layout=3, players=3), "hard", 0.35),
        (SMALL, Highest(), 0.53),
    ],
    ids=["solved", "solved, a bot", "three players", "a user's player"],
)
def test_counter_wins_the_wanted_share(rules, player, wins):
    assert counter_wins(rules, player, calibrate(rules, wins, player)) == pytest.approx(wins, abs=0.008)


def test_a_level_that_overlooks_all_it_may_loses_three_matches_in_four():
    assert counter_against_overlooker(make_rules(), 1) == pytest.approx(0.76, abs=0.006)
    assert counter_wins(make_rules(), "hard", 1, 20_000) == pytest.approx(0.76, abs=0.015)


@pytest.mark.parametrize("player", ["hard", "medium"])
def test_a_share_out_of_reach_is_refused_with_a_range_whose_ends_are_in_reach(player, monkeypatch):
    monkeypatch.setattr(calibration, "_MARGIN_IF_SOLVED", 0.004)
    with pytest.raises(InputError, match="out of reach") as refusal:
        calibrate(SMALL, 0.3, player)
    least, most = (float(each) / 100 for each in re.findall(r"(?:from|to) (\S+)%", str(refusal.value)))
    assert [calibrate(SMALL, wins, player) for wins in (least, most)] == pytest.approx([0, 1], abs=0.03)


def test_a_player_that_the_solvers_model_does_not_fit_is_measured(monkeypatch):
    """With so many wilds the solver bot gains by leaving discards, which the model of a level never does."""
    monkeypatch.setattr(calibration, "_KNOTS", np.array([0, 0.15]))  # careless play is slow to solve
    rules = make_rules(wilds=["J", "Q", "K"], jokers=True, rounds_to_win=2)
    level = load("solver", rules, overlooks=calibrate(rules, 0.5, "solver"))
    counter = evaluate(["counter", level], matches=3000, seed=1, marks=False).players[0].luck_free
    assert counter.win_rate == pytest.approx(0.5, abs=0.002) and counter.margin < 0.0015
    assert solve(rules, "reply").match_alternating > 0.502


def test_bad_input():
    for chance in (-0.1, 30, float("nan"), "0.3", True, None):
        with pytest.raises(InputError, match="from 0 to 1"):
            load("greedy", overlooks=chance)
        with pytest.raises(InputError, match="from 0 to 1"):
            calibrate(SMALL, chance)
    with pytest.raises(InputError, match="no opponent"):
        calibrate("classic", 0.6, players=1)
    cheat = type("Cheat", (), {"act": lambda _, seen, masks: np.full(len(seen), TAKE)})()
    with pytest.raises(InputError, match="illegal"):
        counter_wins(SMALL, cheat, 1, 10)


def test_the_command(run):
    assert json.loads(run("calibrate 53% --set layout=3 --json"))["overlooks"] == calibrate(SMALL, 0.53)
    assert "layout=3" in run("calibrate 53% --set layout=3")
    assert "not a percentage" in run("calibrate often", 2)

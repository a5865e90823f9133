"""Exact values of positions met in play, and the solver bot."""

import pickle

import numpy as np
import pytest
from expectimax import Expectimax
from tables import moments

import trash_agents
from trash_agents.solver import ExactValues, SolverPolicy
from trash_agents.solver import values as values_module
from trash_agents.solver.reading import stock_has_run_out
from trash_env import Batch, InputError, make_rules
from trash_env.core.branches import branches, step_to_stop
from trash_env.core.observation import observe_movers
from trash_env.core.values import branch_outlooks, outlooks
from trash_env.game import states_of
from trash_env.indexes import DRAW, LIFTED, TAKE, TURN
from trash_env.position import observe_position


def decisions(rules, steps, appetite=1.0, games=32):
    """The states, observations and masks of random play, all steps together."""
    batch, generator = Batch(games, rules, seed=1), np.random.default_rng(1)
    step, found = batch.reset(), []
    for _ in range(steps):
        weights = step.action_mask * (1 + generator.random(step.action_mask.shape))
        weights[:, TAKE] *= appetite
        step = batch.step(weights.argmax(axis=1))
        found.append((batch._states.copy(), step.observation, step.action_mask))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


@pytest.mark.parametrize("preset", ["classic", "locked"])
def test_action_values_agree_with_brute_force(preset):
    rules = make_rules(preset, layout=2, shrink=False)
    exact, brute, choices = ExactValues(rules), Expectimax(), 0
    for seed in range(25):
        for game in moments(rules, seed, appetite=0.3):
            if game.deciding:
                worth = exact.action_values(game.observe()["observation"][None])[0]
                assert np.flatnonzero(np.isfinite(worth)).tolist() == game.legal_moves()
                choices += len(game.legal_moves()) > 1
                for action in game.legal_moves():
                    expected = abs(game.seat - brute.after(states_of(game), action))
                    assert worth[action] == pytest.approx(expected, abs=1e-12)
    assert choices > 10


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"locked_wilds": True, "next_first": "loser"},
        {"next_first": "rotate", "wilds": ["Q", "K"], "jokers": True, "layout": 5},
        {"wilds": [], "shrink": False, "layout": 6},
    ],
)
def test_a_value_is_the_average_of_what_the_engine_does_next(options):
    """Also across the ends of rounds, which pins the match table to the engine."""
    rules = make_rules(**options)
    exact, (states, _, masks) = ExactValues(rules), decisions(rules, 150, games=16)
    step_to_stop(states, 11 - masks[:, ::-1].argmax(axis=1), False)
    states = states[(states["phase"] == LIFTED) & (states["n_cards"] - states["stock_at"] > 0)]
    now = outlooks(observe_movers(states, 2)[0], states["seat"], states["turns"], exact, 2)
    ahead = branches(states, 2)
    after = np.einsum("gr,grs->gs", ahead.chances, branch_outlooks(ahead, exact, 2)[ahead.rows])
    assert (states["winner"] >= 0).sum() > 20
    np.testing.assert_allclose(now, after, atol=1e-12, rtol=0)


def test_past_the_end_of_the_stock_values_stay_chances_and_the_bot_takes():
    rules = make_rules(wilds=[], layout=6)
    states, observations, masks = decisions(rules, 300, appetite=0)
    chances = ExactValues(rules).values(observations)
    assert ((chances >= 0) & (chances <= 1)).all()
    may_take = stock_has_run_out(observations) & (masks[:, TAKE] == 1)
    assert states["reshuffles"].any() and may_take.any()
    assert (SolverPolicy(rules).act(observations, masks)[may_take] == TAKE).all()


def test_nonsense_observations_stay_inside_the_table():
    noise = np.random.default_rng(0).integers(-128, 128, (200, 78), np.int8)
    noise[100:] %= 3
    noise[:, 12:18] = 0  # fewer ranks alive, to keep it quick
    chances = ExactValues(make_rules("locked", layout=3)).values(noise)
    assert ((chances >= 0) & (chances <= 1)).all()
    with pytest.raises(InputError, match="two players"):
        ExactValues(make_rules()).values(noise[:, :64])


def test_a_full_cache_starts_afresh_with_the_same_answers(monkeypatch):
    rules = make_rules(layout=6)
    observations = decisions(rules, 30, appetite=0.7)[1]
    expected = ExactValues(rules).values(observations)
    made, table = [], values_module.PositionTable
    monkeypatch.setattr(values_module, "MAX_CACHE_ROWS", 100_000)
    monkeypatch.setattr(values_module, "PositionTable", lambda *given: made.append(1) or table(*given))
    values_module._cache.cache_clear()
    try:
        assert (ExactValues(rules).values(observations) == expected).all()
    finally:
        values_module._cache.cache_clear()
    assert len(made) > 2


def test_the_bot_leaves_a_discard_only_where_that_is_better():
    solver = pickle.loads(pickle.dumps(trash_agents.load("solver")))
    for slots, expected in ((10, DRAW), (5, TAKE)):
        layouts = ["? " * slots, "? " * (slots - 1)]
        seen = observe_position({"layouts": layouts, "discards": ["K", "Q", str(slots)]})
        assert solver.act(seen["observation"], seen["action_mask"]) == expected


@pytest.mark.parametrize("preset", ["classic", "locked"])
def test_the_bot_plays_a_legal_action_of_the_best_value(preset):
    rules = make_rules(preset)
    states, observations, masks = decisions(rules, 40)
    actions, rows = SolverPolicy(rules).act(observations, masks), np.arange(len(masks))
    worth = ExactValues(rules).action_values(observations)
    assert masks[rows, actions].all() and (states["phase"] != TURN).any()
    np.testing.assert_allclose(worth[rows, actions], worth.max(axis=1), atol=1e-11, rtol=0)
    assert SolverPolicy(rules).act(observations[0], 0 * masks[0]) == 0


def test_the_bot_refuses_an_unsolved_table():
    with pytest.raises(InputError, match="not solved for these rules"):
        trash_agents.load("solver", "family")

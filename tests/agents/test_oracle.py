"""The oracle, through its public face."""

import random

import numpy as np
import pytest
from tables import SAMPLES, moments

import trash_agents
from trash_agents import oracle
from trash_env import Batch, Game, InputError, make_rules

TABLES = [
    make_rules(layout=3),
    make_rules("locked", layout=4, rounds_to_win=2),
    make_rules("family", layout=2),
    make_rules("school", layout=3, starter=True),
    make_rules("family", players=3, layout=2, reveal="in_place"),
    make_rules(players=1, layout=3),
]


def decisions(rules, games=300):
    batch = Batch(games, rules, seed=0)
    step = batch.reset()
    for _ in range(7):
        step = batch.step(step.action_mask.argmax(axis=1))
    return step.observation, step.action_mask


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_every_seat_sees_the_same_values_in_every_phase_and_they_end_at_the_result(rules):
    judge = oracle(rules)
    for game in moments(rules, seed=1, appetite=1):
        by_seat = judge.values(game.observe(0)["observation"])
        for seat in range(1, rules.players):
            np.testing.assert_allclose(
                judge.values(game.observe(seat)["observation"]), np.roll(by_seat, -seat), atol=1e-6
            )
        assert rules.players == 1 or by_seat.sum() == pytest.approx(1)
    winners = game.view().winners if rules.players > 1 else ()
    assert by_seat.tolist() == [(seat in winners) / max(len(winners), 1) for seat in range(rules.players)]


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_an_action_is_worth_the_mean_of_its_outcomes(rules):
    judge = oracle(rules)
    games = [g.reshuffled(0) for s in range(3) for g in moments(rules, s, 1, limit=40) if g.deciding]
    for game in random.Random(0).sample(games, 12):
        worth = judge.action_values(*game.observe().values())
        assert np.flatnonzero(np.isfinite(worth)).tolist() == game.legal_moves()
        for move in game.legal_moves():
            turns = game.view().turns
            mean = sum(
                chance
                * (
                    judge.values(twin.observe(game.seat)["observation"])[0]
                    - (rules.players == 1) * (twin.view().turns - turns)
                )
                for chance, twin in game.outcomes(move)
            )
            assert worth[move] == pytest.approx(
                mean, abs=1e-9 if judge.exact else 0.5 if rules.players == 1 else 0.05
            )


def test_known_values_and_shapes():
    judge, first = oracle("classic"), Game(seed=0).observe()
    assert (judge.exact, judge.play) == (True, "steady")
    assert judge.values(first["observation"]) == pytest.approx([0.506111387, 0.493888613], abs=1e-9)
    observations, masks = decisions(judge.rules)
    assert (np.isfinite(judge.action_values(observations.tolist(), masks.astype(bool))) == masks).all()
    assert judge.values(observations[:0]).shape == (0, 2) and judge.action_values(observations[:0]).shape == (
        0,
        12,
    )
    assert np.isnan(judge.action_values(Game(seed=0).observe(1)["observation"])).all()
    with pytest.raises(InputError, match="allows action"):
        judge.action_values(observations, np.ones_like(masks))


def test_a_network_is_near_the_exact_values():
    rules = make_rules("locked", rounds_to_win=3)
    exact, network = oracle(rules), oracle(rules, policy="hard")
    assert (network.exact, network.play) == (False, "network")
    observations, masks = decisions(rules)
    assert 0 < np.abs(network.values(observations) - exact.values(observations)).mean() < 0.005
    assert (
        np.nanmean(np.abs(network.action_values(observations, masks) - exact.action_values(observations)))
        < 0.005
    )


def test_values_take_an_oracle_a_name_or_a_path():
    run = SAMPLES / "run-lookahead"
    rules = oracle(policy=run).rules

    def judged(values):
        found = trash_agents.evaluate(["greedy"] * rules.players, rules, 60, 0, values=values)
        return found.values, found.players[0].luck_free.ci95

    assert judged(None) == judged("exact") == judged(oracle(rules))
    assert judged(run) == judged(str(run)) == judged(oracle(policy=run))
    assert judged("hard") == judged(oracle(rules, policy="hard")) != judged(None)
    for wrong, cause in [
        (SAMPLES / "run-ppo", "no values"),
        ("greedy", "Unknown"),
        (oracle("school"), "oracle is for"),
        (3, "not int"),
    ]:
        with pytest.raises(InputError, match=cause):
            judged(wrong)

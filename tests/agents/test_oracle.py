"""The oracle, through its public face."""

import random

import numpy as np
import pytest
from tables import SAMPLES, moments, random_table

import trash_agents
import trash_env
from trash_agents import oracle
from trash_env import Batch, Game, InputError, make_rules
from trash_env.core.observation import observe_movers
from trash_env.core.reconstruct import checked_observations, states_showing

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
    values = oracle(rules)
    for game in moments(rules, seed=1, appetite=1):
        by_seat = values.values(game.observe(0)["observation"])
        for seat in range(1, rules.players):
            np.testing.assert_allclose(
                values.values(game.observe(seat)["observation"]), np.roll(by_seat, -seat), atol=1e-6
            )
        assert rules.players == 1 or by_seat.sum() == pytest.approx(1)
    winners = game.view().winners if rules.players > 1 else ()
    assert by_seat.tolist() == [(seat in winners) / max(len(winners), 1) for seat in range(rules.players)]


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_an_action_is_worth_the_mean_of_its_outcomes(rules):
    values = oracle(rules)
    games = [g.reshuffled(0) for s in range(3) for g in moments(rules, s, 1, limit=40) if g.deciding]
    for game in random.Random(0).sample(games, 12):
        action_values = values.action_values(*game.observe().values())
        assert np.flatnonzero(np.isfinite(action_values)).tolist() == game.legal_moves()
        for move in game.legal_moves():
            turns = game.view().turns
            mean = sum(
                chance
                * (
                    values.values(twin.observe(game.seat)["observation"])[0]
                    - (rules.players == 1) * (twin.view().turns - turns)
                )
                for chance, twin in game.outcomes(move)
            )
            assert action_values[move] == pytest.approx(
                mean, abs=1e-9 if values.exact else 0.5 if rules.players == 1 else 0.05
            )


def test_known_values_and_shapes():
    values, first = oracle("classic"), Game(seed=0).observe()
    assert (values.exact, values.play) == (True, "steady")
    assert values.values(first["observation"]) == pytest.approx([0.506111387, 0.493888613], abs=1e-9)
    observations, masks = decisions(values.rules)
    assert (np.isfinite(values.action_values(observations.tolist(), masks.astype(bool))) == masks).all()
    assert values.values(observations[:0]).shape == (0, 2) and values.action_values(
        observations[:0]
    ).shape == (
        0,
        12,
    )
    assert np.isnan(values.action_values(Game(seed=0).observe(1)["observation"])).all()
    with pytest.raises(InputError, match="allows action"):
        values.action_values(observations, np.ones_like(masks))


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

    def measured(values):
        found = trash_agents.evaluate(["greedy"] * rules.players, rules, 60, 0, values=values)
        return found.values, found.players[0].luck_free.ci95

    assert measured(None) == measured("exact") == measured(oracle(rules))
    assert measured(run) == measured(str(run)) == measured(oracle(policy=run))
    assert measured("hard") == measured(oracle(rules, policy="hard")) != measured(None)
    for wrong, cause in [
        (SAMPLES / "run-ppo", "no values"),
        ("greedy", "Unknown"),
        (oracle("school"), "oracle is for"),
        (3, "not int"),
    ]:
        with pytest.raises(InputError, match=cause):
            measured(wrong)


@pytest.mark.parametrize("options", [{}, {"players": 1}, {"players": 3}, {"last_turn": True, "layout": 2}])
def test_a_game_that_was_forfeited_has_no_value(options):
    env = trash_env.env(illegal="lose", **options)
    env.reset(seed=0)
    while options.get("last_turn") and not env.last()[0]["observation"][trash_env.indexes.AT_WINNER]:
        env.step(env.last()[0]["action_mask"].argmax())
    env.step(env.last()[0]["action_mask"].argmin())
    seen, values = env.last()[0]["observation"], oracle(**options)
    assert np.isnan(values.values(seen)).all() and not values.is_exact(seen)


def test_it_takes_every_observation_that_a_value_function_is_shown():
    class Recorder:
        def values(self, observations):
            shown.append(observations)
            return np.zeros((len(observations), rules.players))

    generator, phases = random.Random(0), set()
    for options in [*(random_table(generator) for _ in range(40)), {"preset": "school", "starter": True}]:
        shown, rules = [], make_rules(options)
        trash_agents.evaluate(
            ["draw-only"] * rules.players,
            rules,
            6 + 30 * ("preset" in options),
            0,
            values=Recorder(),
            marks=False,
        )
        seen = checked_observations(np.concatenate(shown), rules, before_cards=True)
        again = observe_movers(states_showing(seen, rules, before_cards=True), rules.players)[0]
        assert (again == seen).all()
        phases |= set(seen[:, 0].tolist())
    assert phases >= {8, 9, 10, 11}
    assert np.isfinite(oracle(rules).values(seen[::50])).all()

"""Luck removal from a sample of the TD errors."""

import numpy as np
import pytest

import trash_agents
from trash_agents import evaluate
from trash_agents.evaluation.plan import Run
from trash_agents.evaluation.rotation import Analysis, Rotation
from trash_agents.solver import ExactValues
from trash_env import Game, indexes, make_rules
from trash_env.core.values import state_values
from trash_env.game import states_of


def play(rules, names, values, deals, *, samples, first=0, max_turns=2000):
    policies = [trash_agents.load(name, rules) for name in names]
    runs = [Run(range(first, first + deals), range(0), None)]
    return Rotation(rules, policies, names, 5, max_turns).play(runs, Analysis(values, None, samples))


class Crude:
    """Values with large TD errors that are mostly of one sign, so that any wrong weight shows."""

    def values(self, observations):
        by_seat = observations[:, indexes.AT_SEATS + indexes.OPEN :: indexes.SEAT_WIDTH]
        return 0.03 * observations[:, indexes.AT_STOCK_UNITS, None] - 0.1 * by_seat


@pytest.mark.parametrize("preset", ["classic", "school", "family", "locked"])
@pytest.mark.parametrize("names", [["random", "greedy"], ["medium"]])
def test_with_exact_values_the_sample_gives_what_every_card_does(preset, names):
    rules = make_rules(preset, players=len(names), layout=3)
    sampled, whole = (play(rules, names, ExactValues(rules), 100, samples=flag) for flag in (True, False))
    assert whole.luck_free.std() > 0.001 or rules.players == 1
    assert sampled.luck_free == pytest.approx(whole.luck_free, abs=1e-9)


@pytest.mark.parametrize(
    ("preset", "options", "max_turns"),
    [
        ("family", {"players": 3}, 2000),
        ("locked", {"players": 5}, 2000),
        ("school", {"players": 3, "starter": True}, 2000),
        ("classic", {"players": 3}, 5),
    ],
)
def test_bad_values_bias_nothing(preset, options, max_turns):
    rules = make_rules(preset, layout=2, **options)
    names = ["greedy", *["random"] * (rules.players - 1)]
    played = play(rules, names, Crude(), 20_000, samples=True, max_turns=max_turns)
    luck = played.scores - played.luck_free
    error = luck.std(axis=0) / np.sqrt(len(luck))
    assert (np.abs(luck.mean(axis=0)) < 4 * error).all() and error.max() < 0.01


def test_a_deals_sample_does_not_depend_on_its_batch():
    rules = make_rules("family", players=3, layout=4)
    values, names = trash_agents.oracle(rules)._source, ["hard", "medium", "counter"]
    together = play(rules, names, values, 60, samples=True).luck_free
    assert np.array_equal(play(rules, names, values, 7, samples=True, first=40).luck_free, together[40:47])


def test_the_sample_removes_nearly_all_the_luck_for_a_part_of_the_work():
    rules = make_rules("family", players=4)
    network, names = trash_agents.oracle(rules)._source, ["hard", *["counter"] * 3]

    class Counting:
        rows = 0

        def values(self, observations):
            self.rows += len(observations)
            return network.values(observations)

    some, every = Counting(), Counting()
    played = play(rules, names, some, 30, samples=True)
    play(rules, names, every, 3, samples=False)
    assert played.luck_free.var(axis=0).max() < played.scores.var(axis=0).min() / 100
    assert some.rows / 30 < every.rows / 3 / 4


def test_every_card_is_measured_where_all_the_matches_of_a_users_player_are():
    rules = make_rules("classic", players=3, layout=3)
    greedy = trash_agents.load("greedy", rules)

    class Own:
        act = greedy.act

    def mean(player, matches):
        found = evaluate([player, "counter", "counter"], rules, matches, 5, luck_free_matches=30)
        return found.players[0].luck_free.mean

    values, names = trash_agents.oracle(rules)._source, ["greedy", "counter", "counter"]
    sampled, whole = (play(rules, names, values, 10, samples=flag).luck_free[:, 0].mean() for flag in (1, 0))
    assert abs(sampled - whole) > 1e-5
    found = [mean(Own(), 30), mean(Own(), 60), mean("greedy", 30)]
    assert found == pytest.approx([whole, sampled, sampled], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "values", "samples"),
    [
        ({"starter": True, "wilds": [], "rounds_to_win": 2}, None, True),
        ({}, "hard", False),
    ],
)
def test_only_the_default_values_are_sampled(options, values, samples):
    rules, names = make_rules("classic", players=3, layout=3, **options), ["greedy", "counter", "counter"]
    network = trash_agents.oracle(rules)._source
    means = {flag: play(rules, names, network, 10, samples=flag).luck_free[:, 0].mean() for flag in (1, 0)}
    assert abs(means[1] - means[0]) > 1e-5
    found = evaluate(names, rules, 30, 5, values=values).players[0].luck_free.mean
    assert found == pytest.approx(means[samples], abs=1e-9)


def test_a_match_that_is_won_has_its_result_before_the_round_is_played_out():
    rules = make_rules("family", players=4, layout=1)

    class Wrong:
        def values(self, observations):
            return np.full((len(observations), 4), 0.25)

    game = Game(rules, seed=0)
    while not game.observe(0)["observation"][indexes.AT_WINNER]:
        game.step(game.legal_moves()[-1])
    assert not game.over
    early = state_values(states_of(game), Wrong(), 4)[0]
    while not game.over:
        game.step(game.legal_moves()[-1])
    assert early.tolist() == state_values(states_of(game), Wrong(), 4)[0].tolist() and early.max() == 1


def test_a_users_values_are_never_sampled_for_they_may_know_the_names_of_ranks():
    class ByName:
        def values(self, observations):
            return 0.01 * observations[:, [indexes.AT_TOP] * 3]

    found = evaluate(["greedy"] * 3, "classic", 3000, 0, values=ByName(), layout=2).players[0].luck_free
    assert abs(found.mean - 1 / 3) < 2 * found.margin < 0.1

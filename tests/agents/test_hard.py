"""The shipped policy."""

import numpy as np
import pytest
from networks import decisions

import trash_agents
from trash_agents.network.shipped import hard_file
from trash_agents.solver import is_solved
from trash_agents.training.recipe import Recipe, read_recipe
from trash_agents.values import _hard_values
from trash_env import Batch, make_rules, sample_rules
from trash_env.indexes import (
    AT_HAND,
    AT_PHASE,
    AT_SEATS,
    AT_TOP,
    AT_UNSEEN,
    HOLDS_WILD,
    OPEN,
    TAKE,
    TURN,
    WILD,
)

# Another seed than those that it was trained on.
HOUSE_RULES = sample_rules(24, seed=99)


def test_it_comes_from_its_recipe():
    training, recipe = hard_file().info.training, read_recipe("hard")
    assert Recipe.parse(training["recipe"]) == recipe and training["steps"] >= recipe.steps


@pytest.mark.parametrize("players", range(2, 7))
def test_it_beats_medium_under_house_rules_and_without_a_notice(players, caplog):
    for rules in sample_rules(3, seed=99, players=players, shrink=False, layout=10):
        table = ["hard", *["medium"] * (players - 1)]
        result = trash_agents.evaluate(table, rules, 30_000, 0, luck_free=False)
        assert result.players[0].ci95[0] > 1 / players, rules
    assert not caplog.messages


def test_it_always_takes_a_discard_that_finishes_its_layout():
    met = 0
    for rules in HOUSE_RULES:
        observations, masks = decisions(rules, 32, 150)
        top = observations[:, AT_TOP].astype(int) - 1
        frees_a_wild = (top < 10) & (observations[np.arange(len(top)), AT_SEATS + top % 10] >= HOLDS_WILD)
        finishes = (masks[:, TAKE] == 1) & (observations[:, AT_SEATS + OPEN] == 1)
        assert (trash_agents.load("hard", rules).act(observations, masks)[finishes] == TAKE).all(), rules
        met += np.array([finishes.sum(), (finishes & frees_a_wild).sum()])
    assert met.min() > 100


def test_its_values_are_close_to_the_exact_ones_under_house_rules():
    for rules in list(filter(is_solved, sample_rules(12, seed=99, players=2, decks=1, layout=6)))[:5]:
        observations, exact = decisions(rules)[0], trash_agents.oracle(rules)
        errors = _hard_values(rules).values(observations) - exact.values(observations)
        assert np.abs(errors[exact.is_exact(observations)]).mean() < 0.004, rules


def test_locked_hard_gains_nearly_all_that_counter_leaves():
    hard = trash_agents.evaluate(["hard", "counter"], "locked", 6000, 0).players[0]
    assert hard.luck_free.ci95[0] > 0.5035


def test_classic_hard_knows_when_to_leave_a_discard():
    hard, greedy = trash_agents.evaluate(["hard", "greedy"], "classic", 4000, 0).players
    assert hard.marks.given_away < greedy.marks.given_away / 4


def test_a_lone_players_values_foretell_the_turns():
    rules = make_rules("locked", players=1)
    believed = -_hard_values(rules).values(decisions(rules, 1, 0)[0])[0, 0]
    assert believed == pytest.approx(
        trash_agents.evaluate(["hard"], rules, 400, 0).players[0].luck_free.mean, rel=0.01
    )


@pytest.mark.parametrize("preset", ["school", "family"])
def test_its_values_remove_most_of_the_luck(preset):
    values = _hard_values(make_rules(preset))
    player = trash_agents.evaluate(["counter", "medium"], preset, 300, 0, values=values).players[0]
    assert player.luck_free.variance < player.variance / 10


@pytest.mark.parametrize("preset", ["classic", "locked"])
def test_a_move_does_not_depend_on_the_batch(preset):
    policy = trash_agents.load("hard", preset)
    observations, masks = decisions(policy.rules)
    alone = [policy.act(*decision) for decision in zip(observations, masks, strict=True)]
    assert policy.act(observations, masks).tolist() == alone


def test_with_more_packs_hard_still_tells_scarce_ranks_from_plentiful():
    rules = make_rules("locked", decks=3)
    observations, masks = decisions(rules, 1, 0)
    observations[0, [AT_PHASE, AT_HAND]], masks[0] = (WILD, 11), [0, 0] + [1] * 10
    observations[0, AT_UNSEEN + 6] = 5
    assert trash_agents.load("hard", rules).act(observations, masks) == [2 + 6]


@pytest.mark.parametrize("preset", ["classic", "locked", "family"])
def test_it_takes_a_wild_starter_and_judges_any_starter_nearly_as_the_solver_does(preset):
    rules = make_rules(preset, starter=True, layout=5)
    first = Batch(2000, rules, seed=0).reset()
    starts = first.observation[:, AT_PHASE] == TURN
    observations, masks = first.observation[starts], first.action_mask[starts]
    wild = np.isin(observations[:, AT_TOP] - 1, rules.wild_ranks)
    assert wild.sum() > 100
    assert (trash_agents.load("hard", rules).act(observations[wild], masks[wild]) == TAKE).all()
    errors = _hard_values(rules).values(observations) - trash_agents.oracle(rules).values(observations)
    assert np.abs(errors).max() < 0.01

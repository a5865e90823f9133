"""Reviewing one game."""

import copy

import numpy as np
import pytest
from tables import moments

from trash_agents import solve
from trash_agents.advice import hint
from trash_agents.evaluation.review import chances_now, review_game
from trash_agents.solver import ExactValues
from trash_agents.values import value_function
from trash_env import Game, make_rules


def test_the_result_is_the_start_plus_luck_plus_play():
    rules = make_rules("locked", layout=5)
    exact = ExactValues(rules)
    *_, game = moments(rules, seed=3, appetite=0.3)
    review = review_game(game, exact)
    assert review.start[0] == pytest.approx(solve(rules).match)
    assert [move.move for move in review.moves] == list(game.moves)
    assert min(review.play) < -0.01 and review.luck[0] == pytest.approx(-review.luck[1])
    result = review.start[0] + review.luck[0] + review.play[0] - review.play[1]
    assert review.moves[-1].chances[0] == (0 in game.view().winners)
    assert result == pytest.approx(review.moves[-1].chances[0], abs=1e-9)
    assert review.play_of_others == pytest.approx((-review.play[1], -review.play[0]))
    assert all((move.regret > 0) == (move.best != move.move) for move in review.moves)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 1},
        {"preset": "family", "players": 3, "starter": True},
        {"preset": "school", "players": 4},
    ],
)
def test_every_phase_is_evaluated_and_hidden_cards_change_nothing(options):
    rules = make_rules(options, layout=2)
    values, seen = value_function(rules), []
    for game in moments(rules, seed=1):
        now, twin = chances_now(game, values), game.reshuffled(seed=9)
        assert chances_now(twin, values) == now
        assert not game.deciding or hint(twin, values) == hint(game, values)
        assert now[0] < 0 if rules.players == 1 else sum(now) == pytest.approx(1, abs=1e-4)
        seen.append(now)
    review = review_game(game, values)
    np.testing.assert_allclose([review.start, *(move.chances for move in review.moves)], seen, atol=1e-4)


def test_each_card_that_is_seen_counts_once():
    class Countdown:
        """Each card brings the luck of its rank, less the average rank; nothing else does."""

        description = "by the cards left"

        def values(self, observations):
            return np.repeat(observations[:, 8:22] @ np.arange(14.0)[:, None] ** 2, 2, axis=1)

    rules = make_rules("family", layout=4, shrink=False)
    games = [copy.copy(game) for game in moments(rules, seed=2)]
    unseen = np.array([game.observe()["observation"][8:22].sum() for game in games])
    review = review_game(games[-1], Countdown())
    assert "reveal" in {game.view().phase for game in games}
    assert [move.luck[0] != 0 for move in review.moves][:-2] == (np.diff(unseen) < 0).tolist()[:-2]


def test_a_game_that_was_dealt_anew_midway_or_has_not_begun():
    game = Game(seed=0, layout=3)
    exact = ExactValues(game.rules)
    assert review_game(game, exact).moves == ()
    for count in range(40):
        game = game.reshuffled(seed=count) if count % 7 == 0 else game
        game.step(game.legal_moves()[-1])
    assert list(review_game(game, exact).moves[-1].chances) == pytest.approx(chances_now(game, exact))

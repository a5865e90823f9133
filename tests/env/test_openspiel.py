"""The OpenSpiel game, under OpenSpiel's own checks and algorithms."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import trash_agents
from trash_env import Game, make_rules

pyspiel = pytest.importorskip("pyspiel")
from open_spiel.python.algorithms import mcts, minimax  # noqa: E402
from open_spiel.python.observation import make_observation  # noqa: E402

from trash_env.openspiel import load_game  # noqa: E402


@pytest.mark.parametrize(
    "rules",
    [
        make_rules(layout=2),
        make_rules("school", layout=2, starter=True),
        make_rules("family", players=3, layout=3, rounds_to_win=1, wilds="J Q"),
        make_rules("locked", players=1, layout=2),
    ],
    ids=str,
)
def test_random_sim_test(rules):
    game = load_game(rules)
    assert game.rules == pyspiel.load_game(str(game)).rules == pickle.loads(pickle.dumps(game)).rules == rules
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


def test_a_chance_action_is_the_rank_that_is_then_seen():
    state = pyspiel.load_game("trash(starter=True,jokers=True)").new_initial_state()
    assert dict(state.chance_outcomes()) == {rank: (4 if rank < 13 else 2) / 54 for rank in range(14)}
    for action in (11, 0, 12):  # a queen is turned up, and a king drawn and discarded
        state.apply_action(action)
    assert "discard: K" in str(state) and state.current_player() == 1


@pytest.mark.parametrize("rules", ["classic", "family"])
def test_expectiminimax_finds_the_solvers_value(rules):
    rules = make_rules(rules, layout=1, shrink=False)
    value, _ = minimax.expectiminimax(load_game(rules, merge=True).new_initial_state(), 10**6, None, 0)
    perfect = trash_agents.oracle(rules, play="perfect").values(Game(rules).observe()["observation"])
    assert (value + 1) / 2 == pytest.approx(perfect[0], abs=1e-12)


class TreeSearch:
    def __init__(self, rules):
        self.game, random = load_game(rules, merge=True), np.random.RandomState(0)
        self.bot = mcts.MCTSBot(
            self.game, 2, 24, mcts.RandomRolloutEvaluator(1, random), random_state=random, solve=False
        )

    def act(self, observations, masks):
        actions = masks.argmax(axis=1)
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            actions[row] = self.bot.step(
                self.game.state_at(Game.from_observation(observations[row], self.game.rules, 0))
            )
        return actions


def test_monte_carlo_tree_search_beats_random():
    rules = make_rules("school", layout=2, opening="draw")
    found = trash_agents.evaluate([TreeSearch(rules), "random"], rules, 400, 0).players[0].luck_free
    assert found.ci95[0] > 0.5


def test_a_pickled_game_brings_its_own_registration():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).new_initial_state().legal_actions())"
    pickled = pickle.dumps(load_game("school", layout=2))
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True, check=True)
    assert done.stdout.strip() == b"[2, 3]"


def test_an_information_state_tells_positions_apart_and_hides_the_hidden_cards():
    spiel = load_game(layout=3, opening="flip")

    def keys(discards, seed=0):
        position = {"rules": spiel.rules, "layouts": ["A ? ?", "? 2 ?"], "discards": discards}
        state = spiel.state_at(Game.from_position(position, seed))
        return state.information_state_string(0), state.child(0).information_state_string(0)

    assert len({key for pile in ("K Q 9", "Q K 9", "K Q 8") for key in keys(pile)}) == 6
    assert keys("K Q 9", seed=1) == keys("K Q 9")


@pytest.mark.parametrize("recalls", [False, True])
def test_nothing_is_private(recalls):
    game = load_game()
    private = make_observation(game, pyspiel.IIGObservationType(public_info=False, perfect_recall=recalls))
    assert (private.string_from(game.state_at(Game()).child(0), 0), private.tensor) == ("", None)


def test_a_state_taken_from_a_game_keeps_within_the_bounds():
    game = load_game(players=1, shrink=False, max_turns=2)
    state = game.state_at(Game(game.rules))
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[-1])
    assert state.returns() == [-2]

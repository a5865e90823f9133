"""docs/results.md shows what the strategy script works out."""

import runpy
from pathlib import Path

import pytest
from tables import stacked

from trash_agents.solver import ExactValues
from trash_env import Game


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "strategy.py")


@pytest.mark.parametrize("name", ["better_left", "jack", "catching_up"])
def test_the_page_has_the_exact_tables(script, name):
    assert script["TABLES"][name]() in script["PAGE"].read_text("utf-8")


def test_a_peeker_sees_what_is_coming_and_leaves_the_game_as_it_was(script):
    """The discard would fill a slot and end the turn; the stock's top card begins a winning chain."""
    deck = stacked("Q Q 2 3 K 3 A")
    game = Game(seed=0, options={"sizes": [2, 3], "deck": deck})
    for move in (Game.DRAW, Game.DISCARD):
        game.step(move)
    before, values = game.snapshot(), ExactValues(game.rules)
    assert script["greedy_move"](game) == Game.TAKE
    assert script["peek"](game, values, whole_round=False) == Game.DRAW
    assert game.snapshot() == before

"""Simulated games against figures that were worked out without this engine, within four standard errors."""

import math

import numba
import numpy as np
import pytest

import trash_agents
from trash_env import make_rules
from trash_env.core.dealing import start_games
from trash_env.core.seeds import derive, game_seeds, shuffle
from trash_env.core.state import new_states
from trash_env.indexes import SIZE
from trash_env.opponents.seating import play_policies


def finished(games, players=("greedy", "greedy"), start=None, **options):
    """The last states of that many games."""
    rules = make_rules(**options)
    states = new_states(games, rules)
    start_games(states, rules, game_seeds(0, games), start)
    seating = np.tile(np.arange(2, dtype=np.int8), (games, 1))
    play_policies(states, seating, [trash_agents.load(name, rules) for name in players], players)
    assert not states["truncated"].any()
    return states


def assert_mean(samples, known, known_error=0.0):
    error = math.hypot(np.std(samples) / math.sqrt(len(samples)), known_error)
    assert abs(np.mean(samples) - known) < 4 * error


def assert_uniform(counts, freedom):
    """Pearson's test, from both sides."""
    expected = counts.mean()
    assert abs(((counts - expected) ** 2 / expected).sum() - freedom) < 4 * math.sqrt(2 * freedom)


@pytest.mark.parametrize(
    ("sizes", "chance"), [([1, 1], 136229 / 251685), ([10, 10], 0.532423026), ([10, 8], 0.557078353)]
)
def test_the_first_players_chance_in_a_classic_round(sizes, chance):
    assert_mean(finished(200_000, start={"sizes": sizes}, shrink=False)["champions"] == 1, chance)


def test_a_classic_match_between_greedy_players():
    states = finished(30_000)
    assert_mean(states["champions"] == 1, 0.506111387)
    assert_mean(states["round"] + 1, 15.65, 0.02)
    assert (states["seats"][:, :2, SIZE].min(axis=1) == 1).all()


def test_a_classic_match_of_three_rounds_to_win():
    states = finished(100_000, rounds_to_win=3)
    assert_mean(states["champions"] == 1, 0.511607817)
    assert set(states["round"] + 1) == {3, 4, 5}


def test_greedy_against_random():
    first, second = finished(10_000, ("greedy", "random")), finished(10_000, ("random", "greedy"))
    assert_mean(((first["champions"] == 1) + (second["champions"] == 2) * 1.0) / 2, 0.671279855)


@pytest.mark.parametrize(("preset", "turns"), [("classic", 10.855), ("school", 18.065), ("family", 9.590)])
def test_the_length_of_a_round(preset, turns):
    states = finished(100_000, rules=preset, shrink=False, last_turn=False)
    assert_mean(states["turns"], turns, 0.002)
    assert not states["reshuffles"].any()


def test_family_rounds_with_two_finishers():
    assert_mean(finished(100_000, rules="family", shrink=False)["champions"] == 3, 0.402, 0.001)


def test_school_rounds_that_need_a_reshuffle_when_nobody_takes():
    rounding = 0.005 / math.sqrt(3)
    assert_mean(finished(50_000, ["draw-only"] * 2, rules="school")["reshuffles"] > 0, 0.30, rounding)


@pytest.mark.parametrize("jokers", [False, True])
def test_every_card_is_dealt_to_every_place_equally_often_from_neighbouring_seeds(jokers):
    rules, games = make_rules(jokers=jokers), 50_000
    states, size = new_states(games, rules), sum(rules.copies)
    start_games(states, rules, np.arange(games, dtype=np.uint64))
    decks = states["cards"][:, :size].astype(int)
    places = np.bincount((decks * size + np.arange(size)).ravel())
    neighbours = np.bincount((decks[:, :-1] * 64 + decks[:, 1:]).ravel())
    assert np.count_nonzero(places) == size**2
    # A deck holds each card once, which moves the statistic's mean a little from that of free counts.
    assert_uniform(places[places > 0], size * (size - 1))
    assert_uniform(neighbours[neighbours > 0], (size - 1) ** 2)


def test_every_order_of_a_part_of_the_cards_is_equally_likely():
    @numba.njit
    def shuffle_middles(rows):
        for row in range(len(rows)):
            shuffle(rows[row], 1, 7, derive(np.uint64(0), row))

    rows = np.tile(np.arange(8, dtype=np.int8), (200_000, 1))
    shuffle_middles(rows)
    assert (rows[:, [0, 7]] == [0, 7]).all()
    _, counts = np.unique(rows.view(np.int64), return_counts=True)
    assert len(counts) == math.factorial(6)
    assert_uniform(counts, len(counts) - 1)

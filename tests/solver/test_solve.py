"""The solver against the known figures, and against brute force."""

import numpy as np
import pytest
from expectimax import Expectimax

from trash_agents import solve
from trash_agents.solver import is_solved, solve_position
from trash_agents.solver.match import round_chances, stakes
from trash_agents.solver.scope import OPPONENTS, STEADY
from trash_env import Game, InputError, make_rules
from trash_env.game import states_of
from trash_env.indexes import DRAW
from trash_env.position import _set_table, read_position

FREE_SEATS = {"steady": (), "reply": (0,), "perfect": (0, 1)}


@pytest.mark.parametrize(
    ("rules", "settings", "figure", "expected"),
    [
        ("classic", {"sizes": (1, 1)}, "round", 136229 / 251685),
        ("classic", {}, "round", 0.532423026),
        ("classic", {"sizes": (10, 8)}, "round", 0.557078353),
        ("classic", {}, "match", 0.506111387),
        ("classic", {"against": "random"}, "match_alternating", 0.671279855),
        ("classic", {"play": "reply"}, "match_alternating", 0.500175826),
        ("locked", {}, "round", 0.515998732),
        ("locked", {"play": "reply", "against": "greedy-random-wilds"}, "match_alternating", 0.524505383),
        ("locked", {"play": "reply", "against": "counter"}, "match_alternating", 0.504038003),
    ],
)
def test_the_known_figures_come_out_to_nine_places(rules, settings, figure, expected):
    found = solve(rules, **settings)
    assert getattr(found, figure) == pytest.approx(expected, abs=5e-10)
    assert found.empty_stock_bound < 1e-10


@pytest.mark.parametrize(
    ("options", "sizes", "play"),
    [
        ({}, (2, 2), "steady"),
        ({}, (2, 1), "reply"),
        ({}, (2, 2), "perfect"),
        ({"locked_wilds": True}, (3, 2), "steady"),
        ({"locked_wilds": True}, (1, 2), "perfect"),
        ({"wilds": []}, (2, 3), "steady"),
        ({"wilds": ["K"], "jokers": True, "locked_wilds": True}, (2, 2), "steady"),
        ({"wilds": ["J", "Q", "K"]}, (1, 2), "steady"),
    ],
)
def test_small_deals_agree_with_brute_force(options, sizes, play):
    rules = make_rules(layout=3, **options)
    expected = Expectimax(FREE_SEATS[play]).value(states_of(Game(rules, 0, options={"sizes": sizes})))
    assert solve(rules, play, sizes=sizes).round == pytest.approx(expected, abs=1e-12)


def late_position(preset, layouts, top=None, hand=None):
    """Nearly all the dead cards are gone, so that choices matter and the stock can run out."""
    discards = [*["Q", "K", "4", "5", "6", "7", "8", "9", "10"] * 4, *["J"] * 3, *[top] * bool(top)]
    rules = {"preset": preset, "layout": 3}
    return {"rules": rules, "layouts": layouts, "discards": discards, "hand": hand}


@pytest.mark.parametrize(
    "position",
    [
        late_position("classic", ["? ? ?", "? ?"], top="3"),
        late_position("classic", ["? ?", "? ? ?"]),
        late_position("locked", ["? ? ?", "? 2"], hand="J"),
        late_position("locked", ["? ? 3", "? 2 ?"]),
    ],
)
def test_each_action_of_a_position_agrees_with_brute_force_in_every_mode(position):
    states = _set_table(read_position(position)[0])
    for play, free in FREE_SEATS.items():
        found = solve_position(position, play)
        low, high = Expectimax(free, 0), Expectimax(free, 1)
        for action, chance, _ in found.actions:
            bounds = low.after(states, action), high.after(states, action)
            assert chance == pytest.approx(np.mean(bounds), abs=1e-12)
            assert bounds[1] - bounds[0] <= found.empty_stock_bound + 1e-12


def test_those_positions_tell_the_modes_apart():
    assert solve_position(late_position("classic", ["? ? ?", "? ?"], top="3")).best.action == DRAW
    draws = [
        solve_position(late_position("classic", ["? ?", "? ? ?"]), play).actions[0] for play in FREE_SEATS
    ]
    assert draws[2].round < draws[1].round - 0.005


def test_a_stock_that_has_run_out_shows_in_the_bound():
    position = late_position("classic", ["A 2 ?", "A 2 ?"])
    position["discards"] = [*["A", "A", "2", "2", "J", "3", "3"], *position["discards"]]
    assert solve_position(position).empty_stock_bound == 1


def test_players_who_only_draw_do_empty_the_stock():
    styles = OPPONENTS["draw-only"], OPPONENTS["draw-only"]
    low, high = round_chances(make_rules(layout=4, wilds=[]), styles, (0, 1)).deals[:, 0, 4, 4]
    assert 0 < high - low < 0.5


def test_freedom_never_harms_the_side_that_has_it():
    steady, reply, perfect = (solve(play=play, layout=7).round_table for play in FREE_SEATS)
    assert (reply >= steady - 1e-14).all() and (reply > steady + 1e-10).any()
    assert (reply >= perfect - 1e-14).all() and (reply > perfect + 1e-10).any()


@pytest.mark.parametrize("next_first", ["winner", "loser", "rotate"])
@pytest.mark.parametrize("options", [{}, {"locked_wilds": True}, {"wilds": ["J", "Q", "K"], "jokers": True}])
def test_winning_a_round_is_always_better_than_losing_it(options, next_first):
    rules = make_rules(next_first=next_first, **options)
    won, lost = stakes(rules, round_chances(rules, (STEADY, STEADY), [0.5]).deals[0])
    assert (won > lost)[:, 1:, 1:].all()


@pytest.mark.parametrize(
    "options",
    [
        {"players": 1},
        {"players": 3},
        {"decks": 2},
        {"ace_finish": True},
        {"opening": "flip"},
        {"starter": True},
        {"keep_top": True},
        {"last_turn": True},
        {"reveal": "in_place"},
    ],
)
def test_other_rules_are_refused_with_the_option_at_fault(options):
    assert not is_solved(make_rules(**options))
    with pytest.raises(InputError, match=f"not solved for these rules, because of {next(iter(options))}="):
        solve(**options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"play": "stedy"}, "Did you mean 'steady'"),
        ({"sizes": (11, 1)}, "from 1 to 10"),
        ({"sizes": (3,)}, "one number for each"),
        ({"against": "hard"}, "Unknown opponent"),
        ({"against": "random", "play": "perfect"}, "both sides are perfect"),
        ({"against": "greedy", "locked_wilds": True}, "greedy-random-wilds"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        solve(**settings)


def test_progress_rises_to_the_end():
    reports = []
    solve(progress=reports.append)
    assert reports == sorted(reports) and reports[-1] == pytest.approx(1)

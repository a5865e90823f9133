"""The solver against the known figures, and against brute force."""

import json

import numpy as np
import pytest
from expectimax import Expectimax, before_the_starter

from trash_agents import solve
from trash_agents.solver import ceiling, ceilings, counter_against_overlooker, is_solved, solve_position
from trash_agents.solver.deals import all_sizes, solve_deals, stakes_of
from trash_agents.solver.styles import OPPONENTS, PLAYS
from trash_env import Game, InputError, make_rules
from trash_env.game import states_of
from trash_env.indexes import DRAW
from trash_env.position import _set_table, read_position

# For `Expectimax`: each seat's chance of taking a usable discard, or None if it chooses.
TAKES = {"steady": (1, 1), "reply": (None, 1), "perfect": (None, None)}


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
        ("classic", {"rounds_to_win": 3}, "match", 0.511607817),
        ("school", {}, "match", 0.524339283),
        ("school", {"play": "reply"}, "match", 0.524339283),
        ("school", {"layout": 3}, "match", 0.512614891),
        ("family", {"shrink": False}, "match", 0.533595258),
        ("family", {}, "round", 0.533595258),
        ("family", {"shrink": False, "layout": 2}, "match", 0.527747144),
        ("family", {}, "match", 0.509406282),
        ("family", {"against": "random"}, "match_alternating", 0.644172886),
        ("school", {"players": 1}, "match", 17.394145830),
        ("classic", {"players": 1}, "match", 92.807139714),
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
    rules = make_rules(layout=3, shrink=False, **options)
    expected = Expectimax(TAKES[play]).value(states_of(Game(rules, 0, options={"sizes": sizes})))
    assert solve(rules, play, sizes=sizes).round == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "sizes", "play"),
    [
        ({"rules": "school"}, (1, 2), "perfect"),
        ({"opening": "flip", "starter": True, "locked_wilds": True, "shrink": False}, (2, 1), "steady"),
        ({"starter": True, "ace_finish": True, "locked_wilds": True}, (1, 2), "steady"),
        ({"rules": "family"}, (2, 1), "steady"),
        ({"last_turn": True, "ace_finish": True}, (2, 2), "steady"),
        ({"reveal": "rearrange", "next_first": "loser", "rounds_to_win": 2}, (1, 2), "steady"),
        ({"last_turn": True, "reveal": "rearrange", "locked_wilds": True}, (1, 2), "perfect"),
        ({"players": 1, "starter": True, "locked_wilds": True, "ace_finish": True}, (2,), "perfect"),
    ],
)
def test_small_matches_agree_with_brute_force_under_every_option(options, sizes, play):
    rules = make_rules(layout=3, **options)
    start = before_the_starter(states_of(Game(rules, 0, options={"sizes": sizes})))
    expected = abs(Expectimax(TAKES[play]).value(start))
    assert solve(rules, play, sizes=sizes).match == pytest.approx(expected, abs=1e-12)


def test_the_ceiling_is_the_best_replys_share_and_a_slow_one_is_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(ceilings, "cache_folder", lambda _: tmp_path)
    rules = make_rules("family", layout=4, locked_wilds=True, next_first="rotate")
    best = solve(rules, "reply", against="counter").match_alternating
    assert ceiling("counter", rules) == pytest.approx(best, abs=1e-14) and best > 0.5
    (kept,) = tmp_path.iterdir()
    for content, expected in (('{"share": 0.25}', 0.25), ('{"sha', best), ('{"share": []}', best)):
        kept.write_text(content)
        assert ceiling.__wrapped__("counter", rules) == pytest.approx(expected, abs=1e-14)
    assert ceiling("random", rules) > best
    with pytest.raises(InputError, match="no opponent"):
        ceiling("counter", make_rules(players=1))


def test_counter_against_a_player_who_overlooks_discards():
    rules = make_rules(layout=2, shrink=False, starter=True)
    deal = before_the_starter(states_of(Game(rules, 0)))
    starts, follows = (Expectimax(takes, finishes=True).value(deal) for takes in ((1, 0.7), (0.7, 1)))
    assert counter_against_overlooker(rules, 0.3) == pytest.approx((starts + 1 - follows) / 2, abs=1e-12)
    assert counter_against_overlooker(make_rules(), 1) == pytest.approx(0.76, abs=0.005)
    assert counter_against_overlooker(make_rules("locked"), 0) == pytest.approx(1 - 0.504038003, abs=1e-5)


def late_position(preset, layouts, top=None, hand=None, **options):
    """Nearly all the dead cards are gone, so that choices matter and the stock can run out."""
    discards = [*["Q", "K", "4", "5", "6", "7", "8", "9", "10"] * 4, *["J"] * 3, *[top] * bool(top)]
    rules = {"preset": preset, "layout": 3, "shrink": False, **options}
    return {"rules": rules, "layouts": layouts, "discards": discards, "hand": hand}


@pytest.mark.parametrize(
    "position",
    [
        late_position("classic", ["? ? ?", "? ?"], top="3"),
        late_position("classic", ["? ?", "? ? ?"]),
        late_position("locked", ["? ? ?", "? 2"], hand="J"),
        late_position("locked", ["? ? 3", "? 2 ?"]),
        late_position("locked", ["? ? 3", "? 2 ?"], last_turn=True, reveal="rearrange"),
        late_position("locked", ["? ? ?", "A 2"], top="J", last_turn=True, reveal="rearrange"),
        late_position("classic", ["? ?", "?"], top="2", last_turn=True, ace_finish=True),
    ],
)
def test_each_action_of_a_position_agrees_with_brute_force_in_every_mode(position):
    states = _set_table(read_position(position)[0])
    for play, takes in TAKES.items():
        found = solve_position(position, play)
        low, high = Expectimax(takes, 0), Expectimax(takes, 1)
        for action, chance, _ in found.actions:
            bounds = low.after(states, action), high.after(states, action)
            assert chance == pytest.approx(np.mean(bounds), abs=1e-12)
            assert bounds[1] - bounds[0] <= found.empty_stock_bound + 1e-12


def test_those_positions_tell_the_modes_apart():
    assert solve_position(late_position("classic", ["? ? ?", "? ?"], top="3")).best.action == DRAW
    draws = [solve_position(late_position("classic", ["? ?", "? ? ?"]), play).actions[0] for play in TAKES]
    assert draws[2].round < draws[1].round - 0.005


def test_a_position_comes_as_data_as_a_file_or_parsed(tmp_path):
    position = {"rules": "family", "layouts": ["? K ?", "? 2"], "discards": "Q 3", "first": 1}
    (tmp_path / "position.json").write_text(json.dumps(position))
    found = [
        solve(position=each) for each in (position, tmp_path / "position.json", read_position(position)[0])
    ]
    assert found[0] == found[1] == found[2] and len(found[0].actions) == 2
    with pytest.raises(InputError, match="holds its own rules"):
        solve("locked", position=position)


def test_a_positions_figures_are_those_of_its_deal():
    """Where play depends on the score, too: the round is then played for its own sake."""
    rules = {"preset": "family", "layout": 4, "locked_wilds": True, "next_first": "rotate"}
    deal = solve(rules, "reply", sizes=(3, 4))
    found = solve(position={"rules": rules, "layouts": ["? ? ?", "? ? ? ?"]}, play="reply").best
    assert (found.round, found.match) == pytest.approx((deal.round, deal.match), abs=1e-14)


def test_a_lone_player_is_solved_in_turns(run, tmp_path):
    assert "92.807139714" in run("solve --set players=1").splitlines()[-3]
    assert solve(players=1).match_alternating == pytest.approx(92.807139714)
    (tmp_path / "alone.json").write_text(
        '{"rules": "locked", "layouts": ["? ? ?"], "discards": "2 2 K", "hand": "J"}'
    )
    found = solve(position=tmp_path / "alone.json")
    assert found.best.action == 3 and 0 < found.best.round < found.actions[0].round < found.best.match
    assert [
        line.split()[1] for line in run("solve --position alone.json").splitlines() if "best" in line
    ] == ["2"]


def test_a_stock_that_has_run_out_shows_in_the_bound():
    position = late_position("classic", ["A 2 ?", "A 2 ?"])
    position["discards"] = [*["A", "A", "2", "2", "J", "3", "3"], *position["discards"]]
    assert solve_position(position).empty_stock_bound == 1


def test_players_who_only_draw_do_empty_the_stock():
    styles = OPPONENTS["draw-only"], OPPONENTS["draw-only"]
    low, high = solve_deals(make_rules(layout=4, wilds=[]), styles).round_shares[:, 0, 4, 4]
    assert 0 < high - low < 0.5


def test_freedom_never_harms_the_side_that_has_it():
    steady, reply, perfect = (solve(play=play, layout=7).round_table for play in TAKES)
    assert (reply >= steady - 1e-14).all() and (reply > steady + 1e-10).any()
    assert (reply >= perfect - 1e-14).all() and (reply > perfect + 1e-10).any()


@pytest.mark.parametrize("next_first", ["winner", "loser", "rotate"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"locked_wilds": True, "ace_finish": True},
        {"wilds": ["J", "Q", "K"], "jokers": True},
        {"opening": "flip", "starter": True, "wilds": []},
    ],
)
def test_winning_a_round_is_always_better_than_losing_it(options, next_first):
    rules = make_rules(next_first=next_first, **options)
    values = solve_deals(rules, PLAYS["steady"]).values
    won, _, _, lost = np.transpose([stakes_of(rules, values, sizes) for sizes in all_sizes(rules)])
    assert (won > lost).all()


@pytest.mark.parametrize(
    "options",
    [
        {"players": 3},
        {"decks": 2},
        {"decks": 2, "players": 1},
        {"opening": "flip", "last_turn": True},
        {"opening": "flip", "reveal": "rearrange"},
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
        ({"against": "greedy", "players": 1}, "no opponent"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        solve(**settings)


@pytest.mark.parametrize("options", [{}, {"rules": "family", "play": "reply", "layout": 4}])
def test_progress_rises_to_the_end(options):
    reports = []
    solve(**options, progress=reports.append)
    assert reports == sorted(reports) and reports[-1] == pytest.approx(1)

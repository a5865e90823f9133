"""Positions, `advise` and `trash-env advise`."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from networks import random_policy
from tables import PRESETS, SAMPLES, any_appetite, any_seed, any_table, moments, seeded

import trash_agents
from trash_agents.exporters.checks import sample_positions
from trash_app.cli import main
from trash_env import Game, InputError, make_rules, observe_position
from trash_env.core.reconstruct import checked_observations
from trash_env.indexes import AT_PILE, AT_RESTOCK, AT_UNSEEN

POSITION = SAMPLES / "position.json"
FRESH = ["? ? ?", "? ? ?"]


@seeded(30)
@given(any_table, any_seed, any_appetite)
def test_the_position_of_any_decision_gives_the_engines_observation(table, seed, appetite):
    for game in moments(table, seed, appetite, limit=100):
        if game.deciding:
            np.testing.assert_equal(observe_position(json.loads(json.dumps(game.position()))), game.observe())


@seeded(25)
@given(any_table, any_seed)
def test_so_do_the_rare_decisions_that_samples_favour(table, seed):
    for position, observation, mask in sample_positions(table, 40, seed):
        np.testing.assert_equal(observe_position(position), {"observation": observation, "action_mask": mask})


def test_samples_repeat_and_cover_every_kind_of_decision():
    table = {"preset": "family", "players": 3, "decks": 1, "opening": "flip", "wilds": "", "shrink": False}
    samples = sample_positions(table, 200, seed=0)
    np.testing.assert_equal(samples, sample_positions(table, 200, seed=0))
    for position, observation, _ in samples:
        assert np.array_equal(observe_position(position)["observation"], observation)
    seen = np.array([observation for _, observation, _ in samples])
    assert (len(seen), set(seen[:, 0])) == (200, {0, 1, 2})
    assert seen[:, 3].any(), "a last turn"
    assert seen[:, 36:50].any(), "a reshuffled stock"


def test_a_position_may_be_typed_loosely():
    loose = {"Rules": "LOCKED", "layouts": ["ace,## jack ? 5", ["?", 2, "down", 4]], "To-Move": "0"}
    loose |= {"first": 1, "hand": "j", "discards": "king 4 4 9"}
    np.testing.assert_equal(observe_position(loose), observe_position(POSITION))


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({}, "layouts: this key is required"),
        ({"layouts": FRESH, "discard": "K"}, "Did you mean 'discards'"),
        ({"layouts": FRESH, "version": 2}, "Upgrade trash-env"),
        ({"layouts": ["?"] * 7}, "the limit is 6"),
        ({"layouts": ["? X", "?"]}, "layouts.0: 'X' is not a rank"),
        ({"layouts": ["?", ""]}, "layouts.1: a layout has at least one slot"),
        ({"layouts": ["? " * 11, "?"]}, "at most 10 cards"),
        ({"layouts": FRESH, "rules": {"layout": 2}}, "allow 2 slots, not 3"),
        ({"layouts": FRESH, "rules": {"players": 3}}, "for 3 players, not 2"),
        ({"layouts": FRESH, "to_move": 2}, "to_move must be from 0 to 1"),
        ({"layouts": FRESH, "first": -1}, "first must be from 0 to 1"),
        ({"layouts": ["? ?", "? A"]}, "layouts.1: .* slot 2 cannot hold A"),
        ({"layouts": ["K ?", "? ?"]}, "slot 1 cannot hold K"),
        ({"layouts": ["? ?", "K"], "rules": {"preset": "family", "ace_finish": True}}, "cannot hold K"),
        ({"layouts": ["_ ?", "? ?"]}, "empties a slot"),
        ({"layouts": ["_ _", "_ ?"], "rules": "school"}, "and only one"),
        ({"layouts": ["_ ?", "? ?"], "rules": "school"}, "opening flip is still to come"),
        ({"layouts": ["A ?", "A ?"], "discards": "A A A"}, "5 of A, but this table has 4"),
        ({"layouts": FRESH, "hand": "joker"}, "1 of JOKER, but this table has 0"),
        ({"layouts": FRESH, "discards": "A 2 3 4 5 6 7 8 9 10 J Q " * 4}, "4 cards unlisted for 6 face-down"),
        ({"layouts": FRESH, "reshuffled_stock": "K"}, "every other card must be listed"),
        ({"layouts": ["A 2", "? ?"], "rules": "family"}, "seat 0 has finished, so it has no move"),
        ({"layouts": ["? ?", "A 2"]}, "the round is over"),
        ({"layouts": FRESH, "hand": "2"}, "2 goes to slot 2"),
        ({"layouts": FRESH, "hand": "K"}, "K must be discarded"),
        *(
            ({"layouts": [gap, "?"]}, "has a gap")
            for gap in ("A,,J", "A, ;J", ",2", "A,?, ", "A\t\tJ", "\t?")
        ),
        ({"layouts": [["A", "", "J"], "?"]}, "'' is not a rank"),
        ({"layouts": [["A", None, "J"], "?"]}, "None is not a rank"),
        ({"layouts": FRESH, "discards": "K,,4"}, "discards: 'K,,4' has a gap"),
        ({"layouts": FRESH, "discards": " " * 10**5 + "K"}, "100,001 characters"),
        ({"layouts": ["*A ?", "?"]}, "a star marks a wild"),
        ({"layouts": FRESH, "discards": "K ?"}, "top discard.* must be named"),
        ({"layouts": FRESH, "discards": "K 4", "pile_size": 1}, "it is 1, but discards lists 2"),
        ({"layouts": FRESH, "pile_size": 3}, "name the top card"),
        ({"layouts": FRESH, "discards": "K", "pile_size": 47}, "5 cards unlisted for 6"),
        ({"layouts": FRESH, "rules": "missing.toml"}, "no such file"),
    ],
)
def test_an_impossible_position_is_refused_with_the_cause(position, cause):
    with pytest.raises(InputError, match=f"^the position: .*{cause}"):
        observe_position(position)


@pytest.mark.parametrize(
    ("layouts", "hand", "discards"),
    [
        (["AS ## *J ## 5d", "?, 2♥, ?, ♣4"], "J♠️", "Kh 4C TD"),
        ([["ace of spades", "?", "*jh", "?", 5], "##  2  ##  4"], "*J", ["K", 4, "10♦"]),
    ],
)
def test_cards_may_have_suits_and_the_marks_of_the_terminal(layouts, hand, discards):
    plain = {"layouts": ["A ? J ? 5", "? 2 ? 4"], "hand": "J", "discards": "K 4 10"}
    typed = {"layouts": layouts, "hand": hand, "discards": discards}
    np.testing.assert_equal(observe_position(typed), observe_position(plain))


def test_the_table_that_advice_shows_can_be_typed_back():
    position = {"rules": {"preset": "family", "opening": "flip"}, "layouts": ["JOKER _ K", "? 2"]}
    lines = trash_agents.advise(position, "greedy").table.splitlines()
    assert lines[0] == "  rules: family (opening=flip)"
    again = {"layouts": [line[8:] for line in lines[2:4]], "hand": "-", "discards": "-"}
    np.testing.assert_equal(observe_position(position | again), observe_position(position))


def test_a_position_names_a_rules_file_beside_it(tmp_path):
    (tmp_path / "house.toml").write_text('preset = "locked"\nwilds = ["K"]\n')
    position = {"layouts": ["K ?", "? ?", "? 2"], "discards": "A"}
    (tmp_path / "position.json").write_text(json.dumps(position | {"Rules": "house.toml"}))
    expected = observe_position(position | {"rules": {"preset": "locked", "wilds": "K"}})
    np.testing.assert_equal(observe_position(tmp_path / "position.json"), expected)


@seeded(20)
@given(any_table, any_seed)
def test_a_pile_known_by_its_top_and_size_gives_a_possible_observation(table, seed):
    for position, observation, mask in sample_positions(table, 20, seed):
        pile = position["discards"]
        seen = observe_position(position | {"discards": pile[-1:], "pile_size": len(pile)})
        checked_observations(seen["observation"], make_rules(table))
        counts = np.s_[AT_UNSEEN:AT_RESTOCK]
        assert np.array_equal(np.delete(seen["observation"], counts), np.delete(observation, counts))
        assert np.array_equal(seen["action_mask"], mask)


def test_advice_on_unknown_discards_says_that_it_is_approximate():
    position = {"layouts": ["A ? ?", "? 2 ?"], "discards": "? ? ? 3"}
    advice = trash_agents.advise(position, "greedy")
    assert advice.approximate
    assert advice.reason.startswith("The 3 is sure to fill its slot.")
    assert "approximate" in advice.reason
    assert advice.observation[AT_PILE : AT_PILE + 3].tolist() == [0, 0, 1], "nobody buries a usable card"
    assert not trash_agents.advise(position | {"discards": "3", "pile_size": 1}, "greedy").approximate
    with pytest.raises(InputError, match="needs every card of the pile"):
        Game.from_position(position)


def test_advice_goes_by_the_rules_of_the_policy_unless_others_are_named(run):
    rules = make_rules("locked", wilds=["J", "K"], layout=3)
    random_policy(rules).write("mine.safetensors")
    position = {"layouts": ["A ? ?", "? 2 ?"], "hand": "K"}
    for policy in ("mine.safetensors", trash_agents.load("mine.safetensors")):
        assert trash_agents.advise(position, policy).action in (3, 4)
        with pytest.raises(InputError, match="K must be discarded"):
            trash_agents.advise(position | {"rules": "classic"}, policy)
    Path("p.json").write_text(json.dumps(position))
    shown = run("advise p.json --player mine.safetensors")
    assert f"rules: {rules}" in shown
    assert "> seat 0   A  ##  ##" in shown
    assert "rules: family" in run("advise p.json --rules family")


def test_a_forced_move_has_no_position():
    game = next(game for game in moments("classic", 0) if not game.deciding)
    with pytest.raises(InputError, match="forced"):
        game.position()


def test_advice_gives_the_known_chance_of_a_fresh_match():
    advice = trash_agents.advise(Game().position(), "greedy")
    assert (advice.action, advice.move, advice.turns_left) == (0, "draw from the stock", None)
    assert advice.winning_chance == pytest.approx(0.506111387, abs=5e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_chance_is_that_of_the_player_to_move(preset):
    ahead, behind = "A 2 3 4 5 6 7 ?", "A ? ? ? ? ? ? ? ? ?"
    position = {"rules": {"preset": preset}, "layouts": [behind, ahead], "discards": "8"}
    leader, trailer = (trash_agents.advise(position | {"to_move": seat}) for seat in (1, 0))
    assert leader.move == "take the discard"
    assert leader.winning_chance > 0.55
    assert trailer.winning_chance < 0.45


def test_a_lone_player_is_told_the_turns_left():
    advice = trash_agents.advise({"rules": "school", "layouts": ["? ? ?"]}, "greedy")
    assert (advice.move, advice.winning_chance) == ("pick up the card in slot 1", None)
    assert 5 < advice.turns_left < 30


def test_an_illegal_answer_is_not_passed_on_as_advice():
    with pytest.raises(InputError, match="illegal"):
        trash_agents.advise(POSITION, type("Cheat", (), {"act": lambda *_: [0]})())


def test_the_command_reads_a_file_or_standard_input(capsys, monkeypatch):
    with pytest.raises(SystemExit, match="0"):
        main(["advise", str(POSITION), "--player", "counter"])
    assert capsys.readouterr().out.startswith(
        "counter would put the wild in slot 4 (action 5).\nWinning chance: "
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(POSITION.read_text().encode("utf-16"))))
    with pytest.raises(SystemExit, match="0"):
        main(["advise", "-", "--player", "counter", "--json"])
    answer = json.loads(capsys.readouterr().out)
    assert (answer["action"], answer["observation"]) == (
        5,
        observe_position(POSITION)["observation"].tolist(),
    )

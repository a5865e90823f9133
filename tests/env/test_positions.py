"""Positions, `advise` and `trash-env advise`."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from tables import PRESETS, SAMPLES, any_appetite, any_seed, any_table, moments, seeded

import trash_agents
from trash_agents.export.samples import sample_positions
from trash_app.cli import main
from trash_env import Game, InputError, observe_position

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
        ({"layouts": ["?"] * 7}, "at most 6"),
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
    ],
)
def test_an_impossible_position_is_refused_with_the_cause(position, cause):
    with pytest.raises(InputError, match=f"^the position: .*{cause}"):
        observe_position(position)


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

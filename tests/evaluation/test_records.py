"""Marking saved games."""

import json
import shutil
from pathlib import Path

import pytest
from tables import SAMPLES

import trash_agents
from trash_env import Game, InputError, make_rules

RULES = make_rules("classic", layout=3)


def played_out(game, moves=10**6):
    """Seat 0 takes every discard, and the others none."""
    while not game.over and len(game.moves) < moves:
        game.step(max(game.legal_moves()) if game.seat == 0 else min(game.legal_moves()))
    return game


def test_the_costliest_move_is_the_one_that_the_oracle_likes_least():
    game = played_out(Game("classic", 1, names=["Ann", "Bob"]))
    ann, bob = trash_agents.mark_record(game.record()).seats
    assert ann.given_away < bob.given_away / 10 and ann.end + bob.end == 1
    # The values assume steady play, which is not quite the best.
    assert bob.start + bob.luck - bob.given_away + ann.given_away == pytest.approx(bob.end, abs=0.005)
    assert bob.given_away > 0.05 and bob.mistakes >= 2
    worst = bob.costliest[0]
    worth = trash_agents.oracle("classic").action_values(
        Game.load(game.record(), worst.index).observe()["observation"]
    )
    assert (worst.played, worst.best) == (0, 1) and "> Bob" in worst.table
    assert worst.cost == pytest.approx(worth[1] - worth[0]) and worst.cost >= bob.costliest[1].cost


def test_a_record_may_begin_midway_and_be_unfinished():
    source = played_out(Game(RULES, 2), 30)
    while not source.deciding:
        source.step(source.legal_moves()[0])
    seen = source.observe()["observation"]
    game = Game.from_observation(seen, RULES, seed=0)
    assert trash_agents.mark_record(game).seats[0].luck == 0
    marks = trash_agents.mark_record(played_out(game, 6).record())
    assert [seat.start for seat in marks.seats] == pytest.approx(trash_agents.oracle(RULES).values(seen))
    assert not marks.over and marks.moves == 6


def test_the_command_marks_records_as_text_and_as_json(run):
    played_out(Game(RULES, 1, names=["[red]Ann", "Bob"])).save("game.json")
    shutil.copy(SAMPLES / "game.json", "old.JSON")
    text = run("evaluate game.json")
    assert (
        "[red]Ann" in text and "Bob, move" in text and '"draw" instead of "take"' in text and "exact" in text
    )
    first, second = json.loads(run("evaluate game.json old.JSON --json"))["results"]
    assert first == {"record": "game.json"} | trash_agents.mark_record("game.json").to_json()
    assert second["record"] == "old.JSON" and "estimates" in run("evaluate game.json --values hard")


@pytest.mark.parametrize(("players", "words"), [(1, "turns saved"), (3, "network")])
def test_any_table_can_be_marked(run, players, words):
    played_out(Game(make_rules(RULES, players=players), 1)).save("game.json")
    assert words in run("evaluate game.json")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("game.json greedy", "not both"),
        ("game.json --rules locked --raw", "leave out --rules and --raw"),
        ("gone.json", "no such file"),
        ("other.json", "other.json"),
    ],
)
def test_bad_input_is_refused(run, words, message):
    Game(RULES, 0).save("game.json")
    Path("other.json").write_text('{"layouts": ["?", "?"]}')
    assert message in run(f"evaluate {words}", 2)


def test_evaluate_names_the_function_for_a_record():
    with pytest.raises(InputError, match="mark_record"):
        trash_agents.evaluate("game.json")


def test_a_record_with_a_reshuffle_at_every_card_is_replayed_only_a_few_times(monkeypatch):
    game = Game(RULES, 0)
    while not game.over:
        game = game.outcomes(game.legal_moves()[0])[len(game.moves) % 2 - 1][1]
    assert len(game.record()["reshuffles"]) > 30
    steps, step = [], Game.step
    monkeypatch.setattr(Game, "step", lambda self, move: steps.append(move) or step(self, move))
    assert trash_agents.mark_record(game).over and len(steps) < 10 * len(game.moves)

"""Who sits where, and what may be said of the result."""

import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
from tables import Highest

from trash_agents import evaluate
from trash_agents.evaluation.rotation import Rotation
from trash_env import InputError, make_rules


@pytest.mark.parametrize(("seats", "deals"), [(3, 2), (4, 6), (6, 120)])
def test_the_deals_take_turns_through_every_seating(seats, deals):
    rotation = Rotation(make_rules(players=seats), [object() for _ in range(seats)], "abcdef", 7, 100)
    _, seatings = rotation._deal([range(5, 5 + deals)])
    assert Counter(map(tuple, seatings.tolist())) == Counter(itertools.permutations(range(seats)))


def test_two_copies_of_a_player_beside_a_third_score_alike():
    """The seat after draw-only gets all the discards that it leaves."""
    _, first, second = evaluate(
        ["draw-only", "greedy", "greedy"], seed=0, matches=300_000, luck_free=False, layout=2
    ).players
    assert abs(first.mean - second.mean) < first.margin + second.margin < 0.003


def test_among_different_rivals_a_verdict_speaks_only_of_the_share():
    found = evaluate(["medium", "greedy", "draw-only"], matches=30_000, seed=0, luck_free=False, layout=3)
    assert 1 / 3 < found.players[0].ci95[0] < found.players[1].ci95[0]
    assert found.verdict().startswith("medium wins ") and "above a fair share of 33.3%" in found.verdict()
    assert not any("stronger" in found.verdict(seat) or "weaker" in found.verdict(seat) for seat in range(3))


def test_rivals_are_told_apart_by_who_they_are_and_not_by_name():
    def verdict(*rivals):
        return evaluate(["draw-only", *rivals], matches=600, seed=0, luck_free=False, layout=3).verdict()

    one = Highest()
    assert "weaker than Highest" in verdict(one, one) and "Highest" not in verdict(one, Highest())


@pytest.mark.parametrize(
    ("text", "decks"),
    [('preset = "family"\nlayout = 1', 2), ("Players = 3\nlayout = 1", 2), ("players = 2", None)],
)
def test_the_command_and_python_seat_three_players_alike(run, text, decks):
    Path("house.toml").write_text(text)
    command = "evaluate easy easy greedy --rules house.toml --matches 9 --seed 0 --raw --json"
    if decks:
        found = evaluate(["easy", "easy", "greedy"], "house.toml", 9, 0, luck_free=False)
        assert json.loads(run(command)) == found.to_json() and found.rules.decks == decks
        return
    with pytest.raises(InputError, match="2 seats") as refusal:
        evaluate(["easy", "easy", "greedy"], "house.toml")
    assert str(refusal.value) in run(command, 2)

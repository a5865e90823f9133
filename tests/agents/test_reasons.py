"""The words that say why a move is advised."""

import random
import re

import numpy as np
import pytest
from tables import moments, random_table

import trash_agents
from trash_agents.advice import hint, reason
from trash_agents.values import value_function
from trash_env import Game, make_rules, observe_position


def why(rules, layouts, action, values=None, **position):
    """`values` maps the legal actions to their values."""
    rules = make_rules(rules, players=len(layouts))
    seen = observe_position({"rules": rules, "layouts": layouts, **position})
    row = values and [values.get(each, np.nan) for each in range(12)]
    return reason(rules, seen["observation"], seen["action_mask"], action, row)


@pytest.mark.parametrize(
    ("draw", "take", "words"),
    [
        (0.5, 0.6, "It gives you 60.0% to win, and drawing gives 50.0%."),
        (0.6, 0.5, "But it gives you 50.0% to win, and drawing gives 60.0%."),
        (0.9, 0.9998, "It gives you over 99.9% to win, and drawing gives 90.0%."),
        (0.0, 0.01, "It gives you 1.0% to win, and drawing gives under 0.1%."),
        (0.0466, 0.0474, "Every choice is about equally good."),
        (0.0474, 0.0476, "Every choice is about equally good."),
        (0.3, 0.3, "Every choice is equally good."),
    ],
)
def test_figures_are_given_only_where_they_differ(draw, take, words):
    said = why("classic", ["A ? ?", "? ? ?"], 1, {0: draw, 1: take}, discards="3")
    assert said == f"The 3 is sure to fill its slot. {words}"


def test_a_lost_match_and_a_winning_card():
    lost = why("family", ["? ?", "A"], 0, {0: 1e-9, 1: 0.0}, discards="5 JOKER", first=1)
    assert lost == "The match is already decided, so every move is equally good."
    assert (
        why("classic", ["?", "? ?"], 1, {0: 0.6, 1: 1.0}, discards="J")
        == "With the jack you finish, and win."
    )
    assert why("classic", ["A ?", "? ?"], 1, discards="2") == "The 2 fills your last slot."


def test_a_short_match_is_decided_at_its_last_layout():
    short = {"preset": "family", "layout": 3, "rounds_to_win": 2}
    assert "already decided" in why(short, ["? ? ?", "A 2"], 0, discards="5 JOKER", first=1)
    assert "already decided" not in why(short, ["? ? ?", "A 2 3"], 0, discards="5 JOKER", first=1)
    assert why(short, ["A ?", "? ?"], 1, discards="2") == "With the 2 you finish, and win."


@pytest.mark.parametrize(
    ("rules", "layout", "action", "position", "words"),
    [
        ("classic", "? ?", 0, {}, "There is no discard to take."),
        ("classic", "? ?", 0, {"discards": "Q"}, "You cannot use the queen on the discard pile."),
        ("classic", "? ?", 1, {"discards": "J"}, "The jack is wild, so it is sure to fill a slot."),
        ("classic", "A ?", 3, {"hand": "J"}, "It is your only open slot."),
        ("classic", "? ?", 3, {"hand": "J"}, "The wild moves on if the 2 turns up."),
        (
            "locked",
            "? ?",
            3,
            {"hand": "J"},
            "The wild takes the place of the 2 for good (4 still hidden).",
        ),
        ("school", "? ?", 3, {}, "Nobody knows which card is in any of your slots."),
    ],
)
def test_without_values_a_reason_speaks_only_of_the_cards(rules, layout, action, position, words):
    assert why(rules, [layout, "? ?"], action, **position) == words


def test_a_reason_for_leaving_a_discard_argues_for_leaving_it():
    said = why("classic", ["A J ?", "? ? ?"], 0, discards="2")
    assert said == "Leave the 2: a wild is worth more, and you draw one 3 times in 49."
    assert "harder to fill" in why({"wilds": []}, ["A ? ?", "? ? ?"], 0, discards="2")
    assert why("classic", ["A J ?", "? ? ?"], 0, {0: 0.4, 1: 0.5}, discards="2").startswith(
        "It overlooks the 2"
    )


def test_slots_that_are_as_good_are_named():
    said = why("locked", ["? ? ?", "A 2 ?"], 2, {2: 0.5, 3: 0.5, 4: 0.4}, hand="J")
    assert said == (
        "No number that you need is scarcer than the ace (3 still hidden). "
        "It gives you 50.0% to win, and slot 3 gives 40.0%. About as good as slot 1: slot 2."
    )


def test_a_lone_player_saves_turns():
    said = why("classic", ["J ? ?"], 1, {0: -9.5, 1: -8.25}, discards="A")
    assert (
        said
        == "The ace frees a wild, which fills another slot. It saves 1.25 turns on average, against drawing."
    )


def test_every_decision_at_any_table_has_a_reason():
    generator, said = random.Random(0), []
    for seed in range(40):
        rules = make_rules(random_table(generator))
        for game in moments(rules, seed, limit=250):
            if game.deciding:
                seen, action = game.observe(), generator.choice(game.legal_moves())
                values = [generator.choice((0, 0.0004, 0.047, 0.0474, 0.9998, 1)) for _ in range(12)]
                said.append(reason(rules, seen["observation"], seen["action_mask"], action, values))
    text = "\n".join(said)
    assert not re.search(r"\b(100|0)(\.0)?%|you (.*%) to win, and .* gives \3|[{}]", text)
    assert len(set(said)) > 100


@pytest.mark.parametrize("rules", [make_rules("locked"), make_rules("family", players=4, locked_wilds=True)])
def test_a_hint_never_argues_against_its_move_and_only_solved_values_correct_it(rules):
    values, random = value_function(rules), np.random.default_rng(0)
    for seed in range(12):
        game = Game(rules, seed)
        while len(game.moves) < 100 and not game.over:
            if game.deciding and len(game.legal_moves()) > 1:
                advised, hinted = trash_agents.advise(game.position()), hint(game, values)
                assert "But" not in advised.reason + hinted.reason
                if rules.players > 2:
                    assert (advised.action, advised.reason) == (hinted.move, hinted.reason)
                else:
                    after = trash_agents.oracle(rules).action_values(advised.observation)
                    assert after[hinted.move] > np.nanmax(after) - 0.001
            game.step(random.choice(game.legal_moves()))

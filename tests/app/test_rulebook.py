"""The rules, the hint and the review in words."""

import pytest
from tables import CHOICES, moments

from trash_agents.advice import hint
from trash_agents.evaluation.review import review_game
from trash_agents.values import value_function
from trash_app import rulebook
from trash_app.web import verdict
from trash_env import Game, Rules, make_rules


def told(rules):
    return " ".join(
        [*(f"{step.title}. {step.text}" for step in rulebook.steps(rules)), *rulebook.details(rules)]
    )


@pytest.mark.parametrize("option", Rules.model_fields)
def test_each_value_of_each_option_is_told_differently(option):
    values = {"players": (1, 2), "rounds_to_win": (None, 1, 2, 9)}.get(option) or CHOICES[option]
    assert len({told(make_rules(**{option: value})) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("rules", "said", "unsaid"),
    [
        ({"preset": "school"}, "The first to finish wins.", "next round"),
        ({"preset": "school", "reveal": "in_place"}, "it is a tie", "wild or"),
        ({"reveal": "in_place"}, "is wild or in its own slot", "tie"),
        ({"preset": "family", "rounds_to_win": 1}, "The first to finish wins.", "tie"),
        ({"preset": "family", "players": 1}, "Finish 10 rounds in as few turns", "last turn"),
        ({"rounds_to_win": 3, "ace_finish": True}, "The first to finish 3 rounds wins", "real ace"),
        ({"layout": 1, "ace_finish": True}, "only a real ace", "Jacks are wild"),
        ({"wilds": "J Q K", "jokers": True, "decks": 2}, "2 packs of cards and 4 jokers", "never fit"),
    ],
)
def test_only_the_rules_in_force_are_told(rules, said, unsaid):
    assert said in told(make_rules(rules))
    assert unsaid not in told(make_rules(rules))


def test_a_match_that_is_lost_gets_no_advice_to_leave_the_discard():
    rules = make_rules("family", layout=2)
    lost = (
        game
        for seed in range(200)
        for game in moments(rules, seed, appetite=1)
        if game.legal_moves() == [Game.DRAW, Game.TAKE]
        and any(layout.finished and len(layout.slots) == 1 for layout in game.view().layouts)
    )
    assert hint(next(lost), value_function(rules))[1:] == (
        "Take the discard",
        "The match is already decided, so every move is equally good.",
    )


@pytest.mark.parametrize("options", [{}, {"players": 1}, {"preset": "family", "players": 3}])
def test_every_row_of_a_review_adds_up(options):
    rules = make_rules(options, layout=3)
    for seed in range(12):
        *_, game = moments(rules, seed, limit=None if seed else 9)
        rows = verdict.rows(game, review_game(game, value_function(rules)))
        for row in rows:
            assert sum(round(10 * figure) for figure in row[:-1]) == round(10 * row.end)
            assert (row.end in (0, 100)) == (game.over and rules.players > 1)
        assert ("not over" in verdict.verdict(game, rows)) != game.over


@pytest.mark.parametrize(
    ("cards", "own", "others", "words"),
    [
        (-31.7, 0, 81.7, "mainly through Bo’s slips."),
        (40, -2, 12, "through the luck of the cards, helped by Bo’s slips."),
        (70, -30, 10, "through the luck of the cards, in spite of some slips."),
        (49, 0, 1, "through the luck of the cards."),
    ],
)
def test_the_verdict_names_the_larger_cause(cards, own, others, words):
    ended = (list(moments(make_rules(layout=1), seed, names=["Al", "Bo"]))[-1] for seed in range(20))
    game = next(game for game in ended if game.view().winners == (0,))
    rows = [verdict.Row(50, cards, own, others, 100), verdict.Row(50, -cards, -others, -own, 0)]
    assert verdict.verdict(game, rows) == f"Al won {words}"

"""How options go together."""

import hashlib
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import CHOICES, PRESETS, any_table, seeded

import trash_agents
from trash_env import Game, InputError, make_rules, sample_rules
from trash_env.sampling import HELD_OUT


@seeded(100)
@given(st.sampled_from(PRESETS), any_table, st.randoms(use_true_random=True))
def test_options_give_the_same_rules_in_any_order(preset, table, generator):
    options = {key: value for key, value in table.items() if generator.random() < 0.6}
    first = {key: value for key, value in options.items() if generator.random() < 0.5}
    later = {key: value for key, value in options.items() if key not in first}
    try:
        at_once, begun = make_rules(preset, **options), make_rules(preset, **first)
    except InputError:
        return
    assert make_rules(begun, **later) == make_rules(pickle.loads(pickle.dumps(begun)), **later) == at_once


def test_the_packs_follow_the_chosen_preset_and_not_the_nearest():
    like_family = make_rules("classic", **make_rules("family").differences(make_rules()))
    assert like_family == make_rules("family") and hash(like_family) == hash(make_rules("family"))
    assert [make_rules(each, players=5).decks for each in (like_family, make_rules("family"))] == [3, 2]
    assert make_rules(make_rules(decks=1), players=3).decks == 1


@pytest.mark.parametrize(("decks", "for_five"), [(1, 2), (3, 3)])
def test_the_usual_packs_of_stored_rules_follow_the_players(decks, for_five):
    stored = Game.load(Game("family", decks=decks).record()).rules
    assert make_rules(stored, players=5).decks == for_five


@pytest.mark.parametrize(
    "options", [{"wilds": []}, {"locked_wilds": True}, {"ace_finish": True}, {"players": 5}]
)
def test_a_table_that_can_lock_with_one_pack_is_refused(options):
    with pytest.raises(InputError, match="lock for ever"):
        make_rules(**{"players": 4, "decks": 1} | options)


@pytest.mark.parametrize("options", [{}, {"wilds": [], "jokers": True, "opening": "flip", "keep_top": True}])
def test_four_players_with_one_pack_and_free_wilds_always_finish(options):
    rules = make_rules(players=4, decks=1, shrink=False, **options)
    assert trash_agents.evaluate(["random"] * 4, rules, 4000, 0, luck_free=False).truncated == 0


def test_a_sample_is_distinct_covers_every_option_and_repeats():
    tables = sample_rules(600, seed=0)
    assert len(set(tables)) == 600 and sample_rules(50, seed=0) == tables[:50] != sample_rules(50, seed=1)
    for option, choices in CHOICES.items():
        seen = {getattr(rules, option) for rules in tables}
        assert seen >= set(choices) - {10} if option == "rounds_to_win" else seen == set(choices), option


def test_stored_recipes_get_the_sample_that_they_were_trained_on():
    digest = hashlib.sha256(repr([rules.model_dump() for rules in sample_rules(200, seed=0)]).encode())
    assert digest.hexdigest()[:16] == "ce57f723a1c9b481"


def test_a_keyword_fixes_its_option():
    tables = sample_rules(100, 0, players=4, decks=1, rounds_to_win=2)
    assert {(rules.players, rules.decks, rules.rounds_to_win) for rules in tables} == {(4, 1, 2)}


def test_no_sample_has_the_rounds_of_the_held_out_rules():
    held_out = [make_rules(each) for each in HELD_OUT]
    apart = {"layout", "shrink", "rounds_to_win", "ace_finish", "starter", "keep_top", "next_first"}
    for rules in sample_rules(1500, 0, players=2, decks=1):
        assert all(rules.differences(each).keys() - apart for each in held_out)


@pytest.mark.parametrize(
    ("count", "fixed", "cause"),
    [
        (0, {}, "count must be from 1"),
        (1, {"player": 2}, "Did you mean 'players'"),
        (1, {"players": 6, "decks": 1}, "lock for ever"),
        (2, make_rules().model_dump() | {"rounds_to_win": "all"}, "only 1 distinct"),
    ],
)
def test_a_sample_that_cannot_be_drawn_is_refused(count, fixed, cause):
    with pytest.raises(InputError, match=cause):
        sample_rules(count, 0, **fixed)


def test_a_sample_of_held_out_rules_alone_is_refused_with_that_cause():
    rounds = {"jokers": False, "opening": "draw", "last_turn": False, "reveal": "none"}
    with pytest.raises(InputError, match="held out"):
        sample_rules(1, 0, players=2, decks=1, wilds="J Q", locked_wilds=True, **rounds)

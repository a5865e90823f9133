"""How options go together."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import PRESETS, any_table, seeded

from trash_env import Game, InputError, make_rules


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
    import trash_agents

    rules = make_rules(players=4, decks=1, shrink=False, **options)
    assert trash_agents.evaluate(["random"] * 4, rules, 4000, 0, luck_free=False).truncated == 0

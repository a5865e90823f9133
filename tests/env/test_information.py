"""No card is lost, nothing hidden shows, and what shows is enough."""

import copy
import itertools
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from tables import DRAW, RANKS, TAKE, any_appetite, any_seed, any_table, highest, moments, pick, seeded

import trash_env
from trash_env.cards import fresh_deck
from trash_env.core.hidden import determinise_games
from trash_env.game import states_of
from trash_env.render.picture import draw_table

# Every phase comes up at this table, and so does the reshuffle if nobody takes a discard.
CROWDED = {"players": 3, "decks": 1, "opening": "flip", "last_turn": True, "reveal": "rearrange"}


def hidden_cards(game):
    state = states_of(game)[0]
    face_down = [
        state["slot_cards"][seat, index]
        for seat, layout in enumerate(game.view().layouts)
        for index, slot in enumerate(layout.slots)
        if slot.face_down
    ]
    return face_down, list(state["cards"][state["stock_at"] : state["n_cards"]])


def every_card(game):
    view = game.view()
    shown = [view.hand, *view.discards, *(slot.card for layout in view.layouts for slot in layout.slots)]
    hidden = map(trash_env.cards.card_from_byte, itertools.chain(*hidden_cards(game)))
    return Counter(filter(None, shown)) + Counter(hidden)


def mask_from(seen, rules):
    """The mask of the player to move, from the observation and the rules alone."""
    phase, top, slots, size = seen[0], seen[5], seen[50:60], seen[60]
    if phase:
        return [0, 0, *(int(slot in (1, 2)) for slot in slots)]
    if top > 10:
        usable = RANKS[top - 1] in (*rules.wilds, "JOKER") and not (rules.ace_finish and size == 1)
    else:
        usable = top and (slots[top - 1] in (1, 2) or (slots[top - 1] >= 4 and not rules.locked_wilds))
    return [1, int(usable)] + [0] * 10


def draw_pool(seen, rules):
    """The cards, by rank, of which each is equally likely to be drawn. Takes a batch."""
    unseen, pile, restock = seen[:, 8:22], seen[:, 22:36], seen[:, 36:50]
    kept = rules.keep_top * (seen[:, 5:6] == np.arange(1, 15))
    stock = np.where(restock.any(axis=1, keepdims=True), restock, unseen)
    return np.where(seen[:, 6:8].any(axis=1, keepdims=True), stock, pile - kept)


def assert_drawn_from(pools, ranks):
    """Each rank came up as often as its chances add up to, and likelier cards more often than others."""
    chances = pools / pools.sum(axis=1, keepdims=True)
    came = ranks[:, None] == np.arange(14)
    assert len(ranks) >= 1000
    assert chances[came].all()
    assert (abs((came - chances).sum(axis=0)) <= 4 * np.sqrt((chances * (1 - chances)).sum(axis=0))).all()
    mean = (chances**2).sum(axis=1)
    assert abs((chances[came] - mean).sum()) <= 4 * np.sqrt(((chances**3).sum(axis=1) - mean**2).sum())


@seeded(25)
@given(any_table, any_seed, any_appetite)
def test_no_card_is_lost_or_doubled(table, seed, appetite):
    deck = Counter(map(trash_env.cards.card_from_byte, fresh_deck(table["decks"], table["jokers"])))
    for game in moments(table, seed, appetite, limit=120):
        assert every_card(game) == deck


@seeded(30)
@given(any_table, any_seed, any_appetite)
def test_the_mask_is_what_step_accepts_and_follows_from_the_observation(table, seed, appetite):
    env, generator = trash_env.env(table), random.Random(seed)
    env.reset(seed)
    for _ in env.agent_iter(60):
        seen, _, over, _, _ = env.last()
        if over:
            break
        assert env.observation_space(env.agent_selection).contains(seen)
        assert seen["action_mask"].tolist() == mask_from(seen["observation"], env.rules)
        before, legal = env._states.tobytes(), np.flatnonzero(seen["action_mask"]).tolist()
        for action in set(range(12)) - set(legal):
            with pytest.raises(trash_env.IllegalMove):
                env.step(action)
        assert env._states.tobytes() == before
        env.step(pick(legal, generator, appetite))


def test_reshuffling_the_hidden_cards_changes_nothing_that_is_seen_in_any_phase():
    met, changed = Counter(), 0
    for seed in range(6):
        for game in moments(CROWDED, seed, appetite=0, limit=400):
            kind = game.view().phase, bool(states_of(game)["reshuffles"][0])
            met[kind] += 1
            if met[kind] > 10:
                continue
            twin = game.reshuffled(seed=len(game.moves))
            assert (twin.view(), str(twin), twin.legal_moves()) == (
                game.view(),
                str(game),
                game.legal_moves(),
            )
            np.testing.assert_equal([twin.observe(s) for s in range(3)], [game.observe(s) for s in range(3)])
            assert np.array_equal(draw_table(twin.view()), draw_table(game.view()))
            assert every_card(twin) == every_card(game)
            assert not game.deciding or twin.position() == game.position()
            assert not kind[1] or sorted(hidden_cards(twin)[1]) == sorted(hidden_cards(game)[1])
            changed += hidden_cards(twin) != hidden_cards(game)
    phases = {"turn", "flip", "wild", "place", "discard", "redraw", "reveal", "round_over"}
    assert {phase for phase, _ in met} >= phases
    assert met["turn", True]
    assert changed > 100


def test_the_environments_show_hidden_cards_only_in_state():
    env = trash_env.env("school", render_mode="rgb_array")
    env.reset(seed=0)
    for _ in env.agent_iter():
        twin = copy.deepcopy(env)
        determinise_games(twin._states, np.ones(1, np.uint64))
        np.testing.assert_equal(
            (twin.observe(env.agent_selection), twin.infos, twin.render()),
            (env.last()[0], env.infos, env.render()),
        )
        assert not np.array_equal(twin.state(), env.state())
        seen, _, over, _, _ = env.last()
        env.step(None if over else highest(seen["action_mask"]))


def test_gymnasiums_first_observation_info_and_picture_are_the_same_for_every_deal():
    env = gymnasium.make("trash_env:Trash-v0", seat=0, render_mode="rgb_array")
    np.testing.assert_equal((env.reset(seed=0), env.render()), (env.reset(seed=1), env.render()))


@pytest.mark.parametrize("keep_top", [False, True])
def test_the_observation_gives_the_chance_of_each_next_card(keep_top):
    batch = trash_env.Batch(2000, CROWDED, seed=0, keep_top=keep_top, wilds=(), opening="draw", shrink=False)
    step, games, cases = (
        batch.reset(),
        np.arange(2000),
        {"fresh": [], "reshuffled": [], "empty": [], "slot": []},
    )
    for turn in range(150):
        seen, before = step.observation, batch._states.copy()
        step = batch.step(step.action_mask.argmax(axis=1))
        after, pools = batch._states, draw_pool(seen, batch.rules)
        drew = (seen[:, 0] == 0) & (before["stock_at"] < before["n_cards"])
        drawn = before["cards"][games, np.minimum(before["stock_at"], 51)] % 16
        for case, chosen in (("fresh", before["reshuffles"] == 0), ("reshuffled", before["reshuffles"] > 0)):
            cases[case].append((pools[drew & chosen], drawn[drew & chosen]))
        # The new stock still lies where it was shuffled.
        refilled = (seen[:, 0] == 0) & ~drew & ~step.done
        new_top = after["cards"][games, np.minimum(52 - pools.sum(axis=1), 51)] % 16
        cases["empty"].append((pools[refilled], new_top[refilled]))
        if turn % 50 == 30:  # seldom, or the same card would count again and again
            down = seen[:, 50] == 1
            cases["slot"].append(
                (seen[down, 8:22], before["slot_cards"][games, before["seat"], 0][down] % 16)
            )
    for found in cases.values():
        assert_drawn_from(*map(np.concatenate, zip(*found, strict=True)))


def test_a_reshuffled_copy_draws_each_unseen_card_equally_often():
    *_, game = moments("classic", 0, limit=40)
    while game.legal_moves() not in ([DRAW], [DRAW, TAKE]):
        game.step(game.legal_moves()[0])
    ranks = [RANKS.index(game.reshuffled(seed).step(DRAW)[0].card.rank) for seed in range(1500)]
    assert_drawn_from(
        draw_pool(np.tile(game.observe()["observation"], (1500, 1)), game.rules), np.array(ranks)
    )


def test_state_is_the_first_seats_observation_then_the_hidden_cards():
    deck = [RANKS[card % 16] for card in fresh_deck(1, False)]
    env = trash_env.env()
    env.reset(options={"deck": deck, "sizes": [3, 2]})
    seen, slots, stock = np.split(env.state(), [78, 98])
    assert np.array_equal(seen, env.observe("player_0")["observation"])
    assert slots.tolist() == [1, 2, 3] + [0] * 7 + [4, 5] + [0] * 8
    assert stock.tolist() == [1 + RANKS.index(rank) for rank in deck[5:]] + [0] * 115

"""The engine against the plain-Python reference, decision by decision.

For a long run: TRASH_REFERENCE_ROUNDS=1000000 pytest -s tests/env/test_reference.py
"""

import os
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import NUMBERS, Ask, Reference
from tables import PRESETS, RANKS, any_appetite, any_seed, any_table, pick, random_table, seeded

import trash_env
from trash_env.core.moves import legal_moves
from trash_env.core.state import STATE
from trash_env.events import step_with_events

CODES = {None: 0} | {rank: 1 + index for index, rank in enumerate(RANKS)}
NO_CARDS = dict.fromkeys(RANKS, 0)
SLOT_CODES = dict.fromkeys(NUMBERS, 3) | {"J": 4, "Q": 5, "K": 6, "JOKER": 7}
# Tables whose stock runs out.
CROWDED = [
    {"players": players, "decks": decks, "layout": 10, "shrink": False, "wilds": (), "jokers": False}
    for players, decks in ((2, 1), (3, 1), (6, 2))
]


def ranks_of(cards):
    return [RANKS[card % 16] for card in cards.tolist()]


def dealt_order(states, sizes):
    """The deck of a round that has just been dealt, top first."""
    game = states[0]
    layouts = [game["slot_cards"][seat, :size] for seat, size in enumerate(sizes)]
    pile, stock = game["cards"][: game["pile_size"]], game["cards"][game["stock_at"] : game["n_cards"]]
    return ranks_of(np.concatenate([*layouts, pile, stock]))


def reshuffled_order(before, action):
    """The stock that this action shuffles. By the end of its step a new deal may have swept it away."""
    states = np.frombuffer(before, STATE).copy()
    reshuffles = states["reshuffles"][0]
    while states["reshuffles"][0] == reshuffles:
        assert step_with_events(states, action) is not None
        action = legal_moves(states).bit_length() - 1
        assert states["phase"][0] > 3 or states["reshuffles"][0] > reshuffles, "the engine did not reshuffle"
    return ranks_of(states["cards"][0, states["stock_at"][0] - 1 : states["n_cards"][0]])


def by_rank(cards):
    counts = NO_CARDS.copy()
    for card in cards:
        counts[card] += 1
    return counts.values()


def expected_observation(game, ask, observer, reshuffled):
    """The observation as docs/environment.md describes it."""
    players, flips = game.players, game.rules["opening"] == "flip"
    face_down = [card for down in game.down for card in down.values()]
    seen = [
        2 if game.hand else int(ask.legal[0] > 1),
        (ask.seat - observer) % players,
        (game.first - observer) % players,
        1 + (game.finishers[0] - observer) % players if game.finishers else 0,
        CODES[game.hand],
        CODES[game.pile[-1]] if game.pile else 0,
        *divmod(len(game.stock), 10),
        *by_rank(face_down if reshuffled else face_down + game.stock),
        *by_rank(game.pile),
        *by_rank(game.stock if reshuffled else ()),
    ]
    for step in range(players):
        seat = (observer + step) % players
        size, up = game.sizes[seat], game.up[seat]
        slots = [2] * size + [0] * (10 - size)
        for slot in game.down[seat]:
            slots[slot - 1] = 1
        for slot, card in up.items():
            slots[slot - 1] = SLOT_CODES[card]
        seen += slots
        seen += size, size - len(up), flips and seat not in game.moved, seat in game.finishers
    return seen


def compare(env, seed, appetite, start=None, every_seat=False):
    """Play one game on the engine and on the reference. Returns a tally of what came up."""
    generator, tally = random.Random(seed), Counter(games=1)
    env.reset(seed, start)
    agents, states = env.possible_agents, env._states
    raw = states.view(np.uint8)
    game = Reference(env.rules.model_dump(), max_turns=int(states["max_turns"][0]), **(start or {}))
    script, answer, before, decisions, lone_return = game.play(), None, None, 0, 0
    while True:
        try:
            request = script.send(answer)
        except StopIteration:
            break
        if type(request) is not Ask:
            reshuffled = not request.is_deal
            answer = reshuffled_order(before, answer) if reshuffled else dealt_order(states, game.sizes)
            assert sorted(answer) == sorted(request.cards)
            tally["reshuffles"] += reshuffled
            tally["ties"] += request.is_deal and game.rounds > 0 and len(game.finishers) > 1
            continue
        assert env.agent_selection == agents[request.seat]
        assert not (env.terminations[agents[0]] or env.truncations[agents[0]])
        for seat in range(game.players) if every_seat else [request.seat]:
            seen, mask = env.observe(agents[seat]), [0] * 12
            for action in request.legal if seat == request.seat else ():
                mask[action] = 1
            assert seen["action_mask"].tolist() == mask
            assert seen["observation"].tolist() == expected_observation(game, request, seat, reshuffled)
        before, answer = raw.tobytes(), pick(request.legal, generator, appetite)
        env.step(answer)
        lone_return += env.rewards[agents[0]]
        decisions += 1
    assert env.truncations == dict.fromkeys(agents, game.truncated)
    assert env.terminations == dict.fromkeys(agents, not game.truncated)
    assert [lone_return, *(env.rewards[agent] for agent in agents[1:])] == pytest.approx(game.returns)
    return tally + Counter(rounds=game.rounds, decisions=decisions, truncations=game.truncated)


@seeded(120)
@given(any_table, any_seed, any_appetite, st.sampled_from((2000, 25, 2)), st.data())
def test_any_table_any_start_and_any_play_agree(table, seed, appetite, max_turns, data):
    players = table["players"]
    sizes = st.lists(st.integers(1, table["layout"]), min_size=players, max_size=players)
    start = data.draw(
        st.fixed_dictionaries({}, optional={"sizes": sizes, "first": st.integers(0, players - 1)})
    )
    compare(trash_env.env(table, max_turns=max_turns), seed, appetite, start, every_seat=True)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("players", range(1, 7))
def test_presets_agree(preset, players):
    compare(trash_env.env(preset, players=players), seed=players, appetite=0.5)


def test_many_rounds_agree():
    generator, tally = random.Random(0), Counter()
    while tally["rounds"] < int(os.environ.get("TRASH_REFERENCE_ROUNDS", 3000)):
        table = random_table(generator) | (generator.choice(CROWDED) if tally["tables"] % 5 == 0 else {})
        if not table["shrink"]:
            table.pop("rounds_to_win", None)
        env = trash_env.env(table, max_turns=generator.choice([2000] * 7 + [20]))
        for appetite in (0, 0.5, 1, 1) * 2:
            tally += compare(env, generator.getrandbits(64), appetite)
        tally["tables"] += 1
    print(dict(tally))
    assert all(tally[rare] for rare in ("reshuffles", "ties", "truncations"))

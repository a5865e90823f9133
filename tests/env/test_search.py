"""Games built from observations and positions, the outcomes of a move, and rollouts."""

import copy
import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from tables import SAMPLES, any_appetite, any_seed, any_table, moments, seeded

import trash_agents
from trash_env import Batch, Game, IllegalMove, InputError, indexes, make_rules, observe_position


def seen(game, seat=0):
    return game.observe(seat)["observation"].tolist()


def after(rules, moves, seed=0):
    game = Game(rules, seed)
    for _ in range(moves):
        game.step(game.legal_moves()[-1])
    while game.view().phase != "turn":
        game.step(game.legal_moves()[0])
    return game


@seeded(60)
@given(any_table, any_seed, any_appetite)
def test_a_game_built_from_an_observation_shows_it_and_plays_on_alike(table, seed, appetite):
    rules, generator = make_rules(table), random.Random(seed)
    for game in moments(rules, seed, appetite, limit=250):
        if generator.random() < 0.3 or game.view().round_winner is not None:
            seat = generator.randrange(rules.players)
            built = Game.from_observation(game.observe(seat)["observation"], rules, seed)
            np.testing.assert_equal(built.observe(0), game.observe(seat))
            if game.view().phase != "reveal":
                assert built.legal_moves() == game.legal_moves()
            # Taking uncovers a discard that the observation does not show.
            if game.deciding and (move := generator.choice(game.legal_moves())) != Game.TAKE:
                ours, theirs = built.outcomes(move), game.outcomes(move)
                assert [(p, seen(g)) for p, g in ours] == [(p, seen(g, seat)) for p, g in theirs]


@seeded(25)
@given(any_table, any_seed)
def test_a_changed_observation_is_refused_or_makes_a_game_that_ends(table, seed):
    rules, generator = make_rules(table, rounds_to_win=None, shrink=False), random.Random(seed)
    for game in moments(rules, seed, limit=60):
        observation = game.observe()["observation"]
        observation[generator.randrange(len(observation))] += generator.choice((-1, 1, 2))
        try:
            built = Game.from_observation(observation, rules, 0)
        except InputError:
            continue
        assert seen(built) == observation.tolist()
        while not built.over:
            built.step(built.legal_moves()[-1])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({indexes.AT_UNSEEN: 3, indexes.AT_UNSEEN + 1: 5}, "do not add up"),
        ({indexes.AT_STOCK_UNITS: 5}, "size of the stock"),
        ({indexes.AT_TOP: 3}, "top discard"),
        ({indexes.AT_PHASE: indexes.WILD}, "phase"),
        ({indexes.AT_PHASE: indexes.FLIP}, "phase"),
        ({indexes.AT_WINNER: 1}, "winner"),
        ({indexes.AT_SEATS + indexes.SIZE: 9}, "size and slots"),
        ({indexes.AT_SEATS: indexes.HOLDS_WILD + 1}, "size and slots"),
        ({indexes.AT_SEATS + indexes.OPEN: 3}, "open slots"),
        ({indexes.AT_TO_MOVE: 7}, "entry 1 cannot be 7"),
        ({indexes.AT_PILE: -1}, "cannot be -1"),
        ({indexes.AT_PILE: 256}, "cannot be 256"),
        ({indexes.AT_PILE: 0.5}, "cannot be 0.5"),
        ({indexes.AT_PILE: math.nan}, "cannot be nan"),
    ],
)
def test_an_impossible_observation_is_refused_with_the_cause(changes, cause):
    observation = seen(Game(seed=0))
    for at, value in changes.items():
        observation[at] = value
    for use in (Game.from_observation, trash_agents.oracle().values, trash_agents.oracle().action_values):
        with pytest.raises(InputError, match=cause):
            use(observation)


@pytest.mark.parametrize(
    "given",
    [None, "text", [], [0] * 77, [[0] * 78, [0]], np.zeros((1, 1, 78)), Game(seed=0).observe(), [0] * 78],
)
def test_so_is_anything_that_is_no_observation(given):
    for use in (Game.from_observation, trash_agents.oracle().values):
        with pytest.raises(InputError):
            use(given)


def test_hidden_cards_come_by_their_chances():
    game = after("classic", 25)
    chances = {twin.view().hand.rank: chance for chance, twin in game.outcomes(Game.DRAW)}
    observation = game.observe()["observation"]
    drawn = Counter(
        Game.from_observation(observation, seed=s).step(Game.DRAW)[0].card.rank for s in range(1500)
    )
    assert set(drawn) == set(chances)
    for rank, chance in chances.items():
        assert abs(drawn[rank] - 1500 * chance) < 4 * math.sqrt(1500 * chance)


@seeded(25)
@given(any_table, any_seed, any_appetite)
def test_outcomes_hold_the_real_one_and_each_replays_from_its_record(table, seed, appetite):
    generator = random.Random(seed)
    for game in moments(table, seed, appetite, limit=120):
        if game.over or generator.random() < 0.7:
            continue
        move, before = generator.choice(game.legal_moves()), game.snapshot()
        outcomes, real = game.outcomes(move), copy.copy(game)
        assert game.snapshot() == before
        assert math.isclose(sum(chance for chance, _ in outcomes), 1)
        real.step(move)
        assert seen(real) in [seen(twin) for _, twin in outcomes]
        assert len({tuple(seen(twin)) for _, twin in outcomes}) == len(outcomes)
        twin = generator.choice(outcomes)[1]
        assert Game.load(twin.record()).view() == twin.view()


def test_merged_outcomes_are_fewer_and_worth_the_same():
    game, judge = after(make_rules("locked", layout=4), 12), trash_agents.oracle("locked", layout=4)
    whole, merged = game.outcomes(Game.DRAW), game.outcomes(Game.DRAW, merge=True)
    worth = [sum(chance * judge.values(seen(twin))[0] for chance, twin in each) for each in (whole, merged)]
    assert len(merged) < len(whole) - 5 and worth[0] == pytest.approx(worth[1], abs=1e-12)


def test_an_illegal_move_has_no_outcomes():
    with pytest.raises(IllegalMove):
        Game(seed=0).outcomes(Game.TAKE)


def test_a_game_from_a_position_keeps_its_seats_and_its_pile():
    position = {"rules": "locked", "layouts": ["A ? ?", "? 2 ?", "? ? ?"], "to_move": 1, "first": 2}
    position |= {"discards": "9 4 Q 3", "hand": "J"}
    game = Game.from_position(position, seed=1)
    assert (game.seat, game.view().first) == (1, 2)
    assert [card.rank for card in game.view().discards] == ["9", "4", "Q", "3"]
    np.testing.assert_equal(game.observe(), observe_position(position))


def test_a_game_that_began_midway_is_saved_and_told_again(tmp_path):
    game = Game.from_observation(seen(after("family", 30)), "family", seed=3)
    for _ in range(40):
        game.step(game.legal_moves()[-1])
    game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").view() == game.view() == list(game.history())[-1][1]
    assert "start" not in Game(seed=0).record()
    stored = Game.load(SAMPLES / "game-midway.json")
    assert stored.record() == json.loads((SAMPLES / "game-midway.json").read_text())


def test_rollouts_from_a_game_average_to_its_exact_value():
    game = after(make_rules(layout=3, shrink=False), 5, seed=2)
    batch, greedy = Batch.from_game(game, 40_000, seed=0), trash_agents.load("greedy", game.rules)
    step = batch.reset()
    assert (step.observation == game.observe()["observation"]).all() and (step.seat == game.seat).all()
    won, running = 0, np.ones(len(batch), bool)
    while running.any():
        step = batch.step(greedy.act(step.observation, step.action_mask))
        won += (step.rewards[running & step.done, game.seat] > 0).sum()
        running &= ~step.done
    exact = trash_agents.oracle(game.rules).values(game.observe()["observation"])[0]
    assert abs(won / len(batch) - exact) < 4 * math.sqrt(exact * (1 - exact) / len(batch))


def test_a_batch_from_a_game_repeats_by_its_seed_and_draws_anew_at_each_reset():
    game, draws = after("classic", 9), np.zeros(64, int)
    batch = Batch.from_game(game, 64, seed=5)
    first = batch.step(draws).observation
    batch.reset()
    assert (batch.step(draws).observation == first).all()
    batch.reset()
    assert (batch.step(draws).observation != first).any()
    game.step(Game.DRAW)
    while game.deciding:
        game.step(game.legal_moves()[0])
    with pytest.raises(InputError, match="forced"):
        Batch.from_game(game, 4)

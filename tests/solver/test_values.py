"""Exact values of positions met in play, and the solver bot."""

import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from expectimax import Expectimax
from tables import moments, random_table

import trash_agents
from trash_agents.solver import ExactValues, SolverPolicy, cache, is_solved
from trash_agents.solver.deals import fresh_deals, single_round, sizes_by_round
from trash_agents.solver.footprint import count_perfect, require_room_for_perfect
from trash_agents.solver.rounds import RoundValues
from trash_agents.solver.styles import PLAYS
from trash_env import Batch, InputError, make_rules
from trash_env.core.observation import observe_movers
from trash_env.core.tree import NO_CHILD, children, step_to_node
from trash_env.game import states_of
from trash_env.indexes import DRAW, LIFTED, OVER, TAKE, TURN
from trash_env.position import observe_position


def decisions(rules, steps, appetite=1.0, games=32):
    """The states, observations and masks of random play, all steps together."""
    batch, generator = Batch(games, rules, seed=1), np.random.default_rng(1)
    step, found = batch.reset(), []
    for _ in range(steps):
        weights = step.action_mask * (1 + generator.random(step.action_mask.shape))
        weights[:, TAKE] *= appetite
        step = batch.step(weights.argmax(axis=1))
        found.append((batch._states.copy(), step.observation, step.action_mask))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


@pytest.mark.parametrize("preset", ["classic", "locked"])
def test_action_values_agree_with_brute_force(preset):
    rules = make_rules(preset, layout=2, shrink=False)
    exact, brute, choices = ExactValues(rules), Expectimax(), 0
    for seed in range(25):
        for game in moments(rules, seed, appetite=0.3):
            if game.deciding:
                action_values = exact.action_values(game.observe()["observation"][None])[0]
                assert np.flatnonzero(np.isfinite(action_values)).tolist() == game.legal_moves()
                choices += len(game.legal_moves()) > 1
                for action in game.legal_moves():
                    expected = abs(game.seat - brute.after(states_of(game), action))
                    assert action_values[action] == pytest.approx(expected, abs=1e-12)
    assert choices > 10


def check_every_node(rules, play, steps, games):
    """The Bellman equation over the engine, at each node of some careless play. Returns the phases met."""
    batch, generator, found = Batch(games, rules, seed=1), np.random.default_rng(1), []
    batch.reset()
    states, exact = batch._states, ExactValues(rules, play)
    for _ in range(steps):
        found.append(states[(states["phase"] != OVER) & (states["n_cards"] - states["stock_at"] > 3)])
        masks = observe_movers(states, rules.players)[1]
        step_to_node(states, (masks * (1 + generator.random(masks.shape))).argmax(axis=1), False)
    states = np.concatenate(found)
    states = states[states["reshuffles"] == 0]
    (seen, masks), ahead = observe_movers(states, rules.players), children(states, rules.players)

    later = exact.control_variate().values(ahead.nodes.observations)[ahead.rows, 0]
    if rules.players == 1:
        later[ahead.nodes.has_result[ahead.rows]] = 0
        later -= ahead.nodes.turns[ahead.rows] - states["turns"][:, None]
    else:
        later = np.where(ahead.nodes.seats[ahead.rows] == states["seat"][:, None], later, 1 - later)
        later = np.where(
            ahead.nodes.has_result[ahead.rows], ahead.nodes.shares[ahead.rows, states["seat"][:, None]], later
        )
    chance = states["phase"] >= LIFTED
    action_values = np.where(ahead.rows == NO_CHILD, -np.inf, later)[~chance, :12]
    # Only where the bounds are the same is there one value to be the average.
    sure = exact._bounds(seen, every_action=True).gaps < 1e-13
    found = np.nan_to_num(exact.action_values(seen[~chance & sure]), nan=-np.inf)
    np.testing.assert_allclose(found, action_values[sure[~chance]], atol=1e-12, rtol=0)
    if play == "steady":
        action_values[masks[~chance, TAKE] == 1, DRAW] = -np.inf
    expected = (ahead.chances * later).sum(axis=1)
    expected[~chance] = action_values.max(axis=1)
    np.testing.assert_allclose(exact.values(seen[sure])[:, 0], expected[sure], atol=1e-12, rtol=0)
    return set(states["phase"][sure].tolist())


@pytest.mark.parametrize("preset", ["classic", "locked", "school", "family"])
def test_a_value_is_the_average_or_the_best_of_what_the_engine_does_next(preset):
    """Also across the ends of rounds, which holds the match's values to the engine."""
    assert {TURN, LIFTED} < check_every_node(make_rules(preset), "steady", 300, games=4)


def solved_rules(count):
    """Seeded mixes of all the options, on small layouts."""
    generator, found = random.Random(0), []
    while len(found) < count:
        options = random_table(generator) | {"decks": 1, "players": generator.choice((1, 2, 2, 2))}
        options["layout"] = generator.randint(2, 4)
        options["rounds_to_win"] = generator.choice((None, 2)) if options["shrink"] else None
        found += filter(is_solved, [make_rules(options)])
    return found


@pytest.mark.parametrize("play", ["steady", "perfect"])
def test_so_it_is_under_any_mix_of_the_solved_options(play):
    phases = set().union(*(check_every_node(rules, play, 80, games=12) for rules in solved_rules(60)))
    assert len(phases) == 6  # three decisions, and a card in hand, at the reveal and as the starter


def test_perfect_play_starts_from_what_solve_finds():
    rules = make_rules("family", layout=5)
    start = Batch(1, rules, seed=0).reset().observation
    steady, perfect = (ExactValues(rules, play).values(start)[0, 0] for play in ("steady", "perfect"))
    assert perfect == pytest.approx(trash_agents.solve(rules, "perfect").match, abs=1e-14)
    assert abs(perfect - steady) > 1e-12
    with pytest.raises(InputError, match="way to play"):
        ExactValues(rules, "reply")


def test_nonsense_observations_give_values_in_range():
    noise = np.random.default_rng(0).integers(-128, 128, (400, 78), np.int8)
    noise[100:] %= 3
    noise[:, 0] %= 12
    noise[:, 11:18] = 0  # fewer ranks alive, to keep it quick
    for rules in solved_rules(12):
        exact, seen = ExactValues(rules), noise[:, : 50 + 14 * rules.players]
        low, high = (-1e-12, 1 + 1e-12) if rules.players == 2 else (-1000, 0)
        action_values = exact._bounds(seen, every_action=True).middle()
        for found in (exact.control_variate().values(seen), action_values[~np.isnan(action_values)]):
            assert ((found >= low) & (found <= high)).all()
    with pytest.raises(InputError, match="two players"):
        ExactValues(make_rules()).values(noise[:, :64])
    assert ExactValues(make_rules()).action_values(noise[:0]).shape == (0, 12)


def test_perfect_play_that_does_not_fit_is_refused_before_it_is_solved(fresh_cache):
    with pytest.raises(InputError, match="do not fit in 4 GB"):
        ExactValues(make_rules("family"), "perfect")
    assert not fresh_cache[1]
    for preset in ("classic", "locked", "school"):
        require_room_for_perfect(make_rules(preset))


@pytest.mark.parametrize("options", [{}, {"locked_wilds": True}, {"rules": "family"}])
def test_the_size_of_perfect_play_is_foretold_exactly(options):
    rules = make_rules(layout=5, **options)
    sizes = sizes_by_round(rules, PLAYS["perfect"])[-1]
    round_ = single_round(rules, PLAYS["perfect"], sizes[0])
    solved = RoundValues(round_)
    keys = solved.discover(fresh_deals(round_.rules, sizes).keys)
    assert count_perfect(rules, sizes) == (len(keys), solved.rows_for(keys))


@pytest.fixture
def fresh_cache(monkeypatch):
    """The process's cache, empty, and a list that grows whenever it starts on a round."""
    fresh, started, new_round = cache._Cache(), [], cache.RoundValues
    monkeypatch.setattr(cache, "_cache_of", {os.getpid(): fresh}.get)
    monkeypatch.setattr(cache, "RoundValues", lambda round_: started.append(round_) or new_round(round_))
    return fresh, started


def test_two_sets_of_rules_keep_their_values(fresh_cache):
    several = [make_rules(preset, layout=4) for preset in ("classic", "family", "locked")]
    for rules in several * 3:
        ExactValues(rules).values(decisions(rules, 5)[1])
    assert len(fresh_cache[1]) == len(several)


def test_a_full_cache_drops_rounds_and_gives_the_same_answers(monkeypatch, fresh_cache):
    (fresh, started), rules = fresh_cache, make_rules(layout=6)
    observations = decisions(rules, 30, appetite=0.7)[1]
    expected = ExactValues(rules).values(observations)
    limit = sum(each.nbytes for each in fresh.rounds.values()) // 3
    fresh.rounds.clear()
    monkeypatch.setattr(cache, "MAX_BYTES", limit)
    ExactValues(make_rules("school")).values(decisions(make_rules("school"), 1, games=1)[1])
    assert (ExactValues(rules).values(observations) == expected).all()
    assert len(started) > 4 and len(fresh.rounds) == 1
    assert sum(each.nbytes for each in fresh.rounds.values()) <= limit


def test_threads_and_a_pickled_copy_give_the_same_answers(fresh_cache):
    rules = make_rules("family", layout=5, locked_wilds=True)
    exact, observations = ExactValues(rules), decisions(rules, 60)[1]
    with ThreadPoolExecutor(4) as pool:
        found = np.concatenate(list(pool.map(exact.action_values, np.array_split(observations, 16))))
    fresh_cache[0].rounds.clear()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(exact)).action_values(observations), found)


def test_the_bot_leaves_a_discard_only_where_that_is_better():
    solver = pickle.loads(pickle.dumps(trash_agents.load("solver")))
    for slots, expected in ((10, DRAW), (5, TAKE)):
        layouts = ["? " * slots, "? " * (slots - 1)]
        seen = observe_position({"layouts": layouts, "discards": ["K", "Q", str(slots)]})
        assert solver.act(seen["observation"], seen["action_mask"]) == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"locked_wilds": True},
        {"rules": "school"},
        {"rules": "family", "layout": 6},
        {"rules": "locked", "players": 1},
    ],
)
def test_the_bot_plays_a_legal_action_of_the_best_value(options):
    rules = make_rules(**options)
    states, observations, masks = decisions(rules, 40)
    actions, rows = SolverPolicy(rules).act(observations, masks), np.arange(len(masks))
    action_values = ExactValues(rules).action_values(observations)
    assert masks[rows, actions].all() and (states["phase"] != TURN).any()
    np.testing.assert_allclose(
        action_values[rows, actions], np.nanmax(action_values, axis=1), atol=1e-11, rtol=0
    )
    assert SolverPolicy(rules).act(observations[0], 0 * masks[0]) == 0


def test_the_bot_refuses_unsolved_rules():
    with pytest.raises(InputError, match="not solved for these rules"):
        trash_agents.load("solver", "family", reveal="in_place")

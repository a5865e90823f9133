"""AEC, Gymnasium, the vector env, `Batch` and `Game` are one game."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import DRAW, Highest, any_seed, any_table, highest, play_aec, seeded, stacked, with_layout

import trash_env

ID = "trash_env:Trash-v0"


def play_gym(env, seed, options=None):
    """Play `highest` to the end. Returns the observations at its decisions, the return and the flags."""
    seen, info = env.reset(seed=seed, options=options)
    observations, total = [], 0
    while True:
        observations.append(seen.tobytes())
        assert np.array_equal(env.action_masks(), info["action_mask"])
        seen, reward, terminated, truncated, info = env.step(highest(info["action_mask"]))
        total += reward
        if terminated or truncated:
            return observations, total, truncated


@seeded(30)
@given(any_table, any_seed, st.sampled_from((2000, 2000, 8)))
def test_one_seed_gives_one_game_and_one_reward_in_every_environment(table, seed, max_turns):
    table = with_layout(table, min(table["layout"], 4))
    env = trash_env.env(table, max_turns=max_turns)
    env.reset(seed)
    shown, agents = play_aec(env), env.possible_agents
    decisions = [(agents.index(agent), seen) for agent, seen, _, *flags, _ in shown if not any(flags)]
    returns = [sum(reward for agent, _, reward, *_ in shown if agent == each) for each in agents]
    truncated = shown[-1][4]
    assert len(agents) == 1 or sum(returns) == pytest.approx(0)

    batch, game = (
        trash_env.Batch(3, table, seed, max_turns=max_turns),
        trash_env.Game(table, seed, max_turns=max_turns),
    )
    step, totals = batch.reset(), 0
    for number, decision in enumerate(decisions, 1):
        assert (step.seat[0], step.observation[0].tobytes()) == decision
        assert (game.seat, game.observe()["observation"].tobytes()) == decision
        step = batch.step(highest(step.action_mask))
        totals += step.rewards[0]
        assert step.done[0] == (number == len(decisions))
        game.step(game.legal_moves()[-1])
        while not (game.deciding or game.over):
            game.step(*game.legal_moves())
    assert (totals.tolist(), step.truncated[0]) == (pytest.approx(returns), truncated)
    assert (game.rewards(), game.view().truncated) == (pytest.approx(returns), truncated)

    for seat in range(len(agents)):
        single = gymnasium.make(ID, rules=table, opponent=Highest(), seat=seat, max_turns=max_turns)
        observations, *ending = play_gym(single, seed)
        own = [seen for mover, seen in decisions if mover == seat]
        assert observations == own or (not own and len(observations) == 1)
        assert ending == [pytest.approx(returns[seat]), truncated]

    env.reset()
    assert np.array_equal(env.last()[0]["observation"], step.observation[0]), "the next game is shared too"


def test_the_same_seed_gives_the_same_game_in_another_process():
    script = (
        "import gymnasium, tables, trash_env\n"
        "env = trash_env.env('family', players=3); env.reset(seed=7)\n"
        f"envs = gymnasium.make_vec({ID!r}, 2, opponent='easy'); seen = [envs.reset(seed=7)[0].tolist()]\n"
        "seen += [envs.step(tables.highest(envs.action_masks()))[0].tolist() for _ in range(300)]\n"
        "result = repr((tables.play_aec(env), seen))\n"
    )
    here = {}
    exec(script, here)
    tests = Path(__file__).parents[1]
    there = subprocess.run(
        [sys.executable, "-c", script + "print(result)"], cwd=tests, capture_output=True, text=True
    )
    assert there.stdout.strip() == here["result"], there.stderr


def test_a_game_does_not_depend_on_what_else_is_in_its_batch():
    small, large = trash_env.Batch(2, "school", seed=5), trash_env.Batch(50, "school", seed=5)
    few, many = small.reset(), large.reset()
    for _ in range(200):
        actions = many.action_mask.argmax(axis=1)
        actions[:2] = highest(few.action_mask)
        few, many = small.step(actions[:2]), large.step(actions)
        np.testing.assert_equal(tuple(few), tuple(part[:2] for part in many))


def test_neighbouring_seeds_share_no_game():
    batches = [trash_env.Batch(500, seed=seed) for seed in range(4)]
    for batch in batches:
        batch.reset()
    assert len({deck.tobytes() for batch in batches for deck in batch._states["cards"]}) == 2000


@pytest.mark.parametrize("settings", [{"players": 3}, {"players": 1, "max_turns": 6}, {"illegal": "raise"}])
def test_the_vector_env_equals_gymnasiums_own_vector_of_single_envs(settings):
    settings = {"opponent": "easy", "layout": 2, **settings}
    native = gymnasium.make_vec(ID, 5, **settings)
    synced = gymnasium.make_vec(ID, 5, vectorization_mode="sync", **settings)
    ours, endings = native.reset(seed=3), 0
    np.testing.assert_equal(ours, synced.reset(seed=3))
    for turn in range(200):
        actions = highest(ours[-1]["action_mask"])
        if turn % 40 == 39 and "illegal" not in settings:
            actions[:] = 11
        ours = native.step(actions)
        np.testing.assert_equal(ours, synced.step(actions))
        endings += (ours[2] | ours[3]).sum()
    assert endings > 20


def test_the_learners_seat_is_drawn_anew_each_episode():
    env = gymnasium.make(ID, players=3)
    env.reset(seed=0)
    counts = np.bincount([env.reset()[1]["seat"] for _ in range(900)])
    assert abs(counts - 300).max() < 4 * np.sqrt(900 * 2 / 9)


def test_the_loser_gets_minus_one_when_the_opponent_ends_the_game():
    options = {"deck": stacked("9 9 K A"), "sizes": [1, 1]}
    env = trash_env.env()
    env.reset(options=options)
    assert {agent: reward for agent, _, reward, over, *_ in play_aec(env) if over} == {
        "player_0": -1,
        "player_1": 1,
    }
    single = gymnasium.make(ID, seat=0)
    single.reset(options=options)
    assert single.step(DRAW)[1:4] == (-1, True, False)
    batch = trash_env.Batch(1)
    batch.reset(options=options)
    assert [batch.step([DRAW]).rewards.tolist() for _ in range(2)] == [[[0, 0]], [[-1, 1]]]


def test_a_game_that_is_over_before_the_learners_first_move_ends_at_its_first_step():
    options = {"deck": stacked("9 9 A"), "sizes": [1, 1]}
    single = gymnasium.make(ID, seat=1)
    seen, info = single.reset(options=options)
    assert single.observation_space.contains(seen)
    assert info["action_mask"].tolist() == [1] + [0] * 11
    assert single.step(DRAW)[1:4] == (-1, True, False)


def test_such_games_do_not_drop_out_of_the_vector_env():
    envs = gymnasium.make_vec(ID, 2000, seat=1, layout=1)
    envs.reset(seed=0)
    ended = envs.step(np.zeros(2000, int))[2]
    seen, rewards, terminated, _, _ = envs.step(np.zeros(2000, int))
    unseen = ended & (seen[:, 0] == 3)
    assert unseen.any()
    assert not (terminated[ended].any() or rewards[ended].any())
    _, rewards, terminated, _, _ = envs.step(np.zeros(2000, int) + 2 * (seen[:, 0] == 2))
    assert terminated[unseen].all()
    assert (rewards[unseen] == -1).all()


def advance(env):
    """One step of `highest` in any environment. Returns all that it hands out."""
    if isinstance(env, trash_env.Game):
        return env.step(env.legal_moves()[-1]), env.observe()
    if isinstance(env, trash_env.Batch):
        return tuple(env.step([bits.bit_length() - 1 for bits in env._legal.tolist()]))
    if isinstance(env, trash_env.env):
        env.step(highest(env.last()[0]["action_mask"]))
        return env.last(), env.state(), env.rewards
    return env.step(highest(env.action_masks())), env.action_masks()


@pytest.fixture(params=["aec", "gymnasium", "vector", "batch", "game"])
def running(request):
    if request.param == "game":
        env = trash_env.Game("family", seed=0)
    else:
        env = {
            "aec": lambda: trash_env.env("family"),
            "gymnasium": lambda: gymnasium.make(ID, rules="family", opponent="easy"),
            "vector": lambda: gymnasium.make_vec(ID, 3, rules="family", opponent="easy"),
            "batch": lambda: trash_env.Batch(3, "family"),
        }[request.param]()
        env.reset(seed=0)
    for _ in range(5):
        advance(env)
    return env


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_identically_and_independently(running, clone):
    twin = clone(running)
    ahead = [advance(running) for _ in range(40)]
    np.testing.assert_equal([advance(twin) for _ in range(40)], ahead)


def test_what_was_returned_earlier_never_changes(running):
    returned, kept = [], []
    for _ in range(40):
        returned.append(advance(running))
        kept.append(copy.deepcopy(returned[-1]))
    np.testing.assert_equal(returned, kept)


def test_arrays_that_an_opponent_keeps_never_change():
    kept = []

    class Hoarder:
        def act(self, observations, masks):
            kept.append((observations, observations.copy()))
            return highest(masks)

    play_gym(gymnasium.make(ID, opponent=Hoarder(), rules="family", layout=3), seed=0)
    assert kept
    assert all(np.array_equal(*pair) for pair in kept)

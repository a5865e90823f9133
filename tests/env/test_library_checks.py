"""The checks that PettingZoo, Gymnasium and Stable-Baselines3 ship. Any warning fails them."""

import copy
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

import trash_env

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # PettingZoo's own, on import
    from pettingzoo.test import api_test, render_test, seed_test
    from pettingzoo.test.state_test import state_test

pytestmark = pytest.mark.filterwarnings("error")

TABLES = [("classic", 2), ("school", 1), ("family", 3), ("locked", 6)]
each_table = pytest.mark.parametrize(("rules", "players"), TABLES)


@each_table
def test_api_test(rules, players):
    api_test(trash_env.env(rules, players=players), num_cycles=300)


@each_table
def test_seed_test(rules, players):
    seed_test(lambda: trash_env.env(rules, players=players), num_cycles=100)


@each_table
def test_render_test(rules, players):
    render_test(lambda render_mode: trash_env.env(rules, players=players, render_mode=render_mode))


@each_table
def test_state_test(rules, players):
    env = trash_env.env(rules, players=players, illegal="lose")  # it plays unmasked
    state_test(env, env)


@each_table
def test_gymnasiums_check_env(rules, players):
    check_env(gymnasium.make("trash_env:Trash-v0", rules=rules, players=players).unwrapped)


@each_table
def test_sb3s_check_env(rules, players):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(
        gymnasium.make("trash_env:Trash-v0", rules=rules, players=players), skip_render_check=False
    )


@pytest.mark.parametrize("settings", [{"encoding": "ranks"}, {"skip_forced": True}], ids=str)
def test_pettingzoos_checks_under_each_keyword(settings):
    api_test(trash_env.env("family", players=3, **settings), num_cycles=200)
    seed_test(lambda: trash_env.env("locked", **settings), num_cycles=50)
    env = trash_env.env("school", illegal="lose", **settings)
    state_test(env, env)


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": "ranks"},
        {"reward": "luck_free"},
        {"reward": "regret"},
        {"skip_forced": True},
        {"mixed_layouts": True},
        {"opponent": ["easy", "hard"]},
    ],
    ids=str,
)
def test_gymnasiums_and_sb3s_checks_under_each_keyword(settings):
    env = gymnasium.make("trash_env:Trash-v0", rules="locked", layout=4, **settings)
    check_env(env.unwrapped, skip_render_check=True)
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(env)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_pettingzoo_makes_the_env_by_its_id():
    assert pettingzoo.make("aec", "trash_env/trash-v0", players=3).possible_agents[-1] == "player_2"


def test_the_vector_env_is_the_native_one_and_takes_gymnasiums_wrappers():
    envs = gymnasium.make_vec("trash_env:Trash-v0", num_envs=8, rules="school", players=1)
    assert type(envs).__name__ == "TrashVectorEnv"
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    envs = gymnasium.wrappers.vector.DictInfoToList(gymnasium.wrappers.vector.NormalizeObservation(envs))
    _, infos = envs.reset(seed=0)
    episodes = []
    for _ in range(100):
        *_, infos = envs.step(np.array([info["action_mask"].argmax() for info in infos]))
        episodes += [info["episode"] for info in infos if "episode" in info]
    assert episodes
    assert all(episode["r"] == -episode["l"] for episode in episodes)


@pytest.mark.parametrize("ended", [["player_0"], ["player_1"], ["player_0", "player_1", "player_2"]])
def test_agents_that_a_wrapper_ended_take_their_dead_steps_and_the_others_follow(ended):
    env = trash_env.env(players=3)
    env.reset(seed=0)
    turns = env.agent_iter()
    for _ in range(2):
        env.step(0)
        env.truncations |= dict.fromkeys(ended, True)
        env._deads_step_first()
        left = []
        for agent in turns:
            seen, _, _, truncated, _ = env.last()
            np.testing.assert_equal((seen, truncated), (env.observe(agent), True))
            left.append(agent)
            env.step(None)
        assert sorted(left) == env.possible_agents
        env.reset()


def test_a_reward_that_a_wrapper_added_is_paid_once():
    env = trash_env.env()
    env.reset(seed=0)
    env.rewards["player_0"] = 0.5
    env._accumulate_rewards()
    assert env.last()[1] == 0.5
    env.step(0)
    assert env.rewards == env._cumulative_rewards == {"player_0": 0, "player_1": 0}


def vector_env():
    return gymnasium.make_vec("Trash-v0", 3, starter=True)


def single_env():
    return gymnasium.make("Trash-v0", starter=True)


def deals(env, seed=None):
    return [env.reset(seed=seed)[0].tolist(), *(env.reset()[0].tolist() for _ in range(9))]


@pytest.mark.parametrize("make", [single_env, vector_env])
def test_np_random_is_the_source_of_the_deals(make):
    asked_first, asked_later, assigned = make(), make(), [make() for _ in range(3)]
    seed = asked_first.np_random_seed
    assert deals(asked_first) == deals(make(), seed)
    assert deals(asked_later) == deals(make(), asked_later.np_random_seed) != deals(make())
    assert deals(asked_first, np.int64(7)) == deals(asked_later, 7) == deals(make(), np.array(7))
    assert asked_first.np_random.random() == np.random.default_rng(7).random()
    assigned[0].reset(seed=5)
    for env, key in zip(assigned, (1, 1, 2), strict=True):
        env.np_random = np.random.default_rng(key)
    assert deals(assigned[0]) == deals(assigned[1]) != deals(assigned[2])
    unseeded = make()
    assert deals(copy.copy(unseeded)) != deals(unseeded)


def test_the_vector_env_answers_as_a_sync_vector_env_does(capsys):
    def answers(mode):
        envs = gymnasium.make_vec("Trash-v0", 2, mode, render_mode="human")
        envs.set_attr("opponent", "counter")
        envs.set_attr("label", ["a", "b"])
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("opponent", ["easy"] * 3)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
        names = ("opponent", "label", "rules", "action_space", "observation_space", "render_mode")
        masks = np.array(envs.call("action_masks")).tolist()
        return [*map(envs.get_attr, names), masks, envs.autoreset_mode, capsys.readouterr().out]

    assert answers("vector_entry_point") == answers("sync")
    with pytest.raises(trash_env.InputError, match="share one opponent"):
        vector_env().set_attr("opponent", ["easy", "easy", "hard"])

"""The checks that PettingZoo, Gymnasium and Stable-Baselines3 ship. Any warning fails them."""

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

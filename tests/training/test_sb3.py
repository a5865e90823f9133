"""`trash_agents.sb3`: the VecEnv, the rank policy and the regret callback."""

import gymnasium
import numpy as np
import pytest
import torch
from networks import decisions
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import CallbackList, EvalCallback, EveryNTimesteps
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import trash_agents
from trash_agents.sb3 import RankPolicy, RegretCallback, VecEnv
from trash_env import InputError, make_rules, rank_features

SHORT = {"rules": "locked", "layout": 3, "opponent": ["counter", "random"]}


@pytest.mark.parametrize(
    "settings",
    [
        {"max_turns": 4},
        {"players": 3, "encoding": "ranks", "skip_forced": True, "max_episode_steps": 3},
        {"reward": "luck_free", "shrink": False, "mixed_layouts": True},
        {"reward": "regret", "seat": 1},
    ],
)
def test_the_vec_env_is_a_dummy_vec_env_of_single_envs(settings):
    ours = VecEnv(5, **SHORT, **settings)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make("trash_env:Trash-v0", **SHORT, **settings))] * 5)
    assert ours.metadata == theirs.metadata
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    random, endings = np.random.default_rng(0), 0
    for_each = [{"first": game % 2} for game in range(5)]
    for seed, options in (
        (7, for_each),
        (None, {"sizes": [2] * ours.rules.players}),
        (None, for_each),
        (8, None),
    ):
        for envs in (ours, theirs):
            envs.set_options(options)
            if seed is not None:
                envs.seed(seed)
        previous = ours.reset()
        assert np.array_equal(previous, theirs.reset())
        for _ in range(25):
            masks, kept = np.stack(ours.env_method("action_masks")), previous.copy()
            assert np.array_equal(masks, theirs.env_method("action_masks"))
            actions = (masks + 1.01 * random.random(masks.shape)).argmax(axis=1)  # now and then illegal
            (*arrays, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
            assert all(
                np.allclose(each, other, atol=1e-6) for each, other in zip(arrays, expected, strict=True)
            )
            assert np.array_equal(previous, kept)
            for info, other, done in zip(infos, their_infos, arrays[2], strict=True):
                assert info.keys() == other.keys() and ("episode" in info) == done
                episode, their_episode = info.pop("episode", {}), other.get("episode")
                assert not done or all(
                    np.isclose(episode[key], their_episode[key], atol=1e-4) for key in "rl"
                )
                assert all(np.allclose(info[key], other[key], atol=1e-6) for key in info)
            np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
            previous, endings = arrays[0], endings + arrays[2].sum()
    assert endings > 5


def test_the_vec_env_takes_a_seed_another_opponent_and_wrappers():
    envs = VecEnv(300, layout=2, shrink=False, seed=3, opponent="greedy", render_mode="rgb_array")
    assert np.array_equal(envs.reset(), VecEnv(300, layout=2, shrink=False, seed=3).reset())
    assert envs.env_method("render", indices=0)[0].ndim == 3
    wrapped, asked = VecMonitor(envs), []

    class Spy:
        def act(self, observations, masks):
            asked.append(len(masks))
            return masks.argmax(axis=1)

    wrapped.set_attr("opponent", Spy())
    wrapped.reset()
    assert asked and wrapped.has_attr("action_masks") and wrapped.get_attr("rules")[0] == envs.rules
    wrapped.env_method("set_wrapper_attr", "opponent", "random")
    assert wrapped.env_method("get_wrapper_attr", "opponent", indices=[0, 5]) == ["random"] * 2
    with pytest.raises(AttributeError, match="only for all"):
        wrapped.set_attr("opponent", "greedy", indices=0)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: VecEnv(2, autoreset_mode="NextStep"), "same step"),
        (lambda: VecEnv(2, encodng="ranks"), "Did you mean 'encoding'"),
        (lambda: VecEnv(2, seed=-1), "seed"),
        (lambda: MaskablePPO(RankPolicy, VecEnv(2)), 'encoding="ranks"'),
        (lambda: small_model(policy_kwargs={"net_arch": {"pi": [8]}}), "list of widths"),
        (lambda: small_model(policy_kwargs={"activation_fn": torch.nn.ELU}), "ReLU"),
    ],
)
def test_what_makes_no_sense_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def small_model(envs=None, **settings):
    envs = envs or VecEnv(16, encoding="ranks", **SHORT)
    return MaskablePPO(RankPolicy, envs, n_steps=8, n_epochs=1, seed=0, device="cpu", **settings)


def test_the_rank_policy_treats_all_ranks_alike():
    rules, order = make_rules("locked"), np.random.default_rng(0).permutation(10)
    features = rank_features(decisions(rules, 8, 10)[0], rules)
    exchanged = features.copy()
    exchanged[:, :110] = features[:, :110].reshape(-1, 10, 11)[:, order].reshape(-1, 110)
    actor = small_model().policy.mlp_extractor.forward_actor
    before, after = (actor(torch.tensor(each)).detach().numpy() for each in (features, exchanged))
    assert np.allclose(after, before[:, [0, 1, *(2 + order)]], atol=1e-7)
    assert not np.allclose(after, before, atol=1e-4)


def test_the_rank_policy_is_saved_and_loaded(tmp_path):
    model = small_model(policy_kwargs={"net_arch": [12, 8, 4]}).learn(128)
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    for loaded in (MaskablePPO.load(tmp_path / "model").policy, RankPolicy.load(tmp_path / "policy")):
        assert all(map(torch.equal, loaded.parameters(), model.policy.parameters()))


class Rows(KVWriter):
    def __init__(self):
        self.rows = []

    def write(self, values, excluded, step=0):
        self.rows.append(dict(values))


@pytest.mark.parametrize("native", [True, False])
def test_the_callback_logs_the_regret_and_leaves_the_training_alone(native):
    def model():
        single = lambda: gymnasium.make("trash_env:Trash-v0", encoding="ranks", **SHORT)  # noqa: E731
        return small_model(None if native else DummyVecEnv([single] * 16))

    watched, log, callback = model(), Rows(), RegretCallback(every=256, games=1000)
    watched.set_logger(Logger(None, [log]))
    watched.learn(384, callback=callback)
    assert [point.steps for point in callback.history] == [0, 256, 384]
    assert [row["eval/regret"] for row in log.rows if "eval/regret" in row] == [
        p.regret for p in callback.history
    ]
    assert all(map(torch.equal, watched.policy.parameters(), model().learn(384).policy.parameters()))
    marks = trash_agents.evaluate([watched, "counter"], "locked", 1000, 5, layout=3).players[0].marks
    last = callback.history[-1]
    assert last.regret == pytest.approx(100 * marks.given_away, abs=2.5 * last.margin) and last.regret > 0


def test_the_callback_measures_whenever_its_parent_calls_it():
    child, listed, on_best = (RegretCallback(games=30) for _ in range(3))
    judged = VecEnv(1, encoding="ranks", **SHORT)
    best = EvalCallback(judged, on_best, n_eval_episodes=1, eval_freq=16, warn=False, verbose=0)
    parents = [EveryNTimesteps(128, child), EveryNTimesteps(256, CallbackList([listed])), best]
    small_model().learn(256, callback=parents)
    steps = [[point.steps for point in each.history] for each in (child, listed, on_best)]
    assert steps == [[0, 128, 256], [0, 256], [256]]


def test_the_single_env_trains_in_subprocesses():
    def env():
        return gymnasium.make("trash_env:Trash-v0", encoding="ranks", **SHORT)

    envs = SubprocVecEnv([env] * 2)
    try:
        model = small_model(envs).learn(64)
    finally:
        envs.close()
    assert model.num_timesteps >= 64 and trash_agents.load(model).rules == make_rules("locked", layout=3)

"""Models from outside, live or zipped, play and export as they are, or are refused with the cause."""

import copy
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from gymnasium.spaces import Discrete
from networks import decisions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn

import trash_agents
from trash_agents.network.graph import Graph
from trash_agents.network.graph_features import GraphRules, graph_inputs, rule_vector
from trash_agents.sb3 import RankPolicy, VecEnv
from trash_env import InputError, make_rules, rank_features
from trash_env.encoding import RankEncoding

LOCKED = make_rules("locked")
HOUSE = make_rules("family", players=3, ace_finish=True, layout=3, opening="flip")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def single(**settings):
    return gymnasium.make("trash_env:Trash-v0", **settings)


def model_on(env, policy="MlpPolicy", kind=MaskablePPO, **settings):
    """Its weights are random and large, so that it has clear preferences."""
    model = kind(
        policy, env, n_steps=8, batch_size=8, n_epochs=1, policy_kwargs=settings, seed=0, device="cpu"
    )
    with torch.no_grad():
        for tensor in model.policy.parameters():
            tensor.normal_(0, 0.2)
    return model


def choices(rules):
    observations, masks = decisions(rules)
    rows = masks.sum(axis=1) > 1
    return observations[rows], masks[rows]


def agreement(player, model, rules, prepare=lambda seen: seen):
    observations, masks = choices(rules)
    expected, _ = model.predict(prepare(observations), action_masks=masks, deterministic=True)
    return (trash_agents.load(player, rules).act(observations, masks) == expected).mean()


@pytest.mark.parametrize("rules", [LOCKED, HOUSE, make_rules("school", players=1)], ids=str)
def test_the_graph_of_the_encoding_is_the_encoding(rules):
    graph, (observations, _) = Graph(), decisions(rules, 16, 60)
    features = graph_inputs(graph.observations, RankEncoding.of(rules), GraphRules.of(rule_vector(rules)))
    assert np.allclose(
        graph.run(observations, rule_vector(rules))[features.name],
        rank_features(observations, rules),
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("policy", "encoding", "rules", "settings"),
    [
        (RankPolicy, "ranks", LOCKED, {}),
        (RankPolicy, "ranks", HOUSE, {"activation_fn": nn.Tanh, "net_arch": [70, 9, 5]}),
        ("MlpPolicy", "ranks", LOCKED, {"net_arch": []}),
        ("MlpPolicy", "raw", LOCKED, {"activation_fn": nn.ReLU, "net_arch": {"pi": [8] * 6, "vf": [4]}}),
    ],
)
def test_a_model_its_zip_and_its_exports_play_alike(policy, encoding, rules, settings):
    model = model_on(VecEnv(2, rules, encoding=encoding), policy, **settings)
    model.save("model")
    files = [trash_agents.export(model, "a.safetensors")[0], trash_agents.export("model", "b.onnx")[0]]
    prepare = (lambda seen: rank_features(seen, rules)) if encoding == "ranks" else (lambda seen: seen)
    for player in (model, model.policy, "model.zip", *files):
        assert trash_agents.load(player).rules == rules
        assert agreement(player, model, rules, prepare) > 0.999
    assert trash_agents.export(model, "c.mjs")[0].exists()


def test_a_model_is_a_player_everywhere(run, caplog):
    model = model_on(VecEnv(2, "locked", shrink=False, encoding="ranks"), RankPolicy)
    model.save("lr0.001")
    live, zipped = (
        trash_agents.evaluate([player, "counter"], "locked", 60, 0, luck_free=False).players[0].win_rate
        for player in (model, "lr0.001")
    )
    assert live == zipped and not caplog.records
    position = {"rules": "locked", "layouts": ["A ? ?", "? 2 ?"], "hand": "J"}
    assert trash_agents.advise(position, model).action == trash_agents.advise(position, "lr0.001").action
    first = [VecEnv(64, "locked", opponent=each, seed=0, seat=1).reset() for each in (model, "lr0.001")]
    # The model's own `predict` breaks a tie between slots by rounding.
    assert np.equal(*first).all(axis=1).mean() > 0.9
    assert "locked" in run("evaluate lr0.001 counter --matches 20 --raw")
    trash_agents.load("lr0.001", "family")
    assert "is for locked (shrink=false), and plays family" in caplog.text


def test_a_subclass_plays_by_its_own_act_or_predict():
    class Predicts(MaskablePPO):
        def predict(self, observation, action_masks, **_):
            return action_masks.argmax(axis=1), None

    class Acts(MaskablePPO):
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    observations, masks = choices(LOCKED)
    for kind in (Predicts, Acts):
        model = model_on(single(), kind=kind)
        assert np.array_equal(trash_agents.load(model).act(observations, masks), masks.argmax(axis=1))
        for name in ("model.safetensors", "model.onnx"):
            with pytest.raises(InputError, match=r"does not play as|own act"):
                trash_agents.export(model, name)


class Doubled(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


class OwnPolicy(MaskableActorCriticPolicy):
    __module__ = MaskableActorCriticPolicy.__module__


class ReLU(nn.ReLU):
    def forward(self, inputs):
        return inputs.abs()


def with_extra_tensor():
    model = model_on(single())
    model.policy.mlp_extractor.policy_net.append(nn.LayerNorm(64, bias=False))
    return model


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: model_on(single(), features_extractor_class=Doubled), "features extractor"),
        (lambda: model_on(single(), OwnPolicy), "its policy is"),
        (lambda: model_on(single(), activation_fn=ReLU), "activation"),
        (lambda: model_on(single(), activation_fn=nn.ELU), "activation"),
        (with_extra_tensor, "tensor"),
    ],
)
def test_an_unknown_network_plays_and_exports_live_but_not_from_its_zip(make, cause):
    model = make()
    model.save("model.zip")
    with pytest.raises(InputError, match=cause):
        trash_agents.export("model.zip", "model.safetensors")
    for player in (model, trash_agents.export(model, "model.onnx")[0]):
        assert agreement(player, model, make_rules()) > 0.999


def floats():
    return wrappers.DtypeObservation(single(), np.float32)


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (lambda: wrappers.NormalizeObservation(floats()), "wrapper"),
        (lambda: wrappers.RescaleObservation(floats(), np.float32(0), np.float32(1)), "wrapper"),
        (lambda: wrappers.TransformObservation(floats(), lambda seen: seen / 4, None), "wrapper"),
        (lambda: wrappers.FrameStackObservation(single(), 2), "flat Box"),
        (lambda: wrappers.TransformAction(single(), lambda a: a - 1, Discrete(12, start=1)), "action space"),
        (lambda: VecFrameStack(VecEnv(1), 2), "156 inputs, and classic gives 78 .* changed them\\."),
        (lambda: wrappers.DtypeObservation(single(players=3), np.float32), "must name|for 3 players"),
    ],
)  # fmt: skip
def test_a_model_that_saw_other_observations_is_refused(env, cause):
    model = model_on(env())
    model._last_obs = model.env.reset()
    model.save("model.zip")
    for player in ("model.zip", model):
        with pytest.raises(InputError, match=cause):
            trash_agents.load(player, "classic")


def test_a_cast_to_float_changes_nothing():
    model_on(floats()).learn(8).save("model.zip")
    for player in ("model.zip", MaskablePPO.load("model.zip", env=floats())):
        assert agreement(player, MaskablePPO.load("model.zip"), make_rules()) > 0.999
    quartered = wrappers.TransformObservation(floats(), lambda seen: seen / 4, None)
    with pytest.raises(InputError, match="scaled"):
        trash_agents.load(MaskablePPO.load("model.zip", env=quartered))


def test_vec_normalize_warns_on_the_gymnasium_env_too():
    with pytest.warns(UserWarning, match="rounds what it normalised"):
        VecNormalize(DummyVecEnv([single])).reset()


@pytest.mark.parametrize("encoding", ["raw", "ranks"])
def test_vec_normalize(run, encoding, recwarn):
    def prepare(seen):
        return rank_features(seen) if encoding == "ranks" else seen

    rewards, both = (
        model_on(VecNormalize(VecEnv(4, encoding=encoding), norm_obs=on)).learn(32) for on in (False, True)
    )
    assert sum("rounds what" in str(each.message) for each in recwarn) == (encoding == "raw")
    rewards.save("rewards.zip")
    both.save("both.zip")
    assert "--scaled-rewards-only" in run("export rewards.zip --out a.safetensors", 2)
    run("export rewards.zip --scaled-rewards-only --out a.safetensors")
    for player in ("a.safetensors", trash_agents.export(rewards, "b.safetensors")[0]):
        assert agreement(player, rewards, make_rules(), prepare) > 0.999
    assert "normalised" in run("export both.zip --scaled-rewards-only --out c.safetensors", 2)
    assert agreement(both, both, make_rules(), lambda seen: both.env.normalize_obs(prepare(seen))) == 1
    for source in (both, MaskablePPO.load("both.zip")):
        with pytest.raises(InputError, match="VecNormalize"):
            trash_agents.export(source, "c.onnx")


class Trap:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
def test_zips_that_are_no_policy(run, tmp_path):
    model = model_on(single())
    model.note = Trap()
    model.save("model.zip")
    run("export model.zip --out model.safetensors")
    with zipfile.ZipFile("model.zip") as good, zipfile.ZipFile("bad.zip", "w") as bad:
        bad.writestr("data", good.read("data"))
        bad.writestr("policy.pth", pickle.dumps(Trap()))
    assert "more than tensors" in run("export bad.zip --out bad.onnx", 2)
    assert not (tmp_path / "ran").exists()
    (tmp_path / "short.zip").write_bytes((tmp_path / "model.zip").read_bytes()[:5000])
    assert "cut short" in run("evaluate short.zip", 2)
    with zipfile.ZipFile("other.zip", "w") as other:
        other.writestr("notes.txt", "")
    assert "not a zip that MaskablePPO saved" in run("evaluate other.zip", 2)
    model_on(single(), kind=PPO).save("plain")
    assert "not MaskablePPO's" in run("evaluate plain", 2)
    with pytest.raises(InputError, match="action_masks"):
        trash_agents.load(PPO.load("plain"))


@pytest.mark.parametrize("env", [single, lambda **settings: VecEnv(1, **settings)])
@pytest.mark.parametrize("encoding", ["raw", "ranks"])
def test_a_model_and_its_zip_know_the_rules_that_they_last_learnt(env, encoding):
    model = model_on(env(rules="school", encoding=encoding))
    model.save("first.zip")
    model.set_env(env(rules="locked", encoding=encoding))
    assert trash_agents.load(model).rules == LOCKED
    model.learn(8).save("set.zip")
    MaskablePPO.load("set.zip", env=env(rules="family", encoding=encoding)).learn(8).save("loaded.zip")
    for name, rules in (("first.zip", "school"), ("set.zip", "locked"), ("loaded.zip", "family")):
        assert trash_agents.load(name).rules == trash_agents.load(MaskablePPO.load(name)).rules
        assert trash_agents.load(name).rules == make_rules(rules)


def test_a_model_finds_its_rules_behind_a_wrapper_that_replaces_the_space():
    model = model_on(DummyVecEnv([lambda: wrappers.DtypeObservation(single(rules=HOUSE), np.float32)]))
    assert trash_agents.load(model).rules == HOUSE


def test_an_export_says_what_it_had_to_assume(caplog):
    policy = model_on(single(rules="locked")).policy
    assert trash_agents.load(trash_agents.export(policy, "a.safetensors")[0]).rules == LOCKED
    assert "does not record its rules" not in caplog.text and "whether a VecNormalize" in caplog.text
    trash_agents.export(nn.Linear(78, 12), "a.safetensors")
    assert "does not record its rules" in caplog.text


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_an_env_whose_opponent_is_a_live_model_can_be_copied(copied):
    model = model_on(VecNormalize(VecEnv(2, encoding="ranks")))
    model.tensorboard_log, model.learning_rate = "log", lambda left: 1e-3 * left
    env = single(opponent=model.learn(16))
    _, info = env.reset(seed=0)
    twin = copied(env)
    for _ in range(30):
        action = info["action_mask"].argmax()
        seen, *_, info = env.step(action)
        assert np.array_equal(twin.step(action)[0], seen)
    assert model.env is not None


def test_a_loaded_network_exports_and_a_bot_does_not():
    [path] = trash_agents.export(trash_agents.load("hard", "locked", decks=2), "a.safetensors")
    assert trash_agents.load(path).rules == make_rules("locked", decks=2)
    with pytest.raises(InputError, match="Bot is no network"):
        trash_agents.export(trash_agents.load("greedy"), "b.safetensors")


def test_rank_policy_is_refused_by_an_algorithm_without_masks():
    with pytest.raises(InputError, match="MaskablePPO"):
        PPO(RankPolicy, VecEnv(2, encoding="ranks"))

"""Training on a list or a sample of rules gives one policy for any of them."""

import numpy as np
import pytest
import torch
from networks import decisions, same_weights
from sb3_contrib import MaskablePPO

import trash_agents
from trash_agents.network import folding
from trash_agents.network.features import score_features, seat_features, slot_features
from trash_agents.network.models import LookaheadNetwork
from trash_agents.network.policy_file import PolicyFile
from trash_agents.network.torch_ops import TorchOps
from trash_agents.sb3 import RankPolicy, VecEnv
from trash_agents.training.launch import plan_run, run_plan
from trash_agents.training.recipe import read_recipe
from trash_env import InputError, make_rules, sample_rules

LISTED = ["locked", {"preset": "family", "players": 3, "weight": 2}, {"sample": 4, "players": 1, "seed": 3}]
SMALL = {
    "games": 24,
    "rule_sets": 4,
    "horizon": 8,
    "batch_size": 64,
    "width": 8,
    "steps": 192 * 4,
    "points": 0,
}
SETTINGS = SMALL | {"rules": LISTED, "layout": 3, "sees_score": True, "careless": 0.5}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return trash_agents.train("classic", tmp_path_factory.mktemp("listed") / "run", **SETTINGS)


def test_entries_have_their_weights_and_options_go_on_every_entry():
    recipe = read_recipe("classic", {"rules": LISTED, "layout": 3})
    listed = {make_rules("locked", layout=3): 1, make_rules("family", players=3, layout=3): 2}
    assert recipe.rule_weights() == listed | dict.fromkeys(sample_rules(4, 3, players=1, layout=3), 0.25)
    assert recipe.rules == make_rules("locked", layout=3)


def test_a_list_of_one_and_one_set_in_place_of_a_list_are_ordinary_recipes(folder):
    assert read_recipe("classic", {"rules": ["locked"]}) == read_recipe("classic", {"rules": "locked"})
    assert read_recipe(folder / "config.toml", {"rules": "school"}).rule_weights() == {
        make_rules("school"): 1
    }


def test_a_commented_copy_keeps_the_list_and_finds_files_beside_it(run, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/house.toml").write_text("wilds = ['Q']")
    (tmp_path / "mine/recipe.toml").write_text("rules = ['house.toml', { sample = 3, wilds = 'K' }]")
    run("recipe mine/recipe.toml --out copy.toml")
    expected = [make_rules(wilds=["Q"]), *sample_rules(3, 0, wilds=["K"])]
    assert list(read_recipe("copy.toml").rule_weights()) == expected


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rules": []}, "at least one entry"),
        ({"rules": ["classic", "lockd"]}, "Did you mean 'locked'"),
        ({"rules": ["classic", {"weight": 0}]}, "weight"),
        ({"rules": {"sample": 10**6}}, "sample"),
        ({"rules": ["classic", {"seed": 1}]}, "seed is for an entry with a sample"),
        ({"rules": ["classic", "locked"], "edition": 1}, "edition = 2"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        read_recipe("classic", changes)


def test_a_stopped_run_ends_with_the_same_weights(folder, tmp_path):
    def stop(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_plan(plan_run("classic", tmp_path / "run", SETTINGS | {"checkpoint_seconds": 0}, False), stop)
    assert not same_weights(folder, tmp_path / "run")
    assert same_weights(folder, trash_agents.train(None, tmp_path / "run", resume=True))


@pytest.mark.parametrize("rules", [make_rules("locked"), make_rules("family", players=3, decks=3, layout=4)])
def test_the_folded_network_is_the_one_that_was_trained(folder, rules):
    file = PolicyFile.read(folder / "policy.safetensors")
    (seen, masks), spec = decisions(rules, 8), file.playing(rules).lookahead_weights()[1]
    spec = spec._replace(bins=folding.LARGEST.bins)
    weights = {name: torch.tensor(tensor) for name, tensor in file.weights.items()}
    of_rows = torch.tensor(folding.round_features(rules)).expand(len(seen), -1)
    network = LookaheadNetwork(TorchOps(), folding.with_rules(weights, of_rows, rules.players))
    seats, slots, score = (
        torch.tensor(of(seen, spec)) for of in (seat_features, slot_features, score_features)
    )
    trunk, policy = network.trunk(seats), trash_agents.load(folder, rules)
    np.testing.assert_allclose(
        policy.outcomes(seen), network.round_outcomes(seats, trunk, rules.can_tie), atol=1e-5
    )
    logits, of_slots = network.logits(seats[:, 0], trunk[:, 0], slots, score)[:, 2:], masks[:, 2:] != 0
    np.testing.assert_allclose(policy.logits(seen, masks)[:, 2:][of_slots], logits[of_slots], atol=1e-4)


def test_it_plays_any_rules_at_the_sizes_of_table_that_it_met(folder, tmp_path, caplog):
    [path] = trash_agents.export(folder, tmp_path / "any.safetensors")
    for player in (folder, path):
        assert trash_agents.load(player).rules == make_rules("locked", layout=3)
        assert trash_agents.load(player, "school", players=3).rules == make_rules("school", players=3)
        with pytest.raises(InputError, match="1 or 2 or 3"):
            trash_agents.load(player, players=4)
    assert trash_agents.export(folder, tmp_path / "three.mjs", "school", players=3, decks=1)
    assert not caplog.messages


PPO = {
    "rules": {"sample": 5, "players": 2},
    "layout": 3,
    "games": 16,
    "horizon": 8,
    "steps": 512,
    "points": 0,
}


@pytest.mark.parametrize("changes", [{"reward": "regret"}, {"policy": "mlp", "mixed_layouts": "by_seat"}])
def test_ppo_on_a_list_resumes_exactly_keeps_earlier_policies_and_plays_any_rules(tmp_path, caplog, changes):
    def stop(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    settings = PPO | changes | {"keep_every": 256, "freeze_every": 1}
    whole = trash_agents.train("ppo", tmp_path / "whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan_run("ppo", tmp_path / "run", settings, False), stop)
    assert same_weights(whole, trash_agents.train(None, tmp_path / "run", resume=True))
    earlier, last = sorted((whole / "policies").iterdir())
    assert (PolicyFile.read(earlier).info.training["steps"], last.name) == (
        256,
        "step-000000000512.safetensors",
    )
    assert trash_agents.evaluate([whole, earlier], "family", 10, 0, luck_free=False).matches == 10
    assert not caplog.messages
    assert trash_agents.export(whole, tmp_path / "more.mjs", decks=3)[0].exists()
    with pytest.raises(InputError, match="run's own policy"):
        trash_agents.export("hard", earlier)


def test_a_model_on_ranks_and_rules_plays_alike_in_memory_as_a_zip_and_exported(tmp_path, caplog):
    envs = VecEnv(8, sample_rules(6, 0, players=2), encoding="ranks+rules", opponent="counter")
    model = MaskablePPO(RankPolicy, envs, n_steps=16, batch_size=64, learning_rate=0.05, seed=0).learn(256)
    model.save(tmp_path / "model.zip")
    [exported] = trash_agents.export(model, tmp_path / "any.safetensors")
    rules = make_rules("family", locked_wilds=True)
    seen, masks = decisions(rules)
    live, *stored = (
        trash_agents.load(each, rules).act(seen, masks) for each in (model, tmp_path / "model.zip", exported)
    )
    assert (live == stored).mean() > 0.999 and not caplog.messages
    script = trash_agents.export(tmp_path / "model.zip", tmp_path / "any.mjs")[0]
    assert "ANY_RULES = true" in script.read_text()
    assert trash_agents.export(model, tmp_path / "one.onnx", rules)

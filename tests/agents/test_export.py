"""Exports to safetensors and ONNX, and which files an export may replace."""

import copy
import errno
import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.numpy
from networks import decisions, random_policy
from tables import SAMPLES, random_table, with_layout

import trash_agents
from trash_agents.exporters.onnx_model import onnx_bytes
from trash_agents.network import graph_features, graph_values
from trash_agents.network.onnx_player import OnnxPolicy
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.network.policy_graph import policy_graph
from trash_env import InputError, make_rules, observe_position
from trash_env.indexes import AT_RESTOCK


@pytest.mark.parametrize("seed", range(25))
def test_the_graph_equals_the_network_under_any_rules(seed):
    table = random_table(random.Random(seed))
    rules = make_rules(with_layout(table, min(table["layout"], 4)) if table["players"] > 4 else table)
    file = random_policy(make_rules(rules, decks=2), seed=seed).playing(rules)
    graph, (observations, masks) = policy_graph(file), decisions(rules, 16, 150)
    source, exported = policy_of(file, rules), OnnxPolicy(onnx_bytes(graph), "model")
    legal = masks != 0
    logits = exported.logits(observations, masks)
    np.testing.assert_allclose(logits[legal], source.logits(observations, masks)[legal], atol=1e-3)
    assert (logits[~legal] < -1e29).all()
    values = graph.values.values(observations)[:, 0]
    name, expected = ("winning_chance", values) if rules.players > 1 else ("turns_left", -values)
    np.testing.assert_allclose(exported.output(name, observations, masks), expected, rtol=1e-4, atol=1e-3)


def test_a_fit_stands_in_for_a_large_match_table_and_states_its_error(tmp_path):
    rules = make_rules("classic", players=5)
    model, vectors = trash_agents.export("hard", tmp_path / "hard.onnx", rules)
    stored = json.loads(vectors.read_text())
    mean, most = map(
        float, re.search(r"by (\S+) points on average, and by (\S+) at", stored["judged_by"]).groups()
    )
    values = trash_agents.oracle(rules).values([vector["observation"] for vector in stored["vectors"]])[:, 0]
    errors = 100 * np.abs(values - [vector["winning_chance"] for vector in stored["vectors"]])
    assert errors.max() <= most + 0.01 < 2
    assert errors.mean() == pytest.approx(mean, abs=0.05)
    assert model.stat().st_size < 600_000


def test_a_policy_without_values_says_so(tmp_path, caplog):
    random_policy(make_rules(), "mlp").write(tmp_path / "mlp.safetensors")
    path, _ = trash_agents.export(tmp_path / "mlp.safetensors", tmp_path / "mlp.onnx")
    model = onnx.load(path)
    assert [each.name for each in model.graph.output] == ["action", "logits"]
    assert "no values" in caplog.text
    assert "no values" in model.metadata_props[1].value


def test_one_file_with_a_mask_a_free_batch_and_its_metadata(run, tmp_path):
    printed = run("export hard --rules family --set players=3 --out 'my game/hard.onnx'")
    assert "play --hard" in printed and "It plays family (players=3)." in printed
    path = tmp_path / "my game" / "hard.onnx"
    assert sorted(each.name for each in path.parent.iterdir()) == ["hard.onnx", "hard.vectors.json"]
    model = onnx.load(path)
    assert [each.name for each in model.graph.input] == ["observation", "action_mask"]
    assert len({node.name for node in model.graph.node} - {""}) == len(model.graph.node)
    assert (model.opset_import[0].version, model.ir_version) == (15, 8)
    assert json.loads(model.metadata_props[0].value)["rules"]["players"] == 3
    assert str(tmp_path).encode() not in path.read_bytes()
    policy = copy.deepcopy(trash_agents.load(path))
    vectors = json.loads(path.with_suffix(".vectors.json").read_text())["vectors"]
    assert {0, 1} < {vector["action"] for vector in vectors}
    for vector in vectors:
        assert policy.act(vector["observation"], vector["action_mask"]) == vector["action"]
    assert json.loads(run(f"evaluate '{path}' easy easy --matches 300 --raw --json"))["matches"] == 300


@pytest.mark.parametrize("suffix", [".safetensors", ".onnx"])
def test_hard_is_exported_as_it_plays_under_house_rules(tmp_path, suffix):
    rules = make_rules("locked", decks=3, wilds=["J", "K"], ace_finish=True)
    trash_agents.export("hard", tmp_path / "first.safetensors", rules)
    path = trash_agents.export(tmp_path / "first.safetensors", tmp_path / f"again{suffix}")[0]
    exported, (observations, masks) = trash_agents.load(path), decisions(rules)
    assert exported.rules == rules
    ours, theirs = (each.logits(observations, masks) for each in (trash_agents.load("hard", rules), exported))
    np.testing.assert_allclose(theirs[masks != 0], ours[masks != 0], atol=1e-3)


def test_a_policy_that_takes_the_rules_as_an_input_plays_and_exports_any_of_them(run, caplog):
    info = PolicyInfo(
        rules=make_rules(), architecture="lookahead", hidden=(8,), edition=2, table_sizes=(2, 3)
    )
    normal = np.random.default_rng(0).normal
    weights = {name: normal(0, 0.3, shape).astype("f4") for name, shape in info.shapes().items()}
    PolicyFile(info, weights).write("any.safetensors")
    assert "unless other rules" in run("export any.safetensors --out copy.safetensors")
    assert "unless" not in run("export any.safetensors --rules family --set players=3 --out one.safetensors")
    rules = make_rules("family", players=3)
    assert trash_agents.load("one.safetensors").rules == rules
    policies = (trash_agents.load(f"{name}.safetensors", rules) for name in ("any", "copy", "one"))
    assert len({policy.act(*decisions(rules)).tobytes() for policy in policies}) == 1 and not caplog.records
    with pytest.raises(InputError, match="for 2 or 3 players, and the table has 4"):
        trash_agents.load("copy.safetensors", players=4)
    assert "cannot change its rules" in run("export one.safetensors --rules locked --out b.safetensors", 2)


def test_the_vectors_describe_the_exported_game_with_its_flips_and_reshuffles(tmp_path):
    rules = make_rules("family", players=3, decks=1, opening="flip", wilds="none", layout=8)
    stored = json.loads(trash_agents.export("hard", tmp_path / "hard.onnx", rules)[1].read_text())
    positions = [vector["position"] for vector in stored["vectors"]]
    assert all(make_rules(each["rules"]) == rules for each in (stored, *positions))
    assert any(each["reshuffled_stock"] for each in positions)
    assert any(vector["observation"][0] == 1 for vector in stored["vectors"])


@pytest.mark.parametrize("table", ["classic", {"preset": "family", "players": 4, "opening": "flip"}])
def test_the_vectors_vary_every_entry_of_the_observation_that_can_vary(tmp_path, table):
    rules = make_rules(table)
    stored = json.loads(trash_agents.export("hard", tmp_path / "hard.onnx", rules)[1].read_text())["vectors"]
    seen = np.array([vector["observation"] for vector in stored])
    assert [
        observe_position(vector["position"])["observation"].tolist() for vector in stored
    ] == seen.tolist()
    varied, in_play = np.ptp(seen, axis=0) > 0, np.ptp(decisions(rules, 200, 300)[0], axis=0) > 0
    assert varied[in_play].all() and varied[AT_RESTOCK : AT_RESTOCK + 13].all()


@pytest.mark.parametrize(
    "names", [["a.safetensors"], ["a.onnx", "a.vectors.json"], ["a.mjs", "a.d.mts"], ["a.js", "a.d.ts"]]
)
def test_an_export_replaces_only_an_earlier_export(tmp_path, names):
    source, paths = SAMPLES / "run-ppo", [tmp_path / name for name in names]
    for path in paths:
        path.write_text("my own")
        with pytest.raises(InputError, match="not replaced"):
            trash_agents.export(source, paths[0])
        assert list(tmp_path.iterdir()) == [path] and path.read_text() == "my own"
        path.unlink()
    assert trash_agents.export(source, paths[0]) == trash_agents.export(source, paths[0]) == paths


def test_a_users_script_with_an_export_pasted_into_it_is_not_replaced(tmp_path):
    path = trash_agents.export(SAMPLES / "run-ppo", tmp_path / "game.js")[0]
    path.write_text("function myGame() {}\n" + path.read_text())
    with pytest.raises(InputError, match="not replaced"):
        trash_agents.export(SAMPLES / "run-ppo", path)


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "policy.safetensors"])
def test_an_export_replaces_no_file_of_a_run(tmp_path, name):
    folder = shutil.copytree(SAMPLES / "run-ppo", tmp_path / "run")
    with pytest.raises(InputError, match="not replaced"):
        trash_agents.export("hard", folder / name)
    assert (folder / name).read_bytes() == (SAMPLES / "run-ppo" / name).read_bytes()


@pytest.mark.parametrize(
    ("failing", "said"), [("a.onnx", "a.onnx: cannot"), ("a.vectors.json", "onnx is new")]
)
def test_a_failed_write_keeps_the_old_file_and_says_so(tmp_path, monkeypatch, failing, said):
    for name, sample in (("a.onnx", "policy.onnx"), ("a.vectors.json", "run-lookahead.vectors.json")):
        shutil.copy(SAMPLES / sample, tmp_path / name)
    before, replace = (tmp_path / failing).read_bytes(), Path.replace

    def on_a_full_disk(draft, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", on_a_full_disk)
    with pytest.raises(InputError, match=said):
        trash_agents.export(SAMPLES / "run-ppo", tmp_path / "a.onnx")
    assert (tmp_path / failing).read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["a.safetensors", "a.onnx", "a.mjs"])
def test_no_export_holds_a_folders_name(tmp_path, name):
    (folder := tmp_path / "secret").mkdir()
    (folder / "house.toml").write_text("layout = 3")
    file = random_policy(make_rules(layout=3))
    info = file.info.model_copy(update={"training": {"opponents": [str(folder / "rival")]}})
    metadata = {"trash_env": info.model_dump_json()}
    safetensors.numpy.save_file(file.weights, folder / "own.safetensors", metadata)
    written = trash_agents.export(folder / "own.safetensors", folder / name, folder / "house.toml")
    assert not any(b"secret" in path.read_bytes() for path in written)


@pytest.mark.parametrize(
    ("name", "module", "constant", "verb"),
    [
        ("hard.onnx", graph_features, "RANK_SCALE", "play"),
        ("hard.mjs", graph_features, "RANK_SCALE", "play"),
        ("hard.onnx", graph_values, "AT_SEATS", "judge"),
    ],
)
def test_an_export_that_differs_is_not_written(tmp_path, monkeypatch, name, module, constant, verb):
    monkeypatch.setattr(module, constant, 1)
    with pytest.raises(InputError, match=f"does not {verb} .*as its source"):
        trash_agents.export("hard", tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_bad_onnx_files(tmp_path):
    path = tmp_path / "hard.onnx"
    model = onnx_bytes(policy_graph(random_policy(make_rules(), "mlp")))
    path.write_bytes(model[:2000])
    with pytest.raises(InputError, match="cut short"):
        trash_agents.load(path)
    foreign = onnx.load_from_string(model)
    del foreign.metadata_props[:]
    onnx.save(foreign, path)
    with pytest.raises(InputError, match="not a trash-env policy"):
        trash_agents.load(path)


def test_what_cannot_be_exported(run):
    assert ".safetensors or .onnx" in run("export hard --out hard.pt", 2)
    assert "no network" in run("export greedy --out greedy.onnx", 2)
    run("export hard --rules classic --out hard.safetensors")
    assert "cannot change its rules" in run("export hard.safetensors --rules family --out again.onnx", 2)

"""Names, policy files, run folders and factories."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import decisions, random_policy
from tables import SAMPLES

import trash_agents
from trash_agents.network.policy_file import PolicyFile
from trash_agents.players.loading import resolve
from trash_env import InputError, make_rules


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "my pólicy.safetensors"
    random_policy(make_rules("locked")).write(path)
    return path


def rewrite(path, **changes):
    file = PolicyFile.read(path)
    description = json.loads(file.info.to_metadata()["trash_env"]) | changes
    safetensors.numpy.save_file(file.weights, path, {"trash_env": json.dumps(description)})


@pytest.mark.parametrize("name", ["Draw_Only", " DRAW-ONLY "])
def test_names_in_any_case(name):
    observations, masks = decisions(make_rules())
    assert 1 not in trash_agents.load(name).act(observations, masks)


def test_a_file_brings_its_rules_and_plays_legally(saved, monkeypatch):
    monkeypatch.setenv("HOME", str(saved.parent))
    monkeypatch.setenv("USERPROFILE", str(saved.parent))
    policy = trash_agents.load(f"~/{saved.name}")
    assert policy.rules == make_rules("locked")
    observations, masks = decisions(policy.rules)
    actions = policy.act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()
    assert policy.act(observations[100], masks[100].astype(bool)) == actions[100]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:40]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_text("version https://git-lfs"), "not a safetensors file"),
        (lambda path: path.write_bytes(b"PK\3\4 and so on"), "a zip"),
        (lambda path: safetensors.numpy.save_file({"x": np.ones(2)}, path), "not a trash-env policy"),
        (lambda path: rewrite(path, observation_version=7), "observation version 7"),
        (lambda path: rewrite(path, version=2), "Upgrade"),
        (lambda path: rewrite(path, hidden=[32]), "does not fit"),
        (lambda path: rewrite(path, hidden=[10**9]), "hidden.0.*4,096"),
        (lambda path: rewrite(path, rules="/etc/rules.toml"), "Unknown preset"),
        (lambda path: path.unlink(), "no such file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, damage, cause):
    damage(saved)
    with pytest.raises(InputError, match=cause) as refusal:
        trash_agents.load(saved)
    assert saved.name in str(refusal.value)


def test_another_table_size_is_refused(saved):
    with pytest.raises(InputError, match="is for 2 players, and the table has 3"):
        trash_agents.load(saved, rules="classic", players=3)
    with pytest.raises(InputError, match="is for 2 players"):
        trash_agents.load(saved).act(*decisions(make_rules(players=3)))


def test_weights_that_are_not_finite_are_refused():
    file = random_policy(make_rules())
    file.weights["round.out.bias"][0] = np.nan
    with pytest.raises(InputError, match="not finite"):
        PolicyFile(file.info, file.weights)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.integers(0, 3500), st.binary(max_size=3), st.integers(0, 3))
def test_any_damage_is_refused_or_harmless(tmp_path_factory, at, inserted, removed):
    data = (SAMPLES / "run-lookahead" / "policy.safetensors").read_bytes()
    path = tmp_path_factory.getbasetemp() / "damaged.safetensors"
    path.write_bytes(data[:at] + inserted + data[at + removed :])
    try:
        policy = trash_agents.load(path)
    except InputError as refusal:
        assert "damaged.safetensors" in str(refusal)
    else:
        observations, masks = decisions(policy.rules, 4, 4)
        assert masks[np.arange(len(masks)), policy.act(observations, masks)].all()


@pytest.mark.parametrize("name", ["run-lookahead", "run-ppo", "policy.onnx"])
def test_stored_policies_still_play_the_same(name):
    stored = json.loads((SAMPLES / "stored-actions.json").read_text())[name]
    policy = trash_agents.load(SAMPLES / name)
    assert policy.act(*decisions(policy.rules, 8, 20)).tolist() == stored


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("rank-policy.zip", None),
        ("rank-policy-gymnasium.zip", {"players": 3}),
        ("ranks.safetensors", None),
        ("module.onnx", None),
    ],
)
def test_stored_models_from_outside_still_play_the_same(name, rules):
    folder = SAMPLES / "8a7b932" / "players"
    stored, players = json.loads((folder / "actions.json").read_text())[name], [folder / name]
    if name.endswith(".zip"):
        from sb3_contrib import MaskablePPO

        players.append(MaskablePPO.load(folder / name))
    for policy in (trash_agents.load(player, rules) for player in players):
        assert policy.rules == make_rules(rules or "locked")
        assert policy.act(*decisions(policy.rules, 8, 20)).tolist() == stored


def test_a_file_is_read_once(saved):
    found = resolve(saved)
    saved.unlink()
    assert trash_agents.load(found).rules == found.rules == make_rules("locked")


def test_a_module_in_the_current_folder_shadows_no_installed_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    (tmp_path / "colorsys.py").write_text("raise SystemExit")
    (tmp_path / "ready_made.py").write_text(
        "import colorsys, trash_agents\nPLAYER = trash_agents.load('counter', 'locked')\nDEPTH = 3\n"
    )
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    assert trash_agents.load("ready_made:PLAYER").rules == resolve("ready_made:PLAYER").rules
    assert resolve("ready_made:PLAYER").rules == make_rules("locked")
    assert "neither a player" in run("evaluate ready_made:DEPTH greedy", 2)


def test_a_factory_gets_what_it_asks_for(run, tmp_path):
    (tmp_path / "my_bots.py").write_text(
        "import trash_agents\n"
        "def wants_rules(rules): return trash_agents.load('greedy', rules)\n"
        "class Plain:\n"
        "    def act(self, observations, masks): return masks.argmax(axis=1)\n"
        "def needs_more(depth): ...\n"
        "def nothing(): ...\n"
    )
    found = json.loads(run("evaluate my_bots:wants_rules my_bots:Plain --matches 400 --raw --seed 0 --json"))
    assert found["players"][0]["ci95"][0] > 0.6
    assert "at most `rules` and `seed`" in run("evaluate my_bots:needs_more greedy", 2)
    assert "must return an object with act" in run("evaluate my_bots:nothing greedy", 2)
    assert "cannot be imported" in run("evaluate my_bots:absent greedy", 2)


def test_unknown_players(run, tmp_path):
    assert "Did you mean 'greedy'" in run("evaluate gredy random", 2)
    assert "no such file" in run("evaluate runs/absent random", 2)
    (tmp_path / "empty").mkdir()
    assert "has no policy.safetensors" in run("evaluate empty random", 2)


BOTH_GAMES = """
import pathlib, sys, httpx, trash_agents
from serving import serving
from trash_app.cli import app

trash_agents.evaluate(["hard", "greedy"], "school", 20)
app("play --terminal --opponent hard --rules school --set layout=3 --seed 1".split(), standalone_mode=False)
with serving(pathlib.Path(sys.argv[1]), seed=1) as address:
    http = httpx.Client(base_url=address, trust_env=False, timeout=300)
    seats = [{"name": "A", "player": "person"}, {"name": "B", "player": "hard"}]
    match = http.post("/api/matches", json={"rules": {"layout": 2}, "seats": seats}).json()
    while match["legal"]:
        step = ("advance", {}) if match["view"]["seat"] else ("move", {"move": match["legal"][-1]})
        body = {"revision": match["revision"], **step[1]}
        match = http.post(f"/api/matches/{match['id']}/{step[0]}", json=body).raise_for_status().json()
print("winners", len(match["view"]["winners"]), "torch", "torch" in sys.modules)
"""


def test_playing_and_evaluating_import_no_torch(tmp_path):
    command = [sys.executable, "-c", BOTH_GAMES, tmp_path]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], input="1\nd\n" * 200, text=True, capture_output=True
    )
    assert "The game is over" in done.stdout and "You left" not in done.stdout, done.stderr
    assert done.stdout.endswith("winners 1 torch False\n"), done.stderr


def test_evaluate_takes_the_rules_of_a_file(saved):
    assert trash_agents.evaluate(["greedy", saved], matches=2, luck_free=False).rules == make_rules("locked")


def test_a_header_that_begins_like_a_zip(saved):
    for padding in range(19_280 - 4000, 19_280, 8):
        if saved.read_bytes()[:2] != b"PK":
            rewrite(saved, training={"note": "x" * padding})
    assert saved.read_bytes()[:2] == b"PK" and trash_agents.load(saved).rules.locked_wilds

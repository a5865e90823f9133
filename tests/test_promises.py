"""What users have stored still opens. The samples never change."""

import json
import shutil

import gymnasium
import httpx
import numpy as np
from gymnasium.envs.registration import EnvSpec
from serving import serving
from tables import SAMPLES

import trash_agents
import trash_env
from trash_env.support.versions import Format


def test_a_stored_env_spec_makes_the_same_env():
    stored = json.loads((SAMPLES / "env-spec.json").read_text())
    env = gymnasium.make(EnvSpec.from_json(json.dumps(stored["spec"])))
    assert env.reset(seed=0)[0].tolist() == stored["first_observation"]


def test_stored_test_vectors_hold_for_the_policy_that_made_them():
    vectors = json.loads((SAMPLES / "run-lookahead.vectors.json").read_text())["vectors"]
    seen = [trash_env.observe_position(vector["position"]) for vector in vectors]
    observations, masks = (np.array([each[key] for each in seen]) for key in ("observation", "action_mask"))
    assert observations.tolist() == [vector["observation"] for vector in vectors]
    assert masks.tolist() == [vector["action_mask"] for vector in vectors]
    actions = trash_agents.load(SAMPLES / "run-lookahead").act(observations, masks)
    assert actions.tolist() == [vector["action"] for vector in vectors]


def test_stored_matches_of_the_browser_game_open_and_go_on(tmp_path):
    shutil.copytree(SAMPLES / "web-data", tmp_path / "data")
    with serving(tmp_path / "data") as address, httpx.Client(base_url=address, trust_env=False) as http:
        listed = {each["id"]: each for each in http.get("/api/matches").json()["matches"]}
        assert {key: (each["status"], each["winners"]) for key, each in listed.items()} == {
            "44c1c1d3bd36b8c6": ("playing", []),
            "bf5392ecf51f5c33": ("over", [1]),
        }
        assert http.get("/api/matches/bf5392ecf51f5c33").json()["view"]["winners"] == [1]
        match = http.get("/api/matches/44c1c1d3bd36b8c6").json()
        assert (match["revision"], match["view"]["turns"], match["legal"]) == (9, 4, [0])


def test_a_format_fills_in_added_keys_and_takes_them_out_again():
    kind = Format("sample", 1, added={"ppo.reward": "outcome", "games/extra": 1})
    old = {"steps": 5, "ppo": {"epochs": 2}}
    new = {"steps": 5, "ppo": {"epochs": 2, "reward": "outcome"}, "games/extra": 1}
    assert (kind.migrate(old), kind.without_added(new)) == (new, old)
    changed = new | {"games/extra": 3}
    assert kind.migrate(changed) == changed
    assert kind.without_added(changed) == old | {"games/extra": 3}

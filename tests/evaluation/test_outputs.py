"""What the commands print as JSON keeps every stored key, and names the rules."""

import json
import shutil
from pathlib import Path

import pytest
from tables import SAMPLES

from trash_agents.evaluation import benchmark

COMMANDS = {
    "benchmark": "benchmark medium --task school",
    "evaluate": "evaluate medium greedy --set layout=2 --matches 40 --seed 1",
    "evaluate-record": "evaluate game.json",
    "advise": "advise p.json",
    "calibrate": "calibrate 52 --set layout=3",
    "solve": "solve --set layout=2",
    "solve-position": "solve --position p.json",
}


def keys_of(data):
    """The path to every key, whatever its place in a list."""
    if isinstance(data, dict):
        return {(key, *below) for key, value in data.items() for below in {(), *keys_of(value)}}
    return set().union(*map(keys_of, data)) if isinstance(data, list) else set()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_stored_key_is_kept_and_the_rules_are_named(run, monkeypatch, name):
    monkeypatch.setattr(benchmark, "BATCHES", 3)
    shutil.copy(SAMPLES / "game.json", ".")
    Path("p.json").write_text('{"rules": "locked", "layouts": ["A ? ?", "? 2 ?"], "hand": "J"}')
    stored = json.loads((SAMPLES / "8a7b932" / "json" / f"{name}.json").read_text())
    keys = keys_of(json.loads(run(f"{COMMANDS[name]} --json")))
    assert keys >= keys_of(stored)
    assert any(path[-2:] == ("rules", "locked_wilds") for path in keys)

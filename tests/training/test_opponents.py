"""A file is known by its content and not its path, and a factory by its name."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest
from networks import TINY, random_policy

import trash_agents
from trash_agents.training.opponents import digests
from trash_env import InputError, make_rules

RULES = make_rules(layout=TINY["layout"])
CURVE = TINY | {"points": 1, "matches": 12}
BOT = "class Bot:\n    def act(self, observations, masks):\n        return masks.argmax(axis=1)\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("my_player", None)


def digest(player):
    return digests([player]).get(player)


def test_a_policy_is_known_by_its_weights_wherever_it_lies():
    random_policy(RULES).write("run/policy.safetensors")
    random_policy(RULES).write("copy.safetensors")
    random_policy(RULES, seed=1).write("other.safetensors")
    assert digest("run") == digest("copy.safetensors") != digest("other.safetensors")
    assert digests(["greedy", "hard", "missing.safetensors", "missing:factory"]) == {}


def test_a_factory_is_known_by_its_name(caplog):
    Path("my_player.py").write_text(BOT)
    trash_agents.train("classic", "run", opponents="my_player:Bot", against="my_player:Bot", **CURVE)
    Path("my_player.py").write_text(f"{BOT}bot = Bot  # a new line")
    trash_agents.train(out="run", resume=True, steps=896)
    assert not caplog.messages
    with pytest.raises(InputError, match="other settings for opponents"):
        trash_agents.train(out="run", resume=True, opponents="my_player:bot")


def test_a_resume_follows_a_moved_opponent_and_refuses_a_replaced_one():
    random_policy(RULES).write("best.safetensors")
    trash_agents.train("classic", "run", opponents="self,best.safetensors", **TINY)
    shutil.move("best.safetensors", "first.safetensors")
    random_policy(RULES, seed=1).write("best.safetensors")
    with pytest.raises(InputError, match=r"best\.safetensors differs from what that was"):
        trash_agents.train(out="run", resume=True, steps=1024)
    trash_agents.train(out="run", resume=True, steps=1024, opponents="self,first.safetensors")
    with pytest.raises(InputError, match="other settings for opponents"):
        trash_agents.train(out="run", resume=True, opponents="easy,first.safetensors")


@pytest.mark.parametrize("changes", [{}, {"against": "easy"}])
def test_a_learning_curve_has_one_opponent(caplog, changes):
    def steps(name):
        return [int(point["steps"]) for point in csv.DictReader(Path("run", name).read_text().splitlines())]

    random_policy(RULES).write("best.safetensors")
    trash_agents.train("classic", "run", against="best.safetensors", **CURVE)
    trash_agents.train(out="run", resume=True, steps=896)
    assert steps("metrics.csv") == [0, 768, 896] and not caplog.messages
    random_policy(RULES, seed=1).write("best.safetensors")
    trash_agents.train(out="run", resume=True, steps=1024, **changes)
    assert (steps("metrics-1.csv"), steps("metrics.csv")) == ([0, 768, 896], [896, 1024])
    assert "metrics-1.csv" in caplog.text


def test_a_run_that_recorded_no_content_says_so_once(caplog):
    random_policy(RULES).write("best.safetensors")
    trash_agents.train("classic", "run", opponents="best.safetensors", **TINY)
    about = json.loads(Path("run/run.json").read_text())
    del about["digests"]
    Path("run/run.json").write_text(json.dumps(about))
    for _ in range(2):
        trash_agents.train(out="run", resume=True)
    assert caplog.text.count("did not record the content of best.safetensors") == 1
    random_policy(RULES, seed=1).write("best.safetensors")
    with pytest.raises(InputError, match="differs"):
        trash_agents.train(out="run", resume=True)

"""An opponent is its content and not its path, and a factory's module leaves `sys.path` alone."""

import copy
import csv
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from networks import TINY, decisions, random_policy

import trash_agents
from trash_agents.training.opponents import digests
from trash_env import InputError, make_rules

RULES = make_rules(layout=TINY["layout"])
CURVE = TINY | {"points": 1, "matches": 12}
BOT = """
class Bot:
    def __init__(self):
        self.notes = [1]

    def act(self, observations, masks):
        import lazily_found
        return lazily_found.choose(masks)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("my_player", "lazily_found"):
        sys.modules.pop(name, None)


def write_bot():
    Path("my_player.py").write_text(BOT)
    Path("lazily_found.py").write_text("def choose(masks): return masks.argmax(axis=1)")


def digest(player):
    return digests([player]).get(player)


def test_a_policy_is_known_by_its_weights_wherever_it_lies():
    random_policy(RULES).write("run/policy.safetensors")
    random_policy(RULES).write("copy.safetensors")
    random_policy(RULES, seed=1).write("other.safetensors")
    assert digest("run") == digest("copy.safetensors") != digest("other.safetensors")
    assert digests(["greedy", "hard", "missing.safetensors", "missing:factory"]) == {}


def test_a_factory_is_known_by_what_it_imports_and_the_models_that_it_names():
    files = {
        "my_pack/__init__.py": "from .inner import make",
        "my_pack/inner.py": "def make():\n    import beside, numpy\n    return open('best.pt')",
        "beside.py": "raise SystemExit",
        "best.pt": "weights",
        "unrelated.py": "",
    }
    Path("my_pack").mkdir()
    for name, text in files.items():
        Path(name).write_text(text)
    seen = [digest("my_pack:make")]
    for name, text in files.items():
        Path(name).write_text(text + "\n#")
        seen.append(digest("my_pack:make"))
    assert len(set(seen)) == 5 and seen[-1] == seen[-2]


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
    write_bot()
    trash_agents.train("classic", "run", opponents="my_player:Bot", **TINY)
    about = json.loads(Path("run/run.json").read_text())
    del about["digests"]
    Path("run/run.json").write_text(json.dumps(about))
    for _ in range(2):
        trash_agents.train(out="run", resume=True)
    assert caplog.text.count("did not record the content of my_player:Bot") == 1
    Path("lazily_found.py").write_text("def choose(masks): return 11 - masks[:, ::-1].argmax(axis=1)")
    with pytest.raises(InputError, match="differs"):
        trash_agents.train(out="run", resume=True)


def test_only_the_factory_imports_from_the_current_folder(tmp_path, monkeypatch):
    write_bot()
    Path("bystander.py").touch()
    path = [entry for entry in sys.path if entry]
    monkeypatch.setattr(sys, "path", path.copy())
    player = trash_agents.load("my_player:Bot")
    assert sys.path == path
    with pytest.raises(ImportError):
        import bystander  # noqa: F401
    monkeypatch.chdir(tmp_path.parent)
    observations, masks = decisions(RULES, 4, 2)
    for twin in (player, copy.copy(player), copy.deepcopy(player), pickle.loads(pickle.dumps(player))):
        assert type(twin) is type(player) and twin.notes == [1]
        assert (twin.act(observations, masks) == masks.argmax(axis=1)).all()
    program = "import pickle, sys; assert pickle.load(sys.stdin.buffer).notes == [1]"
    subprocess.run([sys.executable, "-c", program], input=pickle.dumps(player), check=True)


@pytest.mark.parametrize("file", ["model.zip", "model/policy.safetensors"])
def test_a_factory_is_known_by_a_model_that_it_names_without_an_ending(file):
    Path("loads_it.py").write_text("def make():\n    return load('model')")
    Path("model").mkdir()
    seen = set()
    for content in ("old", "new"):
        Path(file).write_text(content)
        seen.add(digest("loads_it:make"))
    assert len(seen) == 2

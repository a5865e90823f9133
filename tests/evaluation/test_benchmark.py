"""The benchmark, on fewer matches than it really plays."""

import json

import pytest

import trash_agents
from trash_agents.evaluation import benchmark
from trash_env import InputError


@pytest.fixture(autouse=True)
def short(monkeypatch):
    monkeypatch.setattr(benchmark, "MATCHES", 4000)


def test_counter_gives_away_about_what_the_best_reply_gains_and_the_solver_nothing():
    assert trash_agents.benchmark("counter", "locked").scores["locked"].points == pytest.approx(0.4, abs=0.04)
    assert trash_agents.benchmark("solver", "locked").scores["locked"].points == pytest.approx(0, abs=1e-9)


def test_a_users_bot_meets_the_same_deals_as_ours():
    class Wrapped:
        def act(self, observations, masks):
            return trash_agents.load("draw-only", "school").act(observations, masks)

    mine, ours = (trash_agents.benchmark(each, "school").scores for each in (Wrapped(), "draw-only"))
    assert mine == ours and mine["school"].points > 10


def test_the_command_takes_a_files_own_task_and_refuses_what_cannot_play(run):
    trash_agents.export("hard", "two.safetensors", "school")
    found = json.loads(run("benchmark two.safetensors --json"))
    assert (found["version"], [each["task"] for each in found["tasks"]]) == (1, ["school"])
    assert "points given away" in run("benchmark greedy --task School")
    assert list(trash_agents.benchmark(trash_agents.load("greedy", "school")).scores) == ["school"]
    trash_agents.export("hard", "three.safetensors", players=3)
    assert "for two players" in run("benchmark three.safetensors", 2)
    with pytest.raises(InputError, match="Did you mean 'locked'"):
        trash_agents.benchmark("greedy", "lockd")

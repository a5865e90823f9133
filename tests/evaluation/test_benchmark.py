"""The benchmark, on fewer matches than it really plays."""

import json

import pytest

import trash_agents
from trash_agents.evaluation import benchmark
from trash_agents.players.loading import Resolved
from trash_agents.training.recipe import read_recipe
from trash_env import InputError, sample_rules


@pytest.fixture(autouse=True)
def short(monkeypatch):
    monkeypatch.setattr(benchmark, "BATCHES", 4)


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


def test_the_house_task_loads_a_player_for_each_of_its_rules_which_no_sample_has():
    loaded = []

    def factory(rules):
        loaded.append(rules)
        return trash_agents.load("counter", rules)

    found = trash_agents.benchmark(Resolved("mine", factory), "house")
    assert loaded == benchmark.TASKS["house"] and found.removed["house"].share == 0
    assert len(found.to_json()["tasks"][0]["rules"]) == 6
    assert not set(loaded) & set(sample_rules(3000, 0, players=2, decks=1, layout=10, rounds_to_win=None))
    assert not set(loaded) & set(read_recipe("hard").rule_weights())


def test_hard_gives_away_under_a_tenth_of_counters_points_on_the_new_tasks():
    found = trash_agents.benchmark("hard", ["wilds", "house", "school"])
    assert found.removed["wilds"].share > 0.9 and found.removed["house"].share > 0.9
    assert found.removed["school"] is None
    assert trash_agents.benchmark("counter", "wilds").scores["wilds"].points == pytest.approx(0.555, abs=0.03)

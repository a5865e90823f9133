"""The scripts in examples/, run as a user would. CI runs the one that needs Tianshou."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path):
    def example(name, *arguments):
        command = [sys.executable, EXAMPLES / name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return example


def intervals(printed):
    return [(float(low), float(high)) for low, high in re.findall(r"([\d.]+)% to ([\d.]+)%", printed)]


def test_the_aec_loop_has_a_winner_and_a_loser(example):
    assert sorted(re.findall(r"gets (\S+)", example("aec_loop.py"))) == ["+1", "-1"]


def test_a_bot_of_your_own_is_found_weaker_and_is_marked(example):
    printed = example("own_bot.py")
    _, (_, high_without_luck) = intervals(printed)
    assert high_without_luck < 50
    assert float(re.search(r"give away ([\d.]+)%", printed)[1]) > 0


def test_the_search_agent_is_short_and_beats_greedy(example):
    [(low, _)] = intervals(example("expectimax.py"))
    assert low > 50
    assert len((EXAMPLES / "expectimax.py").read_text(encoding="utf-8").splitlines()) < 60


def test_maskable_ppo_learns_where_a_wild_goes_and_is_exported(example, tmp_path):
    printed = example("maskable_ppo.py", "--steps", "150000", "--out", "mine.safetensors")
    [(low, _)] = intervals(printed)
    # A model that only takes every discard is level with greedy, and an untrained one no better.
    assert low > 50.5 and (tmp_path / "mine.safetensors").exists()


def test_the_one_file_ppo_learns_where_a_wild_goes_and_is_exported(example, tmp_path):
    [(low, _)] = intervals(example("cleanrl_ppo.py", "--steps", "120000"))
    assert low > 50.5 and (tmp_path / "mine.mjs").exists()


def test_the_self_play_learner_ends_with_less_regret_than_greedy(example):
    regrets = dict(re.findall(r"(greedy|update \d+) +([\d.]+)", example("self_play.py", "--updates", "200")))
    assert float(regrets["update 200"]) < min(float(regrets["greedy"]), float(regrets["update 0"])) / 2


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_every_example_is_listed(script):
    assert f"({script})" in (EXAMPLES / "README.md").read_text(encoding="utf-8")

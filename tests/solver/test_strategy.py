"""docs/strategy.md shows what its script works out."""

import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "strategy.py")


@pytest.mark.parametrize("name", ["better_left", "jack", "catching_up"])
def test_the_page_has_the_exact_tables(script, name):
    assert script["TABLES"][name]() in script["PAGE"].read_text("utf-8")


def test_peeking_with_snapshots_beats_greedy(script):
    assert script["peeking_score"](20, whole_round=True, layout=3).share_interval()[0] > 0.5

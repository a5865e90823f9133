"""Sweeps, in local processes and on a real Dask cluster."""

import csv

import pytest
from distributed import LocalCluster
from networks import TINY, same_weights
from PIL import Image
from tables import SAMPLES

import trash_agents
from trash_agents.sweeps.summary import over_seeds
from trash_agents.sweeps.trials import read_trials
from trash_agents.training.scoring import Score
from trash_env import InputError

FIXED = "".join(f"{key} = {value}\n" for key, value in TINY.items())


def write_sweep(folder, seeds, grid):
    (folder / "my.toml").write_text(f"seeds = {seeds}\nmatches = 100\n[set]\n{FIXED}[grid]\n{grid}\n")


def results(folder):
    return list(csv.DictReader((folder / "runs/sweep-my/results.csv").read_text().splitlines()))


def test_a_crash_loses_no_other_trial_and_a_rerun_skips_the_finished(run, tmp_path, monkeypatch):
    (tmp_path / "crashing.py").write_text("import os\ndef now(): os._exit(1)\n")
    write_sweep(tmp_path, [0], 'opponents = ["crashing:now", "self"]')
    assert "1 failed" in run("sweep my.toml --workers 2", 1)
    assert [row["settings"] for row in results(tmp_path)] == ["opponents=self"]
    write_sweep(tmp_path, [0], 'opponents = ["self"]')
    assert "1 are already finished" in run("sweep my.toml")
    assert Image.open(tmp_path / "runs/sweep-my/results.png").width > 500


def test_on_a_cluster_of_two_workers(run, tmp_path):
    write_sweep(tmp_path, [0, 1], 'lookahead.width = [8, 12]\nopponents = ["self", "nobody"]')
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=2, scheduler_kwargs=no_dashboard, **loopback
    ) as cluster:
        printed = run(f"sweep my.toml --scheduler {cluster.scheduler_address}", 1)
    assert printed.count("Unknown player 'nobody'") == 4
    assert [row["seeds"] for row in results(tmp_path)] == ["2", "2"]
    trial = read_trials(tmp_path / "my.toml")[1]
    here = trash_agents.train("classic", tmp_path / "here", seed=1, width=8, **TINY)
    assert same_weights(here, tmp_path / "runs/sweep-my" / trial.name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[grid]\nwidht = [8]", "Did you mean 'width'"),
        ('against = "gredy"', "Did you mean 'greedy'"),
        ("[grid]\nwidth = 8", "grid.width"),
        ("[grid]\nseed = [1]", "give the seeds as"),
        (
            "[grid]\n" + "".join(f"{key} = {list(range(1, 30))}\n" for key in ("steps", "width", "games")),
            "limit",
        ),
    ],
)
def test_a_bad_sweep_is_refused_before_any_trial(tmp_path, text, cause):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(InputError, match=rf"my\.toml: .*{cause}"):
        read_trials(tmp_path / "my.toml")


def test_the_interval_covers_seeds_and_evaluation():
    assert over_seeds([Score(0.5, 0.4, 0.6)] * 3) == pytest.approx((0.5, 0.4, 0.6))
    assert over_seeds([Score(x, x, x) for x in (0, 2)]) == pytest.approx(
        (1, 1 - 12.706, 1 + 12.706), abs=1e-3
    )


def test_the_shipped_and_the_stored_sweep_still_read():
    assert len(read_trials("width")) == 6
    [trial] = read_trials(SAMPLES / "sweep" / "sweep.toml")
    assert trial.saved_score(SAMPLES / "sweep") is not None

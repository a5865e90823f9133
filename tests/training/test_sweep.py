"""Sweeps, in local processes and on a real Dask cluster."""

import csv
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from matplotlib.figure import Figure
from networks import TINY, random_policy, same_weights
from PIL import Image

import trash_agents
from trash_agents.training.run_folder import csv_bytes
from trash_agents.training.scoring import Score
from trash_agents.training.sweeps import workers
from trash_agents.training.sweeps.intervals import difference, over_seeds
from trash_agents.training.sweeps.trials import Result, read_trials, run_trial
from trash_env import InputError, make_rules

FIXED = "".join(f"{key} = {value}\n" for key, value in TINY.items())


def write_sweep(folder, seeds, grid):
    (folder / "my.toml").write_text(f"seeds = {seeds}\nmatches = 100\n[set]\n{FIXED}[grid]\n{grid}\n")


def results(folder, name="results.csv"):
    return list(csv.DictReader((folder / "runs/sweep-my" / name).read_text().splitlines()))


def loopback_cluster(**workers):
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(scheduler_kwargs=no_dashboard, **loopback, **workers)


def in_this_process(trials, _):
    """Stands in for `run_locally` where the processes are not the point: each costs seconds of imports."""
    for trial in trials:
        with tempfile.TemporaryDirectory() as name:
            run_trial(trial, Path(name))
            yield trial, {path.name: path.read_bytes() for path in Path(name).glob("[!.]*.*")}


def test_a_sweep_reports_seeds_curves_the_ceiling_and_differences(run, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "run_locally", in_this_process)
    write_sweep(tmp_path, [0, 1], "width = [8, 12]")
    (tmp_path / "my.toml").write_text((tmp_path / "my.toml").read_text().replace("points = 0\n", ""))
    printed = run("sweep my.toml")
    assert list(results(tmp_path)[0]) == ["settings", "seeds", "mean", "low", "high"]
    seeds = results(tmp_path, "seeds.csv")
    assert [(row["settings"], row["seed"]) for row in seeds] == [
        (f"width={width}", seed) for width in (8, 12) for seed in "01"
    ]
    best = trash_agents.solve("classic", "reply", against="counter", layout=3).match_alternating
    assert float(seeds[0]["ceiling"]) == pytest.approx(best) and f"wins {best:.3%}" in printed
    [gap], (narrow, wide) = results(tmp_path, "differences.csv"), results(tmp_path)
    assert (gap["settings"], gap["minus"], gap["paired_by"]) == ("width=12", "width=8", "seed and deals")
    assert float(gap["mean"]) == pytest.approx(float(wide["mean"]) - float(narrow["mean"]))
    assert len(results(tmp_path, "curves.csv")) == 4 * 6
    for name in ("results.png", "curves.png"):
        assert Image.open(tmp_path / "runs/sweep-my" / name).width > 500
    assert seeds[0]["rules"] == "classic (layout=3)" and "under classic (layout=3)" in printed
    (tmp_path / "runs/sweep-my/results.csv").unlink()
    assert "4 are already finished" in run("sweep my.toml")


def test_a_trial_runs_again_when_a_setting_is_taken_out(run, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "run_locally", in_this_process)
    sweep = f'seeds = [0]\nmatches = 12\nagainst = "greedy"\n[set]\n{FIXED}optimiser = "adam"\n'
    for line in ("", 'against = "greedy"', 'optimiser = "adam"'):
        sweep = sweep.replace(line, "")
        (tmp_path / "my.toml").write_text(sweep)
        assert "0 are already finished" in run("sweep my.toml")


@pytest.mark.parametrize(
    "name",
    ["results.csv", "seeds.csv", "differences.csv", "curves.csv", "results.png", "curves.png", ".lock"],
)
def test_a_sweep_replaces_no_file_of_the_users(run, tmp_path, name):
    write_sweep(tmp_path, [0], "")
    if name.endswith("png"):
        Figure().savefig(name, dpi=110)
    else:
        Path(name).write_text("settings,mine")
    before = Path(name).read_bytes()
    assert "not replaced" in run("sweep my.toml --out .", 2) and Path(name).read_bytes() == before


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@x", " =1", "\t=1", "a;=1", "a\r=1"])
def test_no_cell_starts_a_formula(text):
    written = csv_bytes([{"name": text, "gap": -0.5}]).decode()
    *texts, number = re.split("[,;\r\n\t]", written.strip())
    assert number == "-0.5" and not any(cell.strip().startswith(tuple("=+-@")) for cell in texts)


def test_a_sweep_that_loses_its_scheduler_ends_in_words(run, tmp_path):
    def stop_once_asked(cluster):
        while not cluster.scheduler.tasks:
            time.sleep(0.02)
        cluster.close()

    write_sweep(tmp_path, [0], "")
    with loopback_cluster(n_workers=0) as cluster, ThreadPoolExecutor() as threads:
        threads.submit(stop_once_asked, cluster)
        assert "was lost" in run(f"sweep my.toml --scheduler {cluster.scheduler_address}", 2)


@pytest.mark.parametrize("line", ['against = "{}"', '[set]\nopponents = ["self", "{}"]'])
def test_a_trial_goes_by_its_opponents_content(tmp_path, monkeypatch, line):
    def trial_against(name, seed):
        random_policy(make_rules(), seed=seed).write(name)
        Path("my.toml").write_text("seeds = [0]\n" + line.format(name))
        return read_trials("my.toml")[0]

    monkeypatch.chdir(tmp_path)
    first = trial_against("best.safetensors", 0)
    assert trial_against("moved.safetensors", 0).name == first.name
    assert trial_against("best.safetensors", 1).name != first.name
    with pytest.raises(InputError, match="has changed since the sweep began"):
        run_trial(first, tmp_path / "run")


def test_a_crash_on_a_dask_worker_with_two_threads_fails_no_other_trial(run, tmp_path):
    (tmp_path / "crashing.py").write_text("import os\ndef now(): os._exit(0)\n")
    write_sweep(tmp_path, [1], 'opponents = ["self", "crashing:now"]')
    with loopback_cluster(n_workers=1, threads_per_worker=2) as cluster:
        printed = run(f"sweep my.toml --scheduler {cluster.scheduler_address}", 1)
    assert "crashing:now, seed 1: failed: its process ended" in printed
    assert [row["settings"] for row in results(tmp_path)] == ["opponents=self"]
    here = trash_agents.train("classic", tmp_path / "here", seed=1, **TINY)
    assert same_weights(here, tmp_path / "runs/sweep-my" / read_trials("my.toml")[0].name)


@pytest.mark.skipif(os.name == "nt", reason="sends signals")
@pytest.mark.parametrize("kill", ["SIGKILL", "SIGINT"])
def test_a_killed_sweep_keeps_what_is_finished_and_leaves_no_worker(tmp_path, kill):
    (tmp_path / "waiting.py").write_text(
        "import time\ndef bot():\n    print('waiting', flush=True)\n    time.sleep(600)\n"
    )
    finishes = kill == "SIGINT"
    write_sweep(tmp_path, [0], f"opponents = {['self'] * finishes + ['waiting:bot', 'easy']}")
    (scratch := tmp_path / "scratch").mkdir()
    # Tests that run in the background inherit an ignored SIGINT.
    program = "from signal import *; signal(SIGINT, default_int_handler); import trash_app.cli as c; c.main()"
    command = [sys.executable, "-c", program, "sweep", "my.toml", "--workers", "1"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}, stdout=subprocess.PIPE, text=True
    ) as sweep:
        assert "waiting\n" in sweep.stdout
        sweep.send_signal(getattr(signal, kill))
        # The output ends only when the worker, which shares it, has ended too.
        sweep.communicate(timeout=30)
    assert not list(scratch.glob("trash-env-*"))
    assert len(list(tmp_path.glob("runs/sweep-my/*/result.json"))) == finishes


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("[set]\nwidth = 8\n[grid]\nWidth = [4]", "width under [set] is ignored"),
        ('[set]\nagainst = "counter"', "for the learning curves only"),
        ("seeds = [1, 1]", "1 of the 2 trials repeat"),
        ('recipe = "ppo"\n[grid]\nopponents = ["easy"]\nfreeze_every = [1, 2]', "freeze_every is ignored"),
    ],
)
def test_a_setting_without_effect_gets_one_notice(tmp_path, caplog, text, notice):
    (tmp_path / "my.toml").write_text(text)
    read_trials(tmp_path / "my.toml")
    [said] = caplog.messages
    assert notice in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[grid]\nwidht = [8]", "Did you mean 'width'"),
        ('against = "gredy"', "Did you mean 'greedy'"),
        ('[set]\nopponents = ["self", "gredy"]', "Did you mean 'greedy'"),
        ("[set]\nsteps = 600.000", "600.000"),
        ("[grid]\nsteps = [600.000]", "600.000"),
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


@pytest.mark.parametrize(("own_deals", "least", "most"), [(True, 0.93, 0.97), (False, 0.95, 1)])
def test_the_intervals_cover_the_truth(own_deals, least, most):
    """A score is the truth plus the luck of its seed and deals. Two settings share a part of each."""
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        deals = [0, 1, 2] if own_deals else [0, 0, 0]
        of_seed, shared, apart = random.normal(size=3), random.normal(0, 3, 3), random.normal(size=(2, 3))
        sides = []
        for truth in (0, 1):
            scores = truth + of_seed + random.normal(size=3) + (shared + apart[truth])[deals]
            margin = 1.96 * 10**0.5
            sides.append(
                {n: Result(Score(x, x - margin, x + margin), deals[n], 0) for n, x in enumerate(scores)}
            )
        gap = difference(*sides, unseen=0).score
        mean = over_seeds([each.score for each in sides[0].values()], own_deals=own_deals)
        covered.append((gap.low <= 1 <= gap.high, mean.low <= 0 <= mean.high))
    of_gap, of_mean = np.mean(covered, axis=0)
    assert least <= of_gap <= most and of_mean >= 0.95


def test_the_shipped_sweep_reads():
    assert [trial.against for trial in read_trials("width")] == ["counter"] * 6


def test_a_part_of_a_section_in_a_grid_changes_only_that_part(tmp_path):
    (tmp_path / "my.toml").write_text('recipe = "locked"\nseeds = [0]\n[grid]\nrules = [{layout = 2}]')
    assert read_trials(tmp_path / "my.toml")[0].recipe.rules == make_rules("locked", layout=2)

"""Stored runs and sweeps go on as they began, whatever the defaults are now."""

import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from tables import SAMPLES

import trash_agents
from trash_agents.network.policy_file import PolicyFile
from trash_agents.training.recipe import read_recipe
from trash_agents.training.sweeps.resuming import as_begun
from trash_agents.training.sweeps.trials import read_trials


@pytest.fixture(autouse=True)
def among_the_samples(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES / "8a7b932/training", tmp_path, dirs_exist_ok=True)
    for name in ("run-lookahead", "run-ppo", "sweep", "sweep-classic"):
        shutil.copytree(SAMPLES / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("own_bot", None)


def finished(name):
    trials = as_begun(read_trials(f"{name}.toml"), Path(name))
    return trials, [trial.saved_result(Path(name)) is not None for trial in trials]


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("name", "config", "steps"),
    [
        ("run-lookahead", "classic", 1024),
        ("run-ppo", "classic", 1024),
        ("run-soap", "classic", 768),
        ("run-rank", "ppo", 768),
        ("run-factory", "own-ppo.toml", 768),
    ],
)
def test_a_stored_run_ends_with_the_weights_that_it_would_have_had(caplog, name, config, steps, named):
    def still_to_go():
        now, end = (PolicyFile.read(f"{path}.safetensors") for path in (f"{name}/policy", f"ended/{name}"))
        return sum(np.abs(now.weights[key] - tensor).sum() for key, tensor in end.weights.items())

    before = still_to_go()
    trash_agents.train(config if named else None, name, resume=True, steps=steps)
    # It is zero on the kind of processor that made the sample. Another rounds differently.
    assert still_to_go() < before / 20 and not caplog.messages


def test_the_config_of_a_stored_run_means_what_it_was_trained_with():
    recipe = read_recipe(shutil.copy("run-ppo/config.toml", "copy.toml"))
    assert (recipe.ppo.policy, recipe.ppo.skip_forced, recipe.lookahead.optimiser) == ("mlp", False, "adam")


@pytest.mark.parametrize(
    ("config", "out", "against", "mean"),
    [
        ("sweep/sweep.toml", "sweep", "greedy", 0.3084),
        ("sweep-classic/sweep.toml", "sweep-classic", "greedy", 0.5),
        ("sweep-bot.toml", "sweep-bot", "greedy", 0.4094),
        ("sweep-file.toml", "sweep-file", "run-rank", 0.3070),
        ("sweep-factory.toml", "sweep-factory", "own_bot:Bot", 0.5),
    ],
)
def test_a_stored_sweep_is_summed_up_without_training(run, config, out, against, mean):
    printed = run(f"sweep {config} --out {out}")
    assert "[1/" not in printed and f"against {against} " in printed
    rows = csv.DictReader(Path(out, "results.csv").read_text().splitlines())
    assert float(next(rows)["mean"]) == pytest.approx(mean, abs=1e-4)


def test_the_rest_of_a_stored_sweep_is_trained_and_scored_like_its_finished_trials():
    edit("sweep-bot.toml", "[4, 6]", "[4, 8]")
    edit("sweep-bot.toml", "[0]", "[0, 1]")
    trials, done = finished("sweep-bot")
    assert done == [True, False, False, False]
    assert [(each.recipe.lookahead.width, each.recipe.seed) for each in trials[1:]] == [
        (4, 1),
        (8, 0),
        (8, 1),
    ]
    assert {(each.recipe.lookahead.optimiser, each.against) for each in trials} == {("adam", "greedy")}
    assert read_trials("sweep-bot.toml")[0].recipe.lookahead.optimiser == "soap"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("matches = 60", "matches = 61"),
        ("matches = 60", 'matches = 60\nagainst = "counter"'),
        ("steps = 128", "steps = 256"),
        ("steps = 128", ""),
        ("horizon = 8", ""),
        ("horizon = 8", 'horizon = 8\noptimiser = "soap"'),
        ('"locked"', '"classic"'),
    ],
)
def test_a_stored_trial_does_not_stand_for_another(old, new):
    edit("sweep-bot.toml", old, new)
    assert finished("sweep-bot")[1] == [False, False]


def test_a_stored_trial_without_a_curve_counts_although_its_recipe_asks_for_one():
    Path("mine.toml").write_text('rules = "school"\n[progress]\npoints = 5')
    edit("sweep-file.toml", '"school"', '"mine.toml"')
    edit("sweep-file.toml", "points = 0", "")
    assert finished("sweep-file")[1] == [True]


def test_a_stored_trial_follows_a_moved_opponent_and_not_a_replaced_one():
    shutil.move("run-rank", "moved")
    edit("sweep-file.toml", "run-rank", "moved")
    assert finished("sweep-file")[1] == [True]
    shutil.copy("ended/run-rank.safetensors", "moved/policy.safetensors")
    assert finished("sweep-file")[1] == [False]

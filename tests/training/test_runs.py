"""Runs that survive: their folders, Ctrl-C, kills and resumes."""

import csv
import multiprocessing
import random
import shlex
import signal
import time

import numpy as np
import pytest
import torch
from networks import TINY, as_flags, same_weights
from PIL import Image

import trash_agents
from trash_agents.network.policy_file import PolicyFile
from trash_agents.training import loop
from trash_agents.training.launch import plan_run, run_plan
from trash_agents.training.recipe import read_recipe
from trash_agents.training.run_folder import RunFolder
from trash_env import InputError, make_rules

FLAGS = as_flags(TINY)


def press_ctrl_c_at(share):
    return lambda done: signal.raise_signal(signal.SIGINT) if done == share else None


def test_a_run_folder_has_everything(run, tmp_path):
    printed = run(f"train {FLAGS} --set points=2 --set matches=100 --seed 1e1")
    folder = tmp_path / "runs" / "classic"
    assert "play --hard runs/classic" in printed and "The ceiling is 50." in printed
    assert "seed = 10" in (folder / "config.toml").read_text()
    assert "torch" in RunFolder(folder).about()["versions"]
    points = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    assert [int(point["steps"]) for point in points] == [0, 384, 768]
    assert Image.open(folder / "curve.png").width > 500 and list((folder / "tensorboard").iterdir())
    run(f"train {folder / 'config.toml'} --out again")
    assert same_weights(folder, tmp_path / "again")
    assert "runs/classic-2" in run(f"train {FLAGS}")
    assert not same_weights(folder, tmp_path / "runs" / "classic-2")


@pytest.mark.parametrize(
    "settings", [{"opponents": "self,easy"}, {"trainer": "ppo", "opponents": "self,easy", "freeze_every": 1}]
)
def test_an_interrupted_run_ends_exactly_as_a_whole_one(tmp_path, settings):
    whole = trash_agents.train("classic", tmp_path / "whole", seed=3, **TINY, **settings)
    with pytest.raises(KeyboardInterrupt):
        run_plan(
            plan_run("classic", tmp_path / "parts", TINY | settings | {"seed": 3}, False),
            press_ctrl_c_at(0.5),
        )
    assert not same_weights(whole, tmp_path / "parts")
    seen = []
    run_plan(plan_run("classic", tmp_path / "parts", {}, True), seen.append)
    assert len(seen) == 3 and same_weights(whole, tmp_path / "parts")


def test_ctrl_c_says_how_to_go_on(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(loop, "schedule", lambda *_: signal.raise_signal(signal.SIGINT) or 1.0)
        assert "train --out './my run' --resume" in run(f"train --out 'my run' {FLAGS}", 130)
    assert "Done" in run("train --out 'my run' --resume")


def train_and_report(folder, settings, began):
    plan = plan_run("classic", folder, settings, True)
    run_plan(plan, lambda _: began.set())


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork to be quick")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("trainer", ["lookahead", "ppo"])
def test_twenty_kills_at_random_moments_lose_nothing(tmp_path, trainer):
    settings = TINY | {"trainer": trainer, "steps": 128 * 100, "checkpoint_seconds": 0}
    started = time.monotonic()
    whole = trash_agents.train("classic", tmp_path / "whole", **settings)
    an_update = min((time.monotonic() - started) / 100, 0.1)
    context, moments = multiprocessing.get_context("fork"), random.Random(0)
    for kill in range(20):
        began = context.Event()
        child = context.Process(target=train_and_report, args=(tmp_path / "killed", settings, began))
        child.start()
        # A quarter of the kills come while the run is starting.
        assert kill % 4 == 0 or began.wait(60)
        time.sleep(moments.uniform(0, 2 * an_update))
        child.kill()
        child.join()
        assert child.exitcode in (-signal.SIGKILL, 0)
    assert RunFolder(tmp_path / "killed").load_checkpoint()[1].updates >= 15
    assert same_weights(whole, trash_agents.train("classic", tmp_path / "killed", resume=True, **settings))
    assert not list((tmp_path / "killed").glob(".*.partial"))


def test_a_folder_is_never_overwritten_or_shared(run, tmp_path):
    run(f"train --out first {FLAGS}")
    before = (tmp_path / "first" / "policy.safetensors").read_bytes()
    assert "already holds a run" in run(f"train --out first {FLAGS}", 2)
    assert "other settings for seed" in run("train --out first --resume --seed 9", 2)
    assert "other settings" in run("train locked --out first --resume", 2)
    with RunFolder("first").locked():
        assert "another run is using" in run("train --out first --resume", 2)
    assert (tmp_path / "first" / "policy.safetensors").read_bytes() == before
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.toml").write_text("mine")
    assert "not empty" in run("train classic --out mine --resume", 2)
    assert "no run to resume" in run("train --out typo --resume", 2)


@pytest.mark.parametrize("trainer", ["lookahead", "ppo"])
def test_weights_that_are_not_finite_never_replace_good_ones(tmp_path, monkeypatch, trainer):
    monkeypatch.setattr(loop, "schedule", lambda number, _: 1.0 if number < 2 else float("inf"))
    with pytest.raises(InputError, match="diverged after 256 steps"):
        trash_agents.train("classic", tmp_path, trainer=trainer, checkpoint_seconds=0, **TINY)
    assert PolicyFile.read(tmp_path / "policy.safetensors").info.training["steps"] == 256


def test_bad_settings_leave_no_folder(run, tmp_path):
    assert "device" in run("train --set device=cuda:99", 2)
    assert "Did you mean 'greedy'" in run("train --set opponents=gredy", 2)
    assert "Did you mean 'classic'" in run("train clasic", 2)
    assert not list(tmp_path.iterdir())


def test_a_resume_takes_edits_of_the_recipe_and_changes_only_what_it_is_given(run, tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text('steps = 128\n[progress]\nagainst = "easy"\ncheckpoint_seconds = 2\n')
    flags = as_flags({key: value for key, value in TINY.items() if key not in ("steps", "points")})
    run(f"train mine.toml {flags} --brief")
    recipe.write_text(recipe.read_text().replace("128", "256"))
    assert "256 steps" in run("train mine.toml --resume --brief")
    progress = read_recipe("runs/mine/config.toml").progress
    assert (progress.points, progress.against, progress.checkpoint_seconds) == (0, "easy", 2)
    (tmp_path / "runs/mine/curve.png").write_text("my own")
    run("train mine.toml --resume --set points=1 --set matches=12")
    assert (tmp_path / "runs/mine/curve.png").read_text() == "my own"
    recipe.write_text(recipe.read_text() + "[lookahead]\nwidth = 8")
    assert "other settings for lookahead" in run("train mine.toml --resume", 2)


def test_the_suggested_commands_name_the_run_and_need_no_other_extra(run):
    [export] = [line for line in run(f"train locked --out hard {FLAGS}").splitlines() if " export " in line]
    source, _, target = shlex.split(export.partition(" export ")[2])
    assert trash_agents.load(source).rules == make_rules("locked", layout=3) and target.endswith(".mjs")


@pytest.mark.parametrize("trainer", ["lookahead", "ppo"])
def test_training_leaves_the_callers_threads_and_generators_alone(tmp_path, trainer):
    def draws(work):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        work()
        return random.random(), np.random.random(), torch.rand(1).item(), torch.get_num_threads()

    settings = TINY | {"trainer": trainer, "steps": 128, "threads": torch.get_num_threads() + 1}
    assert draws(lambda: None) == draws(lambda: trash_agents.train("classic", tmp_path, **settings))


def test_the_callers_dtype_and_no_grad_change_nothing(tmp_path):
    usual = trash_agents.train("classic", tmp_path / "usual", **TINY)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            assert same_weights(usual, trash_agents.train("classic", tmp_path / "other", **TINY))
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_resume_never_goes_backwards(run, tmp_path):
    run(f"train --out mine {FLAGS}")
    before = [(tmp_path / "mine" / name).read_bytes() for name in ("policy.safetensors", "config.toml")]
    assert "already trained for 768" in run("train --out mine --resume --set steps=100", 2)
    (tmp_path / "mine" / "checkpoint.safetensors").unlink()
    assert "is missing" in run("train --out mine --resume", 2)
    assert before == [
        (tmp_path / "mine" / name).read_bytes() for name in ("policy.safetensors", "config.toml")
    ]


@pytest.mark.parametrize(
    "command", [f"train {FLAGS} --out", "recipe classic --out", "train --rules", "train"]
)
def test_a_name_that_is_too_long(run, command):
    assert run(f"{command} {'x' * 300}", 2).count("\n") == 1

"""Faults of the machine during training: held files, full disks and blocks of zeros."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest
import safetensors.numpy
import torch
from networks import TINY, as_flags, random_policy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import trash_agents
from trash_agents.network.policy_file import PolicyFile, read_tensors
from trash_agents.training import loop
from trash_agents.training.launch import plan_run, run_plan
from trash_agents.training.run_folder import RunFolder
from trash_env import InputError, make_rules
from trash_env.support.files import read_bytes, write_atomically

EVERY_UPDATE = TINY | {"points": 1, "matches": 12, "checkpoint_seconds": 0}


@pytest.fixture
def waited(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


def hold(monkeypatch, owner, function, name, times):
    """Make the first calls that touch the file `name` fail as they do on Windows."""
    real, refusals = getattr(owner, function), iter(range(times))

    def held(*arguments, **keywords):
        if any(Path(str(each)).name == name for each in arguments) and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, function, held)


def zero(path, start, count):
    data = bytearray(path.read_bytes())
    data[start : start + count] = bytes(count)
    path.write_bytes(data)


def test_a_file_that_is_briefly_held_is_replaced_and_read(tmp_path, monkeypatch, waited):
    hold(monkeypatch, os, "replace", "mine", 10)
    hold(monkeypatch, Path, "open", "mine", 10)
    assert read_bytes(write_atomically(tmp_path / "mine", b"new"), 10) == b"new"
    waited.clear()
    hold(monkeypatch, os, "replace", "mine", 10**6)
    with pytest.raises(InputError, match="Access is denied"):
        write_atomically(tmp_path / "mine", b"newer")
    assert sum(waited) == pytest.approx(2, abs=0.1) and list(tmp_path.iterdir()) == [tmp_path / "mine"]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_logs_and_plots_that_cannot_be_written_end_nothing(tmp_path, monkeypatch, caplog, waited):
    def break_the_log(done):
        if done == 0.5:
            shutil.rmtree(tmp_path / "tensorboard")
            (tmp_path / "tensorboard").touch()

    for name in ("metrics.csv", "curve.png"):
        hold(monkeypatch, os, "replace", name, 10**6)
    run_plan(plan_run("classic", tmp_path, EVERY_UPDATE, False), break_the_log)
    assert PolicyFile.read(tmp_path / "policy.safetensors").info.training["steps"] == TINY["steps"]
    named = [Path(message.partition(":")[0]).name for message in caplog.messages]
    assert sorted(named) == ["curve.png", "metrics.csv", "tensorboard"] and sum(waited) < 5


def test_tensorboard_reads_the_log_of_a_resumed_run(tmp_path):
    trash_agents.train("classic", tmp_path, **TINY | {"steps": 256})
    trash_agents.train(out=tmp_path, resume=True, steps=512)
    log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in log.Scalars("train/round_loss")] == [128, 256, 384, 512]


def test_held_files_are_saved_later_and_a_checkpoint_that_never_is_ends_the_run(
    tmp_path, monkeypatch, waited
):
    settings = TINY | {"checkpoint_seconds": 0}
    hold(monkeypatch, os, "replace", "policy.safetensors", 60)
    hold(monkeypatch, os, "replace", "checkpoint.safetensors", 60)
    assert trash_agents.load(trash_agents.train("classic", tmp_path / "held", **settings))
    hold(monkeypatch, os, "replace", "checkpoint.safetensors", 10**6)
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: cannot be written.*checkpoint is kept"):
        trash_agents.train(out=tmp_path / "held", resume=True, steps=10**9)
    assert RunFolder(tmp_path / "held").load_checkpoint()[1].updates == 6


@pytest.mark.parametrize("settings", [{"width": 160}, {"trainer": "ppo", "hidden": [200, 200]}])
def test_any_zeroed_block_of_a_checkpoint_is_noticed(tmp_path, settings):
    trash_agents.train("classic", tmp_path, **TINY | settings | {"steps": 128})
    path = tmp_path / "checkpoint.safetensors"
    whole = path.read_bytes()
    for start in range(0, len(whole) - 512, len(whole) // 20):
        if any(whole[start : start + 512]):
            zero(path, start, 512)
            with pytest.raises(InputError, match=r"damaged|not a safetensors"):
                read_tensors(path, "checkpoint")
            path.write_bytes(whole)


def test_a_run_reads_a_checkpoint_that_is_larger_than_a_policy_may_be(tmp_path, monkeypatch):
    trash_agents.train("classic", tmp_path, **TINY | {"steps": 128})
    monkeypatch.setattr(
        read_tensors, "__defaults__", ((tmp_path / "policy.safetensors").stat().st_size + 99,)
    )
    with pytest.raises(InputError, match="larger than the limit"):
        read_tensors(tmp_path / "checkpoint.safetensors", "checkpoint")
    trash_agents.train(out=tmp_path, resume=True, steps=256)
    assert PolicyFile.read(tmp_path / "policy.safetensors").info.training["steps"] == 256


def test_running_out_of_memory_ends_in_words(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "schedule", lambda *_: torch.empty(2**50))
    with pytest.raises(InputError, match="Out of memory"):
        trash_agents.train("classic", tmp_path, **TINY)


def test_a_policy_with_zeros_is_refused(tmp_path):
    path = tmp_path / "policy.safetensors"
    random_policy(make_rules()).write(path)
    assert safetensors.numpy.load_file(path).keys() == read_tensors(path, "policy")[0].keys()
    zero(path, path.stat().st_size - 600, 512)
    with pytest.raises(InputError, match="checksum"):
        trash_agents.load(path)


def test_training_outlives_its_output(run, tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        run(f"train --out mine {as_flags(TINY)}")
    assert trash_agents.load(tmp_path / "mine")


def test_an_end_of_file_is_not_taken_for_ctrl_d(run, tmp_path):
    (tmp_path / "cut_short.py").write_text("import pickle\ndef bot(): return pickle.loads(b'')")
    with pytest.raises(RuntimeError, match=r"ended too early.*Ran out of input"):
        run("evaluate cut_short:bot greedy")

"""The disk cache of compiled code, tried on a toy package in fresh processes."""

import os
import subprocess
import sys

import pytest

MODULES = {
    "__init__": "",
    "constants": "STEP = 1",
    "callee": """
from trash_env.support.jit import inlined
from trash_toy.constants import STEP

@inlined
def following(numbers):
    return numbers[STEP]
""",
    "__main__": """
import numpy as np
from trash_env.support.jit import kernel
from trash_toy import callee

@kernel
def read(numbers):
    return callee.following(numbers)

try:
    print(read(np.arange(10)[:2]), "cached" if read.stats.cache_hits else "compiled")
except IndexError:
    print("out of bounds")
""",
}


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "trash_toy").mkdir()
    for name, text in MODULES.items():
        (tmp_path / "trash_toy" / f"{name}.py").write_text(text)

    def run(**variables):
        usual = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_BOUNDSCHECK": "0"}
        command = [sys.executable, "-B", "-m", "trash_toy"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | usual | variables, capture_output=True, text=True
        )
        assert not done.stderr
        return done.stdout.strip()

    return run


def test_the_cache_follows_constants_in_other_files_and_the_bounds_check_flag(toy, tmp_path):
    assert toy() == "1 compiled"
    (tmp_path / "trash_toy" / "constants.py").write_text("STEP = 2")
    assert [toy(), toy()] == ["2 compiled", "2 cached"]
    assert toy(NUMBA_BOUNDSCHECK="1") == "out of bounds"


def test_kernels_run_without_a_writable_cache_folder(toy, tmp_path):
    (tmp_path / "file").touch()
    assert toy(NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache")) == "1 compiled"

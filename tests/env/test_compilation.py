"""The disk cache of compiled code, tried on a toy package in fresh processes."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from trash_env.support import jit

MODULES = {
    "__init__": "from .constants import (\n    STEP,\n)",
    "constants": "STEP = 1",
    "callee": """
from trash_env.support.jit import inlined
from . import STEP

@inlined
def following(numbers):
    return numbers[STEP]
""",
    "__main__": """
import os
import numpy as np
from trash_env.support.jit import kernel
from trash_toy import callee

@kernel
def read(numbers):
    return callee.following(numbers)

if os.environ.get('FULL_DISK'):
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    print(read(np.arange(10)[:2]), "cached" if read.stats.cache_hits else "compiled")
except IndexError:
    print("out of bounds")
except ValueError as refusal:
    print(refusal)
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


def test_the_cache_follows_a_constant_through_any_import_and_the_bounds_check_flag(toy, tmp_path):
    assert toy() == "1 compiled"
    (tmp_path / "trash_toy" / "constants.py").write_text("STEP = 2")
    assert [toy(), toy()] == ["2 compiled", "2 cached"]
    assert toy(NUMBA_BOUNDSCHECK="1") == "out of bounds"


def test_callees_from_different_processes_keep_their_own_code(toy, tmp_path):
    """Each is the first of its process, so the two closures get the same name."""
    (tmp_path / "trash_toy" / "__main__.py").write_text("""
import os
from numba.extending import register_jitable
from trash_env.support.jit import kernel, subroutine

def chooser(sign):
    return register_jitable(lambda one, other: one if sign * one > sign * other else other)

least, most = chooser(-1), chooser(1)

@subroutine
def lower(one, other):
    return least(one, other)

@subroutine
def upper(one, other):
    return most(one, other)

@kernel
def low(one, other):
    return lower(one, other)

@kernel
def high(one, other):
    return upper(one, other)

@kernel
def both(one, other):
    return lower(one, other), upper(one, other)

print(globals()[os.environ["KERNEL"]](3, 7), len(lower.stats.cache_hits) + len(upper.stats.cache_hits))
""")
    assert [toy(KERNEL=name) for name in ("low", "high", "both")] == ["3 0", "7 0", "(3, 7) 2"]


def test_a_callee_that_holds_an_address_is_not_cached(toy, tmp_path):
    (tmp_path / "trash_toy" / "callee.py").write_text("""
import numpy as np
from trash_env.support.jit import inlined

TOO_LARGE_TO_COPY = np.arange(10**6)

@inlined
def following(numbers):
    return TOO_LARGE_TO_COPY[numbers[1] + 6]
""")
    assert [toy(PYTHONWARNINGS="ignore") for _ in range(2)] == ["7 compiled"] * 2


def test_one_version_of_a_callee_serves_every_constant_and_width():
    callee = jit.subroutine(add_one)

    @numba.njit
    def caller(small):
        return callee(1) + callee(2) + callee(small)

    assert caller(np.int8(127)) == 133 and len(callee.signatures) == 1


def test_kernels_run_without_a_writable_cache_folder(toy, tmp_path):
    (tmp_path / "file").touch()
    assert toy(NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache")) == "1 compiled"
    assert not list(tmp_path.rglob("*.nbi")), "a cache beside the source would go stale"


@pytest.mark.skipif(os.name == "nt", reason="limits the size of files")
def test_kernels_run_on_a_full_disk(toy, tmp_path):
    assert toy(FULL_DISK="1") == "1 compiled"
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_disabled_compiler_is_named(toy):
    assert "NUMBA_DISABLE_JIT" in toy(NUMBA_DISABLE_JIT="1")


def add_one(number):
    return number + 1


def test_another_version_of_numba_has_another_folder(tmp_path, monkeypatch):
    ours = jit.cache_folder(tmp_path / "mine.py")
    monkeypatch.setattr(numba, "__version__", "0.1")
    assert jit._package_folder.__wrapped__(tmp_path / "mine.py") != ours


def test_a_file_that_another_signature_overwrote_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "cache_folder", lambda _: tmp_path)
    compiled = jit.kernel(add_one)
    assert (compiled(1), compiled(0.5)) == (2, 1.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert jit.kernel(add_one)(0.5) == 1.5

"""The seconds that quickstart.sh takes, installation and training aside: `cold CORES` or `warm CORES`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]


def seconds(scratch: Path, environment: dict[str, str]) -> float:
    """A recipe of a name of its own gets a run folder of its own."""
    recipe = shutil.copy(ROOT / "configs" / "classic.toml", scratch / f"{scratch.name}.toml")
    started = time.perf_counter()
    printed = subprocess.check_output(
        [ROOT / "quickstart.sh", recipe], env=environment, stderr=subprocess.DEVNULL, text=True
    )
    elapsed = time.perf_counter() - started
    shutil.rmtree(ROOT / "runs" / scratch.name)
    return elapsed - float(re.findall(r"(\d+) s of training", printed)[0])


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
    with tempfile.TemporaryDirectory() as folder:
        cache = {"cold": {"NUMBA_CACHE_DIR": folder}, "warm": {}}[sys.argv[1]]
        print(seconds(Path(folder), os.environ | cache))

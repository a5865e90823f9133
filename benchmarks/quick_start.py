"""The seconds that quickstart.sh takes on one core, installation and training aside: `cold` or `warm`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(sys.prefix).parent  # the checkout whose .venv runs this


def seconds(scratch: Path, environment: dict[str, str]) -> float:
    """It trains for one update. A recipe with a name of its own gets a run folder of its own."""
    recipe, classic = scratch / f"{scratch.name}.toml", (ROOT / "configs" / "classic.toml").read_text()
    recipe.write_text(re.sub(r"steps = .*", "steps = 1", classic))
    started = time.perf_counter()
    subprocess.run([ROOT / "quickstart.sh", recipe], env=environment, capture_output=True, check=True)
    elapsed = time.perf_counter() - started
    shutil.rmtree(ROOT / "runs" / scratch.name)
    return elapsed


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    with tempfile.TemporaryDirectory() as folder:
        cache = {"cold": {"NUMBA_CACHE_DIR": folder}, "warm": {}}[sys.argv[1]]
        print(seconds(Path(folder), os.environ | cache))

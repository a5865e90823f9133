"""Start-up times and memory, each in a fresh process. Unix only."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

FIRST_STEP = "import trash_env; env = trash_env.env(); env.reset(); env.last(); env.step(0)"
BATCH = "import trash_env; batch = trash_env.Batch({}); batch.step(batch.reset().action_mask.argmax(axis=1))"
EVALUATE = "-m trash_app evaluate greedy random --raw --matches"


def run(*arguments: str, **environment: str) -> tuple[float, float]:
    """Seconds, and the most memory in MB."""
    started = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *arguments], env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def report(label: str, *arguments: str, repeats: int) -> None:
    run(*arguments)
    seconds, megabytes = zip(*(run(*arguments) for _ in range(repeats)), strict=True)
    spread = f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})"
    print(f"| {label} | {spread} | {max(megabytes):.0f} |", flush=True)


def main() -> None:
    print("| whole process | seconds (lowest to highest) | MB |\n|---|---|---|")
    report("`trash-env --help`", "-m", "trash_app", "--help", repeats=9)
    report("import to the first step, warm cache", "-c", FIRST_STEP, repeats=5)
    with tempfile.TemporaryDirectory() as cache:
        seconds, megabytes = run("-c", FIRST_STEP, NUMBA_CACHE_DIR=cache)
    print(f"| the same, cold cache | {seconds:.2f} (one run) | {megabytes:.0f} |")
    report("`Batch` of a million games, one step", "-c", BATCH.format(10**6), repeats=3)
    for matches in (200_000, 2_000_000):
        report(f"`evaluate --raw`, {matches:,} matches", *EVALUATE.split(), str(matches), repeats=2)


if __name__ == "__main__":
    main()

"""The solver's time and memory, and the oracle's speed."""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import trash_agents
from trash_agents.solver import ExactValues
from trash_env import Batch, make_rules
from trash_env.rules import PRESETS

SEED = 0
GAMES, STEPS = 4096, 250


def in_a_fresh_process(measure: Callable[..., str], *arguments: Any) -> str:
    """So that the peak memory is that of one measurement."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, arguments)


def peak_memory() -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.1f} GB"


def timed(work: Callable[[], object]) -> float:
    """Seconds of one core."""
    started = time.process_time()
    work()
    return time.process_time() - started


def time_solve(preset: str, play: str) -> str:
    trash_agents.solve(layout=1)  # loads the compiled code
    return f"{timed(lambda: trash_agents.solve(preset, play)):.2g} s, {peak_memory()}"


def time_action_values(preset: str, play: str) -> str:
    """On random play, which meets far more positions than good play does."""
    batch, generator = Batch(GAMES, preset, seed=SEED), np.random.default_rng(SEED)
    steps = [batch.reset()]
    for _ in range(STEPS - 1):
        masks = steps[-1].action_mask
        steps.append(batch.step((masks * (1 + generator.random(masks.shape))).argmax(axis=1)))
    seen = np.concatenate([step.observation for step in steps])
    del steps
    ExactValues(make_rules(layout=1)).action_values(seen[:1])  # loads the compiled code
    cold = timed(lambda: ExactValues(batch.rules, play).action_values(seen))
    warm = timed(lambda: ExactValues(batch.rules, play).action_values(seen))
    return f"{cold:.2g} s | {len(seen) / warm / 1e6:.1f} million | {peak_memory()}"


def solving() -> None:
    for preset in PRESETS:
        cells = [in_a_fresh_process(time_solve, preset, play) for play in ("steady", "reply", "perfect")]
        print(f"| `{preset}` | {' | '.join(cells)} |", flush=True)


def action_values() -> None:
    cases = [(preset, "steady") for preset in PRESETS] + [("classic", "perfect")]
    for preset, play in cases:
        print(f"| `{preset}` | {play} | {in_a_fresh_process(time_action_values, preset, play)} |", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (solving, action_values)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()

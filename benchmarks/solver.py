"""The solver's time and memory, the oracle's speed, and how near `hard` comes to the exact values."""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import trash_agents
from trash_agents.solver import ExactValues, ceiling
from trash_env import Batch, make_rules
from trash_env.rules import PRESETS

SEED = 0
GAMES, STEPS = 4096, 250
MATCHES = 100_000
# Where the best reply gains less than this, a share of its gain means nothing.
NO_GAIN = 1e-9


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


def hard() -> None:
    """`hard` against `counter`, with the exact values evaluating every card and every move."""
    for preset in PRESETS:
        found = trash_agents.evaluate(["hard", "counter"], preset, MATCHES, SEED, luck_free_matches=MATCHES)
        score, possible = found.players[0].luck_free, ceiling("counter", found.rules) - 0.5
        gain = score.mean - 0.5
        share = f"{gain / possible:.0%} ± {score.margin / possible:.0%}" if possible > NO_GAIN else "–"
        given = [f"{100 * each.marks.given_away:.4f}" for each in found.players]
        margins = [100 * (each.marks.ci95[1] - each.marks.given_away) for each in found.players]
        cells = [f"{100 * abs(possible):.4f}", f"{100 * gain:.4f} ± {100 * score.margin:.4f}", share]
        cells += [f"{mean} ± {margin:.4f}" for mean, margin in zip(given, margins, strict=True)]
        print(f"| `{preset}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (solving, action_values, hard)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()

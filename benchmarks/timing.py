"""What our measurements and the peers' share, so that both are timed the same way."""

import os
import random
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

GAMES = 4096
SECONDS = 1.5

Work = Callable[[], float]
"""Does a little, and says how many units."""


def rate(work: Work) -> float:
    """Units a second, after a warm-up."""
    for seconds in (SECONDS / 3, SECONDS):
        done, started = 0.0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            done += work()
    return done / elapsed


def aec_play(env: Any) -> Work:
    """Whole games of random legal play in the usual AEC loop."""
    env.reset(seed=0)

    def work() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            legal = observation["action_mask"].nonzero()[0]
            env.step(int(legal[int(random.random() * len(legal))]))
            decisions += 1
        return decisions

    return work


def gymnasium_play(env: Any, choose: Callable[[dict[str, Any]], int]) -> Work:
    """The usual Gymnasium loop. `choose` gives an action from the last info."""
    _, info = env.reset(seed=0)

    def work() -> int:
        nonlocal info
        for _ in range(1000):
            _, _, terminated, truncated, info = env.step(choose(info))
            if terminated or truncated:
                _, info = env.reset()
        return 1000

    return work


def answer(measures: Mapping[str, Callable[..., Work]]) -> None:
    """Print the rate of the measure on the command line: NAME CORES [ARGUMENT ...]."""
    name, cores, *arguments = sys.argv[1:]
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    print(rate(measures[name](*(int(each) if each.isdigit() else each for each in arguments))))

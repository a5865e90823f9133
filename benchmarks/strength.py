"""The strength figures of docs/training.md. Each is luck-free."""

import tempfile
import time
from typing import Any

import trash_agents
from trash_agents.players.loading import rules_of
from trash_env import Rules

SEED = 2024
SEEDS = (0, 1, 2)


def win_rate(player: Any, against: str, rules: Rules, matches: int) -> str:
    lineup = [player, *[against] * (rules.players - 1)]
    result = trash_agents.evaluate(lineup, rules, matches, SEED, luck_free_matches=matches, marks=False)
    score = result.players[0].luck_free
    assert score is not None
    return f"{100 * score.mean:.3f} ± {100 * score.margin:.3f}"


def trained(recipe: str, against: str, matches: int, **changes: Any) -> str:
    """Train, and give the seconds of one core that it took and the win rate as one cell."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        run = trash_agents.train(recipe, folder, points=0, **changes)
        seconds = time.process_time() - started
        return f"{win_rate(run, against, rules_of(run), matches)} ({seconds:.0f} s)"


def recipes() -> None:
    for recipe, changes, against, matches in (
        ("classic", {}, "greedy", 20_000),
        ("locked", {}, "counter", 8000),
        ("ppo", {"rules": "locked"}, "counter", 8000),
        ("ppo", {"rules": "locked", "reward": "luck_free"}, "counter", 8000),
        ("ppo", {"rules": "locked", "reward": "regret"}, "counter", 8000),
    ):
        cells = [trained(recipe, against, matches, seed=seed, **changes) for seed in SEEDS]
        print(f"| `{recipe}` {changes} | `{against}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for recipe in ("classic", "ppo"):  # so that no timed run pays for imports and compiling
        with tempfile.TemporaryDirectory() as scratch:
            trash_agents.train(recipe, scratch, steps=1, points=0)
    recipes()

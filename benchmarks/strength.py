"""The strength figures of docs/training.md. Each is luck-free and measured from an exported ONNX file."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import trash_agents
from trash_agents.loading import recorded_rules
from trash_env import Rules, make_rules

SEED = 2024
SEEDS = (0, 1, 2)
HARD_TABLES = (
    ("classic", 2, "greedy", 20_000),
    ("locked", 2, "counter", 8000),
    ("school", 2, "counter", 20_000),
    ("family", 2, "counter", 4000),
    ("classic", 4, "counter", 3000),
    ("family", 4, "counter", 3000),
    ("locked", 3, "counter", 1500),
    ("locked", 3, "greedy", 600),
    ("locked", 6, "counter", 1200),
    ("locked", 6, "greedy", 300),
)


def win_rate(player: str | Path, against: str, rules: Rules, matches: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        if player == "hard" or isinstance(player, Path):
            player = trash_agents.export(player, Path(folder, "policy.onnx"), rules)[0]
        table = [player, *[against] * (rules.players - 1)]
        result = trash_agents.evaluate(table, rules, matches, SEED, luck_free_matches=matches, marks=False)
    score = result.players[0].luck_free
    assert score is not None
    return f"{100 * score.mean:.3f} ± {100 * score.margin:.3f}"


def trained(recipe: str, against: str, matches: int, **changes: Any) -> str:
    """Train, and give the seconds of one core that it took and the win rate as two cells."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        run = trash_agents.train(recipe, folder, points=0, **changes)
        seconds = time.process_time() - started
        return f"{seconds:.0f} | {win_rate(run, against, recorded_rules(run), matches)}"


def hard() -> None:
    for preset, players, against, matches in HARD_TABLES:
        rate = win_rate("hard", against, make_rules(preset, players=players), matches)
        print(
            f"| `{preset}` | {players} | `{against}` | {matches:,} | {rate} | {100 / players:.2f} |",
            flush=True,
        )


def ladder() -> None:
    for name in ("easy", "medium", "hard"):
        rates = [
            win_rate(name, against, make_rules(preset), 8000) for preset, _, against, _ in HARD_TABLES[:2]
        ]
        print(f"| `{name}` | | | {rates[0]} | | {rates[1]} |", flush=True)


def over_time() -> None:
    for trainer, recipe, budgets in (("lookahead", "classic", (1e5, 1e6)), ("ppo", "ppo", (2e5, 2e6))):
        for steps in budgets:
            cells = [
                trained(recipe, against, 8000, rules=preset, steps=steps)
                for preset, _, against, _ in HARD_TABLES[:2]
            ]
            print(f"| {trainer} | {steps:,.0f} | {' | '.join(cells)} |", flush=True)


def seeds() -> None:
    for recipe, against in (("classic", "greedy"), ("locked", "counter")):
        for seed in SEEDS:
            print(f"| `{recipe}` | {seed} | {trained(recipe, against, 8000, seed=seed)} |", flush=True)


def exploit() -> None:
    for preset, against in (("family", "hard"), ("locked", "counter")):
        cells = trained("exploit", against, 4000, rules=preset, opponents=against)
        print(f"| `{preset}` | `{against}` | {cells} |", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (hard, ladder, over_time, seeds, exploit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    chosen = parser.parse_args().parts
    for recipe in ("classic", "ppo"):  # so that no timed run pays for imports and compiling
        with tempfile.TemporaryDirectory() as scratch:
            trash_agents.train(recipe, scratch, steps=1, points=0)
    for part in chosen:
        parts[part]()

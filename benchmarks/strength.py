"""The strength figures of docs/training.md. Each is luck-free."""

import argparse
import tempfile
import time
from typing import Any

import numpy as np

import trash_agents
from trash_agents.network.shipped import hard_recipe
from trash_agents.players.loading import rules_of
from trash_agents.training.recipe import read_recipe
from trash_env import Rules, make_rules
from trash_env.support.arrays import Int8s, Ints

SEED = 2024
SEEDS = (0, 1, 2)
HARD_TABLES = (
    ("classic", 4, "counter"),
    ("family", 4, "counter"),
    ("locked", 3, "counter"),
    ("locked", 3, "greedy"),
    ("locked", 6, "counter"),
    ("locked", 6, "greedy"),
)
CHALLENGED = [(preset, players) for preset in ("locked", "classic", "family") for players in (3, 4)]
LONGER = 3


class LooksAhead:
    """Plays the action after which `hard`'s own network gives it the best chance of the match."""

    def __init__(self, rules: Rules) -> None:
        self._oracle = trash_agents.oracle(rules, policy="hard")

    def act(self, observations: Int8s, masks: Int8s) -> Ints:
        actions, choices = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        if len(choices):
            actions[choices] = np.nanargmax(self._oracle.action_values(observations[choices]), axis=1)
        return actions


def win_rate(player: Any, against: str, rules: Rules, matches: int, less: float = 0) -> str:
    lineup = [player, *[against] * (rules.players - 1)]
    result = trash_agents.evaluate(lineup, rules, matches, SEED, luck_free_matches=matches, marks=False)
    score = result.players[0].luck_free
    assert score is not None
    return f"{100 * (score.mean - less):.3f} ± {100 * score.margin:.3f}"


def trained(recipe: str, against: str, matches: int, **changes: Any) -> str:
    """Train, and give the seconds of one core that it took and the win rate as one cell."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        run = trash_agents.train(recipe, folder, points=0, **changes)
        seconds = time.process_time() - started
        return f"{win_rate(run, against, rules_of(run), matches)} ({seconds:.0f} s)"


def hard() -> None:
    for preset, players, against in HARD_TABLES:
        rate = win_rate("hard", against, make_rules(preset, players=players), 12_000)
        print(f"| `{preset}` | {players} | `{against}` | {rate} | {100 / players:.2f} |", flush=True)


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


def looking_ahead() -> None:
    for preset, players in CHALLENGED:
        rules = make_rules(preset, players=players)
        gain = win_rate(LooksAhead(rules), "hard", rules, 64_000, less=1 / players)
        print(f"| `{preset}` | {players} | {gain} |", flush=True)


def training_longer() -> None:
    """The runs are kept, so that an interrupted one goes on."""
    for preset, players in CHALLENGED:
        rules, recipe = make_rules(preset, players=players), hard_recipe(preset, players)
        changes = {"rules": rules, "seed": 1, "steps": LONGER * read_recipe(recipe).steps, "device": "cpu"}
        run = trash_agents.train(recipe, f"runs/longer-{preset}-{players}", resume=True, **changes)
        print(
            f"| `{preset}` | {players} | {win_rate(run, 'hard', rules, 120_000, 1 / players)} |", flush=True
        )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (hard, recipes, looking_ahead, training_longer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    chosen = parser.parse_args().parts
    for recipe in ("classic", "ppo"):  # so that no timed run pays for imports and compiling
        with tempfile.TemporaryDirectory() as scratch:
            trash_agents.train(recipe, scratch, steps=1, points=0)
    for part in chosen:
        parts[part]()

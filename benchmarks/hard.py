"""How good the shipped `hard` is under rules that it was not trained on. The figures of docs/results.md."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import trash_agents
from trash_agents.solver import is_solved
from trash_env import Batch, Game, Rules, make_rules, sample_rules
from trash_env.rules import PRESETS
from trash_env.support.arrays import Doubles, Int8s

SEED = 2026
ROLLOUTS, POSITIONS = 6000, 3


def careless_positions(rules: Rules, games: int, steps: int) -> tuple[Int8s, Int8s]:
    """Every tenth decision of uniformly random play."""
    batch, player = Batch(games, rules, SEED), trash_agents.load("random", rules, SEED)
    played = [batch.reset()]
    for _ in range(steps):
        played.append(batch.step(player.act(played[-1].observation, played[-1].action_mask)))
    kept = played[9::10]
    return np.concatenate([each.observation for each in kept]), np.concatenate([s.action_mask for s in kept])


def two_players() -> None:
    """The meter's error and the regret, in points, on the positions whose values are exact."""
    rows = []
    for rules in list(filter(is_solved, sample_rules(60, SEED, players=2, decks=1)))[:16]:
        oracle, (seen, masks) = trash_agents.oracle(rules), careless_positions(rules, 100, 600)
        exact = oracle.is_exact(seen)
        seen, masks = seen[exact], masks[exact]
        errors = abs(trash_agents.oracle(rules, policy="hard").values(seen) - oracle.values(seen))[:, 0]
        seen, masks = seen[masks.sum(axis=1) > 1], masks[masks.sum(axis=1) > 1]
        action_values, actions = oracle.action_values(seen), trash_agents.load("hard", rules).act(seen, masks)
        regrets = np.nanmax(action_values, axis=1) - action_values[np.arange(len(seen)), actions]
        rows.append(100 * np.array([errors.mean(), errors.max(), regrets.mean(), regrets.max()]))
        print(*(f"{figure:.4f}" for figure in rows[-1]), rules, flush=True)
    (mean, *_), (worst, largest, worst_regret, largest_regret) = np.mean(rows, 0), np.max(rows, 0)
    print(f"meter: mean {mean:.3f}, worst set {worst:.3f}, largest {largest:.1f}")
    print(f"regret: a choice in the worst set {worst_regret:.4f}, largest {largest_regret:.1f}")


def gain(player: Any, against: Any, rules: Rules, matches: int) -> tuple[float, float]:
    """Points above a fair share, or turns saved alone, with the 95% margin."""

    def score(first: Any) -> Any:
        table = [first, *[against] * (rules.players - 1)]
        found = trash_agents.evaluate(table, rules, matches, SEED, luck_free_matches=matches, marks=False)
        return found.players[0].best_estimate

    ours = score(player)
    if rules.players == 1:
        theirs = score(against)
        return theirs.mean - ours.mean, float(np.hypot(ours.margin, theirs.margin))
    return 100 * (ours.mean - 1 / rules.players), 100 * ours.margin


def by_rollouts(observation: Int8s, rules: Rules) -> Doubles:
    """Each seat's share of the wins, when `counter` plays every seat from here."""
    batch = Batch.from_game(Game.from_observation(observation, rules, SEED), ROLLOUTS, SEED, skip_forced=True)
    step, player, rewards = batch.reset(), trash_agents.load("counter", rules), np.zeros(rules.players)
    running = np.ones(ROLLOUTS, bool)
    while running.any():
        step = batch.step(player.act(step.observation, step.action_mask))
        rewards += step.rewards[running & step.done].sum(axis=0)
        running &= ~step.done
    return (rewards / ROLLOUTS * (rules.players - 1) + 1) / rules.players


def larger_tables() -> None:
    """Against `counter`, and the meter against rollouts, whose own noise is in its error."""
    errors, random = [], np.random.default_rng(SEED)
    for rules in [rules for rules in sample_rules(100, SEED) if rules.players > 2][:30]:
        seen = random.choice(careless_positions(rules, 20, 300)[0], POSITIONS)
        meter = trash_agents.oracle(rules).values(seen)[:, 0]
        errors.append(100 * abs(meter - [by_rollouts(each, rules)[0] for each in seen]))
        points, margin = gain("hard", "counter", rules, 1200 if rules.shrink else 12_000)
        print(f"{points:+.3f} ± {margin:.3f}, meter {errors[-1].mean():.2f}: {rules}", flush=True)
    margin = 1.96 * np.std(np.mean(errors, 1), ddof=1) / len(errors) ** 0.5
    print(f"meter: mean {np.mean(errors):.2f} ± {margin:.2f}")


def beside(folder: Path, matches: int) -> None:
    """One `hard` among copies of another policy, which the folder holds as PRESET-PLAYERS.safetensors."""
    for players in range(1, 7):
        for preset in PRESETS:
            rules, other = make_rules(preset, players=players), folder / f"{preset}-{players}.safetensors"
            points, margin = gain("hard", other, rules, matches * (1 if rules.shrink else 10))
            print(f"| `{preset}` | {players} | {points:+.3f} ± {margin:.3f} |", flush=True)


def presets() -> None:
    for preset in ("classic", "family", "locked"):
        cells = (gain("hard", "counter", make_rules(preset, players=count), 3000) for count in (3, 4, 6))
        print(f"| `{preset}` |", *(f"{points:.2f} ± {margin:.2f} |" for points, margin in cells), flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (two_players, larger_tables, presets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--beside", type=Path, help=beside.__doc__)
    parser.add_argument("--matches", type=int, default=6000, help="for each table of --beside")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part]()
    if arguments.beside:
        beside(arguments.beside, arguments.matches)

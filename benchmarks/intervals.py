"""How often the 95% intervals of `evaluate` hold the truth, for the table in docs/results.md."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import trash_agents
from trash_agents.solver import counter_against_overlooker
from trash_env import Rules, make_rules
from trash_env.indexes import DRAW, TAKE
from trash_env.support.arrays import Int8s, Ints

TWO, THREE = make_rules("classic", layout=2), make_rules("locked", players=3, layout=2)
OVERLOOKS = 0.05
MATCHES = {"matches": 1200, "luck_free_matches": 600}


class Overlooks:
    """Plays as `greedy`, but misses a usable discard where `misses` says so."""

    def __init__(self, seed: int, misses: Callable[["Overlooks", int], Any]) -> None:
        self.random, self.calls, self.careless = np.random.default_rng(seed), 0, False
        self._misses = misses

    def act(self, observations: Int8s, masks: Int8s) -> Ints:
        self.calls += 1
        missed = np.where(self._misses(self, len(masks)), DRAW, TAKE)
        return np.where(masks[:, TAKE], missed, masks.argmax(axis=1))


def each_row(bot: Overlooks, rows: int) -> Any:
    return bot.random.random(rows) < OVERLOOKS


def each_call(bot: Overlooks, rows: int) -> bool:
    return bot.random.random() < OVERLOOKS


def ever_less(bot: Overlooks, rows: int) -> bool:
    return bot.random.random() < 0.5 * 0.997**bot.calls


def in_spells(bot: Overlooks, rows: int) -> bool:
    bot.careless ^= bot.random.random() < 0.1
    return bot.careless


class Case(NamedTuple):
    label: str
    players: Callable[[int], list[Any]]
    rules: Rules
    settings: dict[str, Any]
    truth: Callable[[], float] | None
    """None for the mean over all the seeds."""


def against_greedy(misses: Callable[[Overlooks, int], Any]) -> Callable[[int], list[Any]]:
    return lambda seed: [Overlooks(seed, misses), "greedy"]


def three(seed: int) -> list[Any]:
    return ["greedy", "hard", "easy"]


def exact() -> float:
    return 1 - counter_against_overlooker(TWO, OVERLOOKS)


def from_a_long_run() -> float:
    found = trash_agents.evaluate(three(0), THREE, 3_000_000, 10**6, luck_free=False)
    return found.players[0].win_rate


CASES = {
    "rows": Case("a coin for each row", against_greedy(each_row), TWO, MATCHES, exact),
    "calls": Case("one coin a call", against_greedy(each_call), TWO, MATCHES, exact),
    "changes": Case("one coin a call, ever less often", against_greedy(ever_less), TWO, MATCHES, None),
    "spells": Case("spells of about ten calls", against_greedy(in_spells), TWO, MATCHES, None),
    "three": Case("three different players", three, THREE, MATCHES, from_a_long_run),
    "sampled": Case(
        "`hard` among `counter`s, `family` for four, 200 matches",
        lambda _: ["hard", "counter", "counter", "counter"],
        make_rules("family", players=4),
        {"matches": 200, "luck_free_matches": 200},
        None,
    ),
    "precision": Case("three different players, to ± 0.5 points", three, THREE, {"precision": 0.005}, None),
    "precision-calls": Case(
        "one coin a call, to ± 0.2 points", against_greedy(each_call), TWO, {"precision": 0.002}, exact
    ),
}


def row(case: Case, seeds: int) -> str:
    players = [
        trash_agents.evaluate(
            case.players(seed), case.rules, seed=seed, marks=False, **case.settings
        ).players[0]
        for seed in range(seeds)
    ]
    truth = case.truth() if case.truth else np.mean([each.best_estimate.mean for each in players])
    held = [
        sum(score.ci95[0] <= truth <= score.ci95[1] for score in scores if score)
        for scores in (
            players,
            [each.luck_free for each in players],
            [each.best_estimate for each in players],
        )
    ]
    return f"| {case.label} | {' | '.join(map(str, held))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    print("| players | raw | luck-free | best estimate |\n|---|---|---|---|")
    for name in arguments.only:
        print(row(CASES[name], arguments.seeds), flush=True)

"""The benchmark: fixed tasks and deals, scored by regret under the solver's values."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trash_agents.evaluation.intervals import Interval
from trash_agents.evaluation.regret import BATCH, GivenAway, mean_regret
from trash_agents.players.loading import Player, Resolved, load, resolve
from trash_env.errors import InputError
from trash_env.policy import policies_for
from trash_env.rules import PRESETS, make_rules
from trash_env.sampling import HELD_OUT
from trash_env.support.settings import choose
from trash_env.support.versions import BENCHMARK

# A change to any of these, to the deals or to the opponent's play needs a new version of BENCHMARK.
TASKS = {name: [make_rules(name)] for name in PRESETS} | {
    "wilds": [make_rules(wilds="J Q K", jokers=True)],
    "house": [make_rules(each) for each in HELD_OUT],
}
OPPONENT, BATCHES, SEED = "counter", 50, 1


class Removed(NamedTuple):
    """The share of `counter`'s regret that a player does not have: 1 for no regret, below 0 for more."""

    share: float
    ci95: Interval


@dataclass(frozen=True)
class Benchmark:
    """What `benchmark` found."""

    player: str
    scores: dict[str, GivenAway]
    """By task: the `points` given away in a match, and their 95% interval `ci95`. The `solver` bot has 0."""
    removed: dict[str, Removed | None]
    """By task: the `share` of `counter`'s points that it saves, and its `ci95`. None if there are none."""
    version: int = BENCHMARK.version
    """Scores can be compared within one version."""

    def to_json(self) -> dict[str, Any]:
        fixed = {"opponent": OPPONENT, "matches": BATCH * BATCHES, "seed": SEED, "unit": "points a match"}
        heading = {"format": "trash-env benchmark", "version": self.version, "player": self.player}
        return heading | fixed | {"tasks": [*map(self._task_json, self.scores)]}

    def _task_json(self, task: str) -> dict[str, Any]:
        score, removed = self.scores[task], self.removed[task]
        rules = [each.model_dump(mode="json") for each in TASKS[task]]
        return {
            "task": task,
            "given_away": score.points,
            "ci95": list(score.ci95),
            "removed": removed and {"share": removed.share, "ci95": list(removed.ci95)},
            "rules": rules if len(rules) > 1 else rules[0],
        }


def benchmark(
    player: Player,
    tasks: str | Sequence[str] | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> Benchmark:
    """Score a player on the benchmark's tasks. docs/evaluation.md defines them.

    Args:
        player: A name, a path, a model, or an object with `act`. It is loaded for each set of rules.
        tasks: Out of classic, school, family, locked, wilds and house. By default the one that the player was
            made for, and all of them if there is none.
        progress: Called now and then with the fraction that is done.
    """
    found = resolve(player)
    typed = _own_tasks(found) if tasks is None else [tasks] if isinstance(tasks, str) else tasks
    chosen = list(dict.fromkeys(choose(task, TASKS, "task") for task in typed))
    if not chosen:
        raise InputError(f"Name at least one task out of {', '.join(TASKS)}.")
    # All are loaded first, so that a task which the player cannot play is refused at once.
    policies = {task: policies_for(TASKS[task], functools.partial(load, found, seed=SEED)) for task in chosen}
    scores: dict[str, GivenAway] = {}
    removed = {}

    def report(done: float) -> None:
        if progress:
            progress((len(scores) + done) / len(chosen))

    for task in chosen:
        players = dict(zip(TASKS[task], policies[task], strict=True))
        scores[task] = mean_regret(players, OPPONENT, BATCHES, SEED, report)
        removed[task] = _removed(scores[task], _counters_score(task, BATCHES))
    return Benchmark(found.name, scores, removed)


def _own_tasks(player: Resolved) -> list[str]:
    own = None if 2 in player.table_sizes else player.rules
    if own is not None and own.players != 2:
        raise InputError(f"The benchmark's tasks are for two players, and this player is for {own.players}.")
    alone = {task: listed[0] for task, listed in TASKS.items() if len(listed) == 1}
    return [task for task, rules in alone.items() if own in (rules, make_rules(rules, shrink=False))] or [
        *TASKS
    ]


@functools.cache
def _counters_score(task: str, batches: int) -> GivenAway:
    return mean_regret({rules: load(OPPONENT, rules) for rules in TASKS[task]}, OPPONENT, batches, SEED)


def _removed(score: GivenAway, counters: GivenAway) -> Removed | None:
    """The interval joins the far ends of both, so it holds however their errors are related."""
    (low, high), (least, most) = score.ci95, counters.ci95
    return Removed(1 - score.points / counters.points, (1 - high / least, 1 - low / most)) if least else None

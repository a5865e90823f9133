"""The benchmark: fixed tasks and deals, scored by regret under the solver's values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trash_agents.evaluation.regret import GivenAway, mean_regret
from trash_agents.players.loading import Player, load, resolve
from trash_env.errors import InputError
from trash_env.rules import Rules, make_rules
from trash_env.support.settings import choose
from trash_env.support.versions import BENCHMARK

# A change to any of these, to the deals or to the opponent's play needs a new version of BENCHMARK.
TASKS = ("classic", "school", "family", "locked")
OPPONENT, MATCHES, SEED = "counter", 50_000, 1


@dataclass(frozen=True)
class Benchmark:
    """What `benchmark` found."""

    player: str
    scores: dict[str, GivenAway]
    """By task: the `points` given away in a match, and their 95% interval `ci95`. The `solver` bot has 0."""
    version: int = BENCHMARK.version
    """Scores can be compared within one version."""

    def to_json(self) -> dict[str, Any]:
        tasks = [
            {
                "task": task,
                "given_away": score.points,
                "ci95": list(score.ci95),
                "rules": make_rules(task).model_dump(mode="json"),
            }
            for task, score in self.scores.items()
        ]
        fixed = {"opponent": OPPONENT, "matches": MATCHES, "seed": SEED, "unit": "points a match"}
        return (
            {"format": "trash-env benchmark", "version": self.version, "player": self.player}
            | fixed
            | {"tasks": tasks}
        )


def benchmark(
    player: Player,
    tasks: str | Sequence[str] | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> Benchmark:
    """Score a player on the benchmark's tasks. docs/benchmark.md defines them.

    Args:
        player: A name, a path, a model, or an object with `act`.
        tasks: Out of classic, school, family and locked. By default the one that the player was made for, and
            all four if it names none of them.
        progress: Called now and then with the fraction that is done.
    """
    found = resolve(player)
    typed = _own_tasks(found.rules) if tasks is None else [tasks] if isinstance(tasks, str) else tasks
    chosen = list(dict.fromkeys(choose(task, TASKS, "task") for task in typed))
    if not chosen:
        raise InputError(f"Name at least one task out of {', '.join(TASKS)}.")
    # All are loaded first, so that a task which the player cannot play is refused at once.
    policies = {task: load(found, task, SEED) for task in chosen}
    scores: dict[str, GivenAway] = {}

    def report(done: float) -> None:
        if progress:
            progress((len(scores) + done) / len(chosen))

    for task, policy in policies.items():
        scores[task] = mean_regret(policy, OPPONENT, make_rules(task), MATCHES, SEED, report)
    return Benchmark(found.name, scores)


def _own_tasks(own: Rules | None) -> Sequence[str]:
    if own is not None and own.players != 2:
        raise InputError(f"The benchmark's tasks are for two players, and this player is for {own.players}.")
    return [task for task in TASKS if own in (make_rules(task), make_rules(task, shrink=False))] or TASKS

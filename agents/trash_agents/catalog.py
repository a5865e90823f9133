"""From a name or a path to a policy."""

from typing import Any

from trash_agents.bots import BOTS, Bot
from trash_agents.policy import ValueFunction
from trash_env.files import PathLike
from trash_env.policy import Policy
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.settings import choose


def load(player: PathLike, rules: RulesLike = "classic", seed: int | None = None, **options: Any) -> Policy:
    table = make_rules(rules, **options)
    name = choose(player, [*BOTS, "hard", "solver"], "player")
    if name == "solver":
        from trash_agents.solver import SolverPolicy

        return SolverPolicy(table)
    return Bot("counter" if name == "hard" else name, table, seed)


def value_function(rules: Rules) -> ValueFunction:
    """The best values for this table: exact where it is solved, and else those of `hard`."""
    raise NotImplementedError

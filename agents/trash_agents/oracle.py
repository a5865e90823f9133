"""The values of positions, under any rules."""

import functools

from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.shipped import hard_file
from trash_agents.network.values import NetworkValues
from trash_agents.policy import ValueFunction
from trash_agents.solver import ExactValues, is_solved
from trash_env.rules import Rules


def value_function(rules: Rules) -> ValueFunction:
    """The best values for these rules: exact where it is solved, and else those of `hard`."""
    return ExactValues(rules) if is_solved(rules) else _hard_values(rules)


@functools.lru_cache(maxsize=8)
def _hard_values(rules: Rules) -> NetworkValues:
    return NetworkValues(LookaheadPolicy(hard_file(rules, for_values=True), rules))

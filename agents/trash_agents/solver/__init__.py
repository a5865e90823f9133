"""Exact values of Trash for one or two players, by backward induction. docs/solver.md explains the method.

From the bottom up: `positions` encodes a round's position, `transitions` says what follows it, `rounds`
solves one round and `deals` a match. `match` answers `solve`, and `values` answers for observations.
Both turn to `estimates` where the stock may run out.
"""

from trash_agents.solver.ceilings import ceiling, counter_against_overlooker
from trash_agents.solver.estimates import ESTIMATES
from trash_agents.solver.match import solve, solve_position
from trash_agents.solver.scope import is_solved
from trash_agents.solver.solution import PositionSolution, Solution
from trash_agents.solver.styles import RANDOM_WILDS
from trash_agents.solver.values import ExactValues, SolverPolicy

__all__ = [
    "ESTIMATES",
    "RANDOM_WILDS",
    "ExactValues",
    "PositionSolution",
    "Solution",
    "SolverPolicy",
    "ceiling",
    "counter_against_overlooker",
    "is_solved",
    "solve",
    "solve_position",
]

"""Exact values of Trash for one or two players, by backward induction. docs/solver.md explains the method.

From the bottom up: `positions` encodes a round's position, `transitions` says what follows it, `rounds`
solves one round and `deals` a match. `match` answers `solve`, and `values` answers for observations.
"""

from trash_agents.solver.ceilings import ceiling, counter_against_overlooker
from trash_agents.solver.match import solve, solve_position
from trash_agents.solver.observations import stock_has_run_out
from trash_agents.solver.scope import is_solved
from trash_agents.solver.solution import PositionSolution, Solution
from trash_agents.solver.styles import RANDOM_WILDS
from trash_agents.solver.values import TIE, ExactValues, SolverPolicy

__all__ = [
    "RANDOM_WILDS",
    "TIE",
    "ExactValues",
    "PositionSolution",
    "Solution",
    "SolverPolicy",
    "ceiling",
    "counter_against_overlooker",
    "is_solved",
    "solve",
    "solve_position",
    "stock_has_run_out",
]

"""Exact values of two-player Trash. docs/solver.md explains the method."""

from trash_agents.solver.match import solve, solve_position
from trash_agents.solver.scope import is_solved
from trash_agents.solver.solution import Solution
from trash_agents.solver.values import ExactValues, SolverPolicy

__all__ = ["ExactValues", "Solution", "SolverPolicy", "is_solved", "solve", "solve_position"]

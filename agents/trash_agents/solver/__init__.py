"""Exact values of two-player Trash. docs/solver.md explains the method."""

from trash_agents.solver.match import Solution, solve
from trash_agents.solver.scope import is_solved
from trash_agents.solver.values import ExactValues, SolverPolicy

__all__ = ["ExactValues", "Solution", "SolverPolicy", "is_solved", "solve"]

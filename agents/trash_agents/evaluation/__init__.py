"""Measuring players: win rates, luck removal and regret. docs/evaluation.md explains the methods."""

from trash_agents.evaluation.arena import evaluate

__all__ = ["evaluate"]

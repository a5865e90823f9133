"""Judging players: win rates, luck removal and marks. docs/evaluation.md explains the methods."""

from trash_agents.evaluation.arena import evaluate
from trash_agents.evaluation.results import Evaluation, PlayerResult, Score

__all__ = ["Evaluation", "PlayerResult", "Score", "evaluate"]

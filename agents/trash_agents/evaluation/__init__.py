"""Judging players: win rates, luck removal and marks. docs/evaluation.md explains the methods."""

from trash_agents.evaluation.arena import evaluate
from trash_agents.evaluation.records import RecordMarks, mark_record
from trash_agents.evaluation.results import Evaluation
from trash_agents.evaluation.scores import PlayerResult, Score

__all__ = ["Evaluation", "PlayerResult", "RecordMarks", "Score", "evaluate", "mark_record"]

"""Whatever plays, measures or learns Trash.

The names in `__all__` are the public surface; the modules are internal.
"""

from trash_agents.advice import Advice, advise
from trash_agents.evaluation import evaluate
from trash_agents.evaluation.benchmark import Benchmark, benchmark
from trash_agents.evaluation.calibration import calibrate
from trash_agents.evaluation.results import Evaluation, Marks, PlayerResult, Score
from trash_agents.evaluation.review import RecordMarks, mark_record
from trash_agents.exporters.files import export
from trash_agents.players.loading import load
from trash_agents.solver import Solution, solve
from trash_agents.training.launch import train
from trash_agents.values import Oracle, oracle

__all__ = [
    "Advice",
    "Benchmark",
    "Evaluation",
    "Marks",
    "Oracle",
    "PlayerResult",
    "RecordMarks",
    "Score",
    "Solution",
    "advise",
    "benchmark",
    "calibrate",
    "evaluate",
    "export",
    "load",
    "mark_record",
    "oracle",
    "solve",
    "train",
]

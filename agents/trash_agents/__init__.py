"""Whatever plays, judges or learns Trash.

The names in `__all__` are the public surface; the modules are internal.
"""

from trash_agents.advice import Advice, advise
from trash_agents.calibration import calibrate
from trash_agents.evaluation import Evaluation, RecordMarks, evaluate, mark_record
from trash_agents.evaluation.benchmark import Benchmark, benchmark
from trash_agents.export.files import export
from trash_agents.loading import load
from trash_agents.oracle import Oracle, oracle
from trash_agents.solver import Solution, solve
from trash_agents.training.launch import train

__all__ = [
    "Advice",
    "Benchmark",
    "Evaluation",
    "Oracle",
    "RecordMarks",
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

"""`intervals`, until its callers have changed over."""

from trash_agents.evaluation.intervals import Z, student_t95

__all__ = ["Z", "student_t95"]

"""`trash_agents.advice.hint`, until its callers have changed over."""

from trash_agents.advice import hint as hint_for

__all__ = ["hint_for"]

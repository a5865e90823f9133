"""Where release 1 defined `load`, for programs that import it from here."""

from trash_agents.loading import load

__all__ = ["load"]

"""Where release 1 defined `export`, for programs that import it from here."""

from trash_agents.export.files import export

__all__ = ["export"]

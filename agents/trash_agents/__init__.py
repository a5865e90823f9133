"""Whatever plays, judges or learns Trash.

The names in `__all__` are the public surface; the modules are internal.
"""

from trash_agents.catalog import load

__all__ = ["load"]

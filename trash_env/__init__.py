"""The card game Trash (Garbage) as reinforcement-learning environments.

The names in `__all__` are the public surface; the modules are internal.
"""

import gymnasium
import pettingzoo

from trash_env import indexes
from trash_env.aec import TrashEnv
from trash_env.batch import Batch, Step
from trash_env.cards import Card
from trash_env.encoding import rank_features, rule_features
from trash_env.errors import IllegalMove, InputError
from trash_env.events import Event
from trash_env.game import Game
from trash_env.policy import Policy
from trash_env.position import observe_position
from trash_env.rules import Rules, make_rules
from trash_env.sampling import sample_rules
from trash_env.single_seat import TrashGymEnv, TrashVectorEnv
from trash_env.view import Layout, Slot, View

__all__ = [
    "Batch",
    "Card",
    "Event",
    "Game",
    "IllegalMove",
    "InputError",
    "Layout",
    "Policy",
    "Rules",
    "Slot",
    "Step",
    "TrashGymEnv",
    "TrashVectorEnv",
    "View",
    "env",
    "indexes",
    "make_rules",
    "observe_position",
    "rank_features",
    "rule_features",
    "sample_rules",
]

env = TrashEnv

gymnasium.register(
    "Trash-v0",
    entry_point="trash_env.single_seat:TrashGymEnv",
    vector_entry_point="trash_env.single_seat:TrashVectorEnv",
    # The env checks its own calls, and Gymnasium's wrappers would hide `action_masks`.
    order_enforce=False,
    disable_env_checker=True,
)
# Older PettingZoo, which some trainers pin, has no registry.
if hasattr(pettingzoo, "register"):
    pettingzoo.register("aec", "trash_env/trash-v0", entry_point="trash_env:env")

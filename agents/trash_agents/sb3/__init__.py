"""Trash for Stable-Baselines3. It needs the `train` extra; docs/training.md shows its use."""

from trash_agents.extras import require

require("train", "trash_agents.sb3")

from trash_agents.sb3.rank_policy import RankPolicy  # noqa: E402
from trash_agents.sb3.regret_callback import RegretCallback  # noqa: E402
from trash_agents.sb3.vec_env import VecEnv  # noqa: E402

__all__ = ["RankPolicy", "RegretCallback", "VecEnv"]

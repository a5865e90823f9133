"""Stable-Baselines3's VecEnv on the compiled engine."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from trash_env.core.seeds import game_seeds
from trash_env.encoding import observation_box
from trash_env.indexes import N_ACTIONS
from trash_env.opponents.learners import Learners
from trash_env.support.arrays import Bools, Floats, Int8s, Ints


class TrashVecEnv(VecEnv):
    """A game that ends restarts in the same step, as Stable-Baselines3 expects."""

    render_mode = None

    def __init__(self, learners: Learners, seed: int) -> None:
        self.learners = learners
        self._first_seeds = game_seeds(seed, len(learners.states))
        self._actions: Ints = np.empty(0, np.int64)
        super().__init__(
            len(learners.states), observation_box(learners.rules, None), spaces.Discrete(N_ACTIONS)
        )

    def reset(self) -> Int8s:
        return self.learners.reset(None if self.learners.dealt else self._first_seeds).observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Int8s, Floats, Bools, list[dict[str, Any]]]:
        outcome = self.learners.step(self._actions)
        done = outcome.terminated | outcome.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for game in np.flatnonzero(done).tolist():
            infos[game]["terminal_observation"] = outcome.observations[game]
            infos[game]["TimeLimit.truncated"] = bool(outcome.truncated[game])
        return self.learners.restart_ended().observations, outcome.rewards, done, infos

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> Any:
        if method_name != "action_masks":
            raise AttributeError(method_name)
        masks = self.learners.masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"The games share one engine, so {attr_name} cannot be set for some of them.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""

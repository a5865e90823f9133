"""Stable-Baselines3's VecEnv on the compiled engine."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike
from stable_baselines3.common import vec_env

from trash_env.core.rule_list import RulesOrList
from trash_env.core.weighted import Weights
from trash_env.errors import InputError
from trash_env.opponents.learners import Learners
from trash_env.opponents.task import Opponents
from trash_env.single_seat import (
    Observations,
    TrashGymEnv,
    TrashVectorEnv,
    checked_autoreset_mode,
    seeds_of_games,
    warn_of_rounding,
)
from trash_env.support.arrays import Bools, Floats

Infos = list[dict[str, Any]]


class VecEnv(vec_env.VecEnv):
    """`num_envs` games in one compiled batch, with the results of a `DummyVecEnv` of the Gymnasium env.

    The last info of an episode also has `episode`, as under a `Monitor`, so the log shows the mean return.

    Args:
        num_envs: How many games.
        rules: A preset's name, a TOML file, a dict of options or `Rules`; or a list of those.
        seed: Game i gets `seed + i` at the first reset. A model's own `seed` takes its place.
        autoreset_mode: Only same-step, which is how Stable-Baselines3 restarts a game.
        **settings: `render_mode`, `max_episode_steps` and the keywords of `trash_env.TrashGymEnv`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesOrList = "classic",
        *,
        seed: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **settings: Any,
    ) -> None:
        if checked_autoreset_mode(autoreset_mode) is not AutoresetMode.SAME_STEP:
            raise InputError("autoreset_mode: Stable-Baselines3 needs a game to restart in the same step.")
        games = TrashVectorEnv(num_envs, rules=rules, autoreset_mode=AutoresetMode.DISABLED, **settings)
        self._games = games
        self._dtype: Any = games.single_observation_space.dtype  # which carries the rules into a model's zip
        self._actions: ArrayLike = ()
        self._returns, self._lengths = np.zeros(games.num_envs), np.zeros(games.num_envs, np.int64)
        self._started = time.time()
        self.render_mode = games.render_mode
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata = dict(TrashGymEnv.metadata)
        if seed is not None:
            self.seed(seed)

    @property
    def rules(self) -> Any:
        """The `Rules` in force, or for a list a tuple of them. They cannot be changed: make another env."""
        return self._games.rules

    @property
    def opponent(self) -> Opponents:
        """A player or a list of them. Assign another, and it plays from each game's next episode on."""
        return self._games.opponent

    @opponent.setter
    def opponent(self, opponent: Opponents) -> None:
        self._games.opponent = opponent

    @property
    def opponent_weights(self) -> Weights:
        """How often each opponent is drawn in new episodes. None, as after a new list, is equally."""
        return self._games.opponent_weights

    @opponent_weights.setter
    def opponent_weights(self, weights: Weights) -> None:
        self._games.opponent_weights = weights

    @property
    def reset_infos(self) -> Infos:
        """The info with which each game began. Few read them, so the dicts are made when asked for."""
        columns = {key: column.copy() for key, column in self._first_infos.items()}
        return _rows(columns) if columns else [{} for _ in range(self.num_envs)]

    @reset_infos.setter
    def reset_infos(self, _: Infos) -> None:
        self._first_infos: dict[str, Any] = {}

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seed the next reset: game i gets `seed + i`, or its own entry of a list."""
        if seed is None:
            return super().seed()
        self._seeds = np.asarray(seeds_of_games(seed, learners_of(self))).tolist()
        return self._seeds

    def reset(self) -> Observations:
        """Start every game. `set_options` may give the first round's `deck`, `sizes` and `first`."""
        warn_of_rounding(self._dtype)
        first, games = self._options[0], np.arange(self.num_envs)
        alike = all(each is first or not (each or first) for each in self._options)
        if alike or not learners_of(self).dealt:
            observations = self._restart(games >= 0, self._seeds, first)
        for game, options in enumerate(() if alike else self._options):
            observations = self._restart(games == game, self._seeds, options)
        self._reset_seeds()
        self._reset_options()
        return observations.view(self._dtype)

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, Floats, Bools, Infos]:
        observations, rewards, terminated, truncated, columns = self._games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        infos = _rows(columns | {"TimeLimit.truncated": truncated & ~terminated})
        if done.any():
            seconds, ended = round(time.time() - self._started, 6), np.flatnonzero(done)
            episodes = zip(self._returns[ended].round(6).tolist(), self._lengths[ended].tolist(), strict=True)
            for game, (total, length) in zip(ended.tolist(), episodes, strict=True):
                infos[game]["terminal_observation"] = observations[game]
                infos[game]["episode"] = {"r": total, "l": length, "t": seconds}
            observations = self._restart(done, None, {})
        return observations.view(self._dtype), rewards, done, infos

    def action_masks(self) -> Bools:
        """The legal actions of every game."""
        return self._games.action_masks()

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        games = list(self._get_indices(indices))
        match method_name:
            case "action_masks":
                return self.action_masks() if indices is None else self.action_masks()[games]
            case "render":
                return [self._games._render(game, self.render_mode) for game in games]
            case "get_wrapper_attr":
                return self.get_attr(arguments[0], games)
            case "has_wrapper_attr":
                return [self.has_attr(arguments[0])] * len(games)
            case "set_wrapper_attr":
                self.set_attr(arguments[0], arguments[1], games)
                return [True] * len(games)
        raise AttributeError(f"The games share one engine, so {method_name} cannot be called on each.")

    def get_images(self) -> list[Any]:
        return [self._games._render(game, "rgb_array") for game in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = getattr(self if hasattr(self, attr_name) else self._games, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise AttributeError(
                f"The games share one engine, so {attr_name} can be set only for all of them. "
                "For a mix of opponents, set a list."
            )
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._games.close()

    def _restart(
        self, which: Bools, seeds: Sequence[int | None] | None, options: dict[str, Any]
    ) -> Observations:
        observations, columns = self._games.reset(seed=seeds, options={**options, "reset_mask": which})
        self._returns[which], self._lengths[which] = 0, 0
        games = np.flatnonzero(which)
        for key, column in columns.items():
            if key[0] != "_":
                self._first_infos.setdefault(key, column)[games] = column[games]
        return observations


def learners_of(envs: VecEnv) -> Learners:
    """The games, for this project's own trainer to seat and to checkpoint."""
    return envs._games._learners


def _rows(columns: dict[str, Any]) -> Infos:
    """A dict for each game, from a dict of arrays. They cost more than the games' step, hence the literal."""
    values = {key: rows if rows.ndim > 1 else rows.tolist() for key, rows in columns.items() if key[0] != "_"}
    usual = zip(values.pop("action_mask"), values.pop("seat"), values.pop("illegal_move"), strict=True)
    infos = [{"action_mask": mask, "seat": seat, "illegal_move": illegal} for mask, seat, illegal in usual]
    for key, column in values.items():
        for info, value in zip(infos, column, strict=True):
            info[key] = value
    return infos

"""The Gymnasium environments: one learner, with an opponent in every other seat."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trash_env.core.actions import checked_action, loses_on_illegal
from trash_env.core.observation import observation_high
from trash_env.core.seeds import checked_seed
from trash_env.core.state import DEFAULT_MAX_TURNS
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.opponents.learners import Learners, Outcome
from trash_env.policy import Policy, find_policy
from trash_env.render.modes import RENDER_FPS, RENDER_MODES, checked_render_mode, render_game
from trash_env.rules import RulesLike, make_rules
from trash_env.support.arrays import Bools, Floats, Int8s, Seeds
from trash_env.support.files import PathLike


def observation_box(players: int) -> spaces.Space[Any]:
    return spaces.Box(0, observation_high(players), dtype=np.int8)


def _learners(
    games: int,
    rules: RulesLike = "classic",
    opponent: Policy | PathLike = "greedy",
    seat: int | None = None,
    illegal: str = "lose",
    max_turns: int = DEFAULT_MAX_TURNS,
    **options: Any,
) -> Learners:
    table = make_rules(rules, **options)
    return Learners(games, table, [find_policy(opponent, table)], seat, loses_on_illegal(illegal), max_turns)


class TrashGymEnv(gymnasium.Env[Int8s, Any]):
    """Takes `rules`, `opponent`, `seat`, `illegal`, `max_turns` and any option of the rules."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._learners = _learners(1, **settings)
        self._running = False
        self.rules = self._learners.rules
        self.observation_space = observation_box(self.rules.players)
        self.action_space = spaces.Discrete(N_ACTIONS)

    def __copy__(self) -> "TrashGymEnv":
        return copy.deepcopy(self)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8s, dict[str, Any]]:
        outcome = self._learners.reset(_seeds(seed, self._learners), options)
        super().reset(seed=None if seed is None else checked_seed(seed))
        self._running = True
        return outcome.observations[0], self._show(outcome)

    def step(self, action: Any) -> tuple[Int8s, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise InputError("No game is running. Call reset() first.")
        outcome = self._learners.step([checked_action(action)])
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        self._running = not (terminated or truncated)
        return outcome.observations[0], float(outcome.rewards[0]), terminated, truncated, self._show(outcome)

    def action_masks(self) -> Bools:
        """The legal actions, as sb3-contrib asks for them."""
        mask: Bools = self._learners.masks()[0]
        return mask

    def render(self) -> Any:
        return _render(self._learners, 0, self.render_mode)

    def _show(self, outcome: Outcome) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return {
            "action_mask": outcome.masks[0],
            "seat": int(self._learners.seats[0]),
            "illegal_move": bool(outcome.illegal[0]),
        }


class TrashVectorEnv(VectorEnv[Int8s, Any, Any]):
    """`num_envs` of `TrashGymEnv` in one compiled batch. The action after an ending is ignored."""

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._learners = _learners(num_envs, **settings)
        self.rules = self._learners.rules
        self.num_envs = len(self._learners.states)
        self.single_observation_space = observation_box(self.rules.players)
        self.single_action_space = spaces.Discrete(N_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def __copy__(self) -> "TrashVectorEnv":
        return copy.deepcopy(self)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8s, dict[str, Any]]:
        """Game i gets `seed + i`, or its own entry of a list."""
        outcome = self._learners.reset(_seeds(seed, self._learners), options)
        super().reset(seed=seed if isinstance(seed, int) else None)
        return outcome.observations, self._infos(outcome)

    def step(self, actions: ArrayLike) -> tuple[Int8s, Floats, Bools, Bools, dict[str, Any]]:
        outcome = self._learners.step(actions)
        return (
            outcome.observations,
            outcome.rewards,
            outcome.terminated,
            outcome.truncated,
            self._infos(outcome),
        )

    def action_masks(self) -> Bools:
        return self._learners.masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(_render(self._learners, index, self.render_mode) for index in range(self.num_envs))

    def _infos(self, outcome: Outcome) -> dict[str, Any]:
        infos = {
            "action_mask": outcome.masks,
            "seat": self._learners.seats.copy(),
            "illegal_move": outcome.illegal,
        }
        return infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}


def _seeds(seed: int | Sequence[int] | None, learners: Learners) -> Seeds | None:
    count = len(learners.states)
    if seed is None and learners.dealt:
        return None
    if not isinstance(seed, list | tuple | np.ndarray):
        return np.uint64(checked_seed(seed)) + np.arange(count, dtype=np.uint64)
    if len(seed) != count:
        raise InputError(f"Expected one seed or a list of {count}, not of {len(seed)}.")
    return np.array([checked_seed(each) for each in seed], np.uint64)


def _render(learners: Learners, index: int, mode: str | None) -> Any:
    if not learners.dealt:
        raise InputError("No game is running. Call reset() first.")
    return render_game(learners.states, index, mode)

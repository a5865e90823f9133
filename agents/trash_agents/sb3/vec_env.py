"""Stable-Baselines3's VecEnv on the compiled engine."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike
from stable_baselines3.common import vec_env

from trash_agents.players.spaces import RULES_ATTRIBUTE
from trash_env.encoding import observation_box
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.opponents.learners import Learners, Outcome
from trash_env.opponents.task import Opponents, find_opponents, make_task
from trash_env.render.modes import checked_render_mode
from trash_env.rules import RulesLike
from trash_env.single_seat import (
    AgainstOpponents,
    Observations,
    checked_autoreset_mode,
    checked_step_limit,
    seeds_of_games,
    unchangeable,
)
from trash_env.support.arrays import Bools, Floats


class VecEnv(AgainstOpponents, vec_env.VecEnv):
    """`num_envs` games in one compiled batch, with the results of a `DummyVecEnv` of the Gymnasium env.

    Args:
        num_envs: How many games.
        rules: A preset's name, a TOML file, a dict of options or `Rules`.
        seed: Game i gets `seed + i` at the first reset. A model's own `seed` takes its place.
        opponent: A player or a list of them, as for the Gymnasium env. It can be assigned later.
        render_mode: `"ansi"` or `"rgb_array"`.
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        autoreset_mode: Only same-step, which is how Stable-Baselines3 restarts a game.
        **settings: `seat`, `illegal`, `max_turns`, `encoding`, `reward`, `values`, `skip_forced`,
            `mixed_layouts`, and any option of the rules. docs/environment.md explains each.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "classic",
        *,
        seed: int | None = None,
        opponent: Opponents = "greedy",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **settings: Any,
    ) -> None:
        if checked_autoreset_mode(autoreset_mode) is not AutoresetMode.SAME_STEP:
            raise InputError("autoreset_mode: Stable-Baselines3 needs a game to restart in the same step.")
        self.render_mode = checked_render_mode(render_mode)
        task = make_task(rules, **settings)
        self._learners = Learners(num_envs, task, find_opponents(opponent, task.rules))
        self._opponent = unchangeable(opponent)
        self._step_limit = checked_step_limit(max_episode_steps)
        self._steps = np.zeros(len(self._learners.states), np.int64)
        self._actions: ArrayLike = ()
        box = observation_box(task.rules, task.ranks)
        # A model keeps its spaces, and a zip shows their attributes as JSON: so both know their rules.
        setattr(box, RULES_ATTRIBUTE, task.rules.model_dump(mode="json"))
        super().__init__(len(self._steps), box, spaces.Discrete(N_ACTIONS))
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seed the next reset: game i gets `seed + i`, or its own entry of a list."""
        if seed is None:
            return super().seed()
        self._seeds = np.asarray(seeds_of_games(seed, self._learners)).tolist()
        return self._seeds

    def reset(self) -> Observations:
        """Start every game. `set_options` may give the first round's `deck`, `sizes` and `first`."""
        options = self._options[0]
        if not all(_same_options(each, options) for each in self._options):
            raise InputError("The games share one engine, so set_options takes one dict for all of them.")
        outcome = self._learners.reset(seeds_of_games(self._seeds, self._learners), options)
        self._reset_seeds()
        self._reset_options()
        self._steps[:] = 0
        return outcome.observations

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, Floats, Bools, list[dict[str, Any]]]:
        learners = self._learners
        outcome = learners.step(self._actions)
        if self._step_limit is not None:
            self._steps += 1
            outcome.truncated[self._steps >= self._step_limit] = True
            learners.ended |= outcome.truncated
        done = learners.ended.copy()
        self._steps[done] = 0
        observations = learners.restart_ended().observations if done.any() else outcome.observations
        return observations, outcome.rewards, done, _infos(outcome, done)

    def action_masks(self) -> Bools:
        """The legal actions of every game."""
        return self._learners.masks()

    def env_method(self, method_name: str, *_: Any, indices: Any = None, **__: Any) -> Any:
        games = None if indices is None else list(self._get_indices(indices))
        if method_name == "action_masks":
            return self.action_masks() if games is None else self.action_masks()[games]
        if method_name == "render":
            return [self._render(game, self.render_mode) for game in self._get_indices(indices)]
        raise AttributeError(f"The games have the methods action_masks and render, not {method_name}.")

    def get_images(self) -> list[Any]:
        return [self._render(game, "rgb_array") for game in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if attr_name != "opponent" or set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise AttributeError("The games share one engine: only opponent can be set, for all of them.")
        self.opponent = value

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""


def learners_of(envs: VecEnv) -> Learners:
    """The games, for this project's own trainer to seat and to checkpoint."""
    return envs._learners


def _infos(outcome: Outcome, done: Bools) -> list[dict[str, Any]]:
    """Only what is needed, since a dict for each game costs more than its step."""
    infos: list[dict[str, Any]] = (
        [{} for _ in range(len(done))]
        if outcome.luck is None
        else [{"luck": luck} for luck in outcome.luck.tolist()]
    )
    games = np.flatnonzero(done)
    cut_short = (outcome.truncated & ~outcome.terminated)[games]
    endings = zip(
        outcome.observations[games], cut_short.tolist(), outcome.illegal[games].tolist(), strict=True
    )
    for game, (last, truncated, illegal) in zip(games.tolist(), endings, strict=True):
        infos[game] |= {
            "terminal_observation": last,
            "TimeLimit.truncated": truncated,
            "illegal_move": illegal,
        }
    return infos


def _same_options(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return first is second or (
        first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)
    )

"""The Gymnasium environments: one learner, with an opponent in every other seat."""

import copy
import dataclasses
import inspect
import os
import traceback
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from trash_env.core.actions import checked_action
from trash_env.core.dealing import following_seeds
from trash_env.core.seeds import checked_seed
from trash_env.core.weighted import Weights
from trash_env.encoding import observation_box
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.opponents.learners import Learners, Outcome
from trash_env.opponents.one_learner import OneLearner
from trash_env.opponents.task import Opponents, find_opponents, is_list_of_players, make_task
from trash_env.render.modes import RENDER_FPS, RENDER_MODES, checked_render_mode, render_game
from trash_env.support.arrays import Bools, Floats, Seeds
from trash_env.support.settings import choose, count_between

Observations = NDArray[Any]
SeedOrSeeds = int | Sequence[int | None] | None
_ASSIGNED = -1
ROUNDED = (
    "VecNormalize keeps the int8 space of raw observations, so Stable-Baselines3 rounds what it normalised "
    'before it learns from it. Give it norm_obs=False, or give the env encoding="ranks".'
)
_NOT_RUNNING = "No game is running. Call reset() first."


class AgainstOpponents:
    """What the single, the vector and the Stable-Baselines3 environments have in common."""

    _learners: Learners
    _opponent: Opponents
    _opponent_weights: tuple[float, ...] | None
    _tells_draws: bool
    """Whether the info says what was drawn, which it does if the rules or the opponents are a list."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds the policy that was made of a model, whose own env and logger cannot be copied."""
        several = self._opponent if type(self._opponent) is tuple else None
        pairs = zip(several or [self._opponent], self._learners.opponents, strict=False)
        kept = tuple(given if isinstance(given, str | os.PathLike) else made[0] for given, made in pairs)
        state: dict[str, Any] = vars(self) | {"_opponent": kept if several else kept[0]}
        if (spec := state.get("spec")) and "opponent" in spec.kwargs:
            state["spec"] = dataclasses.replace(spec, kwargs=spec.kwargs | {"opponent": state["_opponent"]})
        return state

    @property
    def rules(self) -> Any:
        """The `Rules` in force, or for a list a tuple of them. They cannot be changed: make another env."""
        return self._learners.task.rules.as_given

    @property
    def opponent(self) -> Opponents:
        """A player or a list of them. Assign another, and it plays from each game's next episode on."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: Opponents) -> None:
        self._learners.change_opponents(find_opponents(opponent, self._learners.task.rules))
        self._note_opponents(opponent, None)

    @property
    def opponent_weights(self) -> Weights:
        """How often each opponent is drawn in new episodes. None, as after a new list, is equally."""
        return self._opponent_weights

    @opponent_weights.setter
    def opponent_weights(self, weights: Weights) -> None:
        self._learners.weigh_opponents(weights)
        self._opponent_weights = None if weights is None else tuple(map(float, weights))

    def _note_opponents(self, opponent: Opponents, weights: Weights) -> None:
        # A list as a tuple, so that appending to `env.opponent` fails instead of doing nothing.
        self._opponent = tuple(opponent) if type(opponent) is list else opponent
        self._tells_draws = self._learners.task.rules.is_list or is_list_of_players(opponent)
        self.opponent_weights = weights

    def _infos(self, outcome: Outcome) -> dict[str, Any]:
        learners = self._learners
        infos = {"action_mask": outcome.masks, "seat": learners.seats.copy(), "illegal_move": outcome.illegal}
        if learners.task.ranks is not None:
            infos["raw_observation"] = outcome.raw_observations
        if self._tells_draws:
            infos["rule_index"], infos["opponents"] = learners.entries.copy(), learners.places.copy()
        return infos if outcome.luck is None else infos | {"luck": outcome.luck}

    def _render(self, index: int, mode: str | None) -> Any:
        if not self._learners.dealt:
            raise InputError(_NOT_RUNNING)
        return render_game(self._learners.states, index, mode)


class _SeededAsInGymnasium(AgainstOpponents):
    """`np_random_seed` repeats the games, and a generator that is assigned to `np_random` deals them."""

    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _has_begun = False

    @property
    def np_random_seed(self) -> int:
        if self._np_random_seed is None:  # Gymnasium's own would be too large for a game
            self._np_random, self._np_random_seed = seeding.np_random(checked_seed(None))
        return self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(checked_seed(None))
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, _ASSIGNED

    def _shown(self: Any, info: dict[str, Any]) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return info

    def _deal(
        self, seed: SeedOrSeeds, options: Mapping[str, Any] | None, which: Bools | None = None
    ) -> Outcome:
        dealing = seed
        if seed is None and self.np_random_seed == _ASSIGNED:
            dealing = int(self.np_random.integers(2**63))
        elif seed is None and not self._has_begun:
            dealing = self.np_random_seed
        seeds = seeds_of_games(dealing, self._learners)
        outcome = self._learners.reset(seeds, options, which)
        if seed is not None and seeds is not None:
            self._np_random, self._np_random_seed = seeding.np_random(int(seeds[0]))
        self._has_begun = True
        return outcome


class TrashGymEnv(_SeededAsInGymnasium, gymnasium.Env[Observations, Any]):
    """One learner against `opponent`. Make it with `gymnasium.make("trash_env:Trash-v0", ...)`.

    Args:
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        opponent: A player's name, a policy file, an object with `act`, or a list of those to draw from.
        opponent_weights: How often each of that list is drawn; by default equally.
        **settings: `rules`, `rule_weights`, `seat`, `illegal`, `max_turns`, `encoding`, `reward`, `values`,
            `skip_forced`, `mixed_layouts`, and any option of the rules. docs/environment.md explains each.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012
    _learners: OneLearner

    def __init__(
        self,
        render_mode: str | None = None,
        *,
        opponent: Opponents = "greedy",
        opponent_weights: Weights = None,
        **settings: Any,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        task = make_task(**settings)
        self._learners = OneLearner(task, find_opponents(opponent, task.rules))
        self._note_opponents(opponent, opponent_weights)
        self._running, self._seat = False, 0
        self.observation_space = observation_box(task.rules.rule_sets[0], task.ranks)
        self.action_space = spaces.Discrete(N_ACTIONS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start a game. `options` may give the first round's `deck`, `sizes` and `first`."""
        if not self._has_begun:
            warn_of_rounding(self.observation_space.dtype)
        outcome = self._deal(seed, options)
        self._running, self._seat = True, int(self._learners.seats[0])
        return outcome.observations[0], self._shown(_infos_of(self._infos(outcome), 0))

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and the opponents' replies up to its next decision."""
        learners = self._learners
        if not (self._running and learners.dealt):
            raise InputError(_NOT_RUNNING)
        number = action if type(action) is int and 0 <= action < N_ACTIONS else checked_action(action)
        if learners.task.reward == "outcome":
            observation, mask, reward, terminated, truncated, illegal = learners.step_one(number)
            info = {"action_mask": mask, "seat": self._seat, "illegal_move": illegal}
            if learners.task.ranks is not None:
                info["raw_observation"], observation = (
                    observation,
                    learners.task.ranks.encode(observation[None], learners.entries)[0],
                )
            if self._tells_draws:
                info["rule_index"], info["opponents"] = learners.entries.item(), learners.places[0].copy()
        else:
            outcome = learners.step([number])
            observation, info = outcome.observations[0], _infos_of(self._infos(outcome), 0)
            reward, terminated, truncated = (
                outcome.rewards.item(),
                outcome.terminated.item(),
                outcome.truncated.item(),
            )
        self._running = not (terminated or truncated)
        return observation, reward, terminated, truncated, self._shown(info)

    def action_masks(self) -> Bools:
        """The legal actions, as sb3-contrib asks for them."""
        mask: Bools = self._learners.masks()[0]
        return mask

    def render(self) -> Any:
        return self._render(0, self.render_mode)


class TrashVectorEnv(_SeededAsInGymnasium, VectorEnv[Observations, Any, Any]):
    """`num_envs` of `TrashGymEnv` in one compiled batch, with the results of Gymnasium's `SyncVectorEnv`.

    Make it with `gymnasium.make_vec("trash_env:Trash-v0", num_envs, ...)`.

    Args:
        num_envs: How many games.
        render_mode: As for `TrashGymEnv`.
        opponent: As for `TrashGymEnv`.
        opponent_weights: As for `TrashGymEnv`.
        autoreset_mode: One of Gymnasium's. By default the step after an ending only restarts the game.
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        **settings: As for `TrashGymEnv`.
    """

    metadata = TrashGymEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        *,
        opponent: Opponents = "greedy",
        opponent_weights: Weights = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        task = make_task(**settings)
        self._learners = Learners(num_envs, task, find_opponents(opponent, task.rules))
        self._note_opponents(opponent, opponent_weights)
        self._by_game: dict[str, tuple[Any, ...]] = {}
        self.autoreset_mode = checked_autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._step_limit = checked_step_limit(max_episode_steps)
        self.num_envs = len(self._learners.states)
        self._steps = np.zeros(self.num_envs, np.int64)
        self.single_observation_space = observation_box(task.rules.rule_sets[0], task.ranks)
        self.single_action_space = spaces.Discrete(N_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: SeedOrSeeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Game i gets `seed + i`, or its own entry of a list, where None goes on with its own sequence.

        `options["reset_mask"]` chooses which games start. Other options are those of the single env.
        """
        which = None
        if isinstance(options, Mapping) and "reset_mask" in options:
            which = self._checked_reset_mask(options["reset_mask"])
            options = {key: value for key, value in options.items() if key != "reset_mask"}
        outcome = self._deal(seed, options, which)
        self._steps[slice(None) if which is None else which] = 0
        return outcome.observations, self._shown(self._vector_infos(outcome, which))

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Bools, Bools, dict[str, Any]]:
        """Play one action in each game, and the opponents' replies."""
        learners = self._learners
        if self.autoreset_mode is AutoresetMode.DISABLED and learners.ended.any():
            raise InputError(
                f"Game {learners.ended.argmax()} has ended, and autoreset is off. Give reset a reset_mask."
            )
        restarts = learners.ended.copy()
        outcome = learners.step(actions)
        if self._step_limit is not None:
            self._steps = np.where(restarts, 0, self._steps + 1)
            outcome.truncated[self._steps >= self._step_limit] = True
            learners.ended |= outcome.truncated
        observations, infos = outcome.observations, self._vector_infos(outcome)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and learners.ended.any():
            observations, infos = self._restart_at_once(outcome)
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, self._shown(infos)

    def action_masks(self) -> Bools:
        """The legal actions of every game."""
        return self._learners.masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(self._render(index, self.render_mode) for index in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The single env's attribute, or the result of its method, for each game."""
        if name in ("reset", "step"):
            raise InputError(f"The games are one batch: call its own {name}().")
        if name in self._by_game:
            return self._by_game[name]
        found = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        result = found(*args, **kwargs) if inspect.ismethod(found) else found
        return tuple(result) if name in ("action_masks", "render") else (result,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """As `call`, without arguments."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """One value, or a list with one for each game. The env's own attributes are alike in all games."""
        each = tuple(values) if isinstance(values, list | tuple) else (values,) * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"Expected one value or a list of {self.num_envs}, not of {len(each)}.")
        if not hasattr(self, name):
            self._by_game[name] = each
        elif all(value == each[0] for value in each):
            setattr(self, name, each[0])
        else:
            raise InputError(
                f"The games are one batch, and share one {name}. For opponents that each episode draws "
                "from, assign a list to `envs.unwrapped.opponent`, and their weights to `opponent_weights`."
            )

    def _restart_at_once(self, last: Outcome) -> tuple[Observations, dict[str, Any]]:
        ended = self._learners.ended.copy()
        final_observations = np.full(self.num_envs, None, object)
        for game in np.flatnonzero(ended):
            final_observations[game] = last.observations[game]
        finals = {"final_obs": final_observations, "final_info": self._vector_infos(last, ended)}
        first = self._learners.restart_ended()
        self._steps[ended] = 0
        if last.luck is not None:
            first = first._replace(luck=np.where(ended, np.float32(0), last.luck))
        return first.observations, self._vector_infos(first) | finals | {
            f"_{key}": ended.copy() for key in finals
        }

    def _vector_infos(self, outcome: Outcome, which: Bools | None = None) -> dict[str, Any]:
        """As Gymnasium gathers them: zero for a game that has nothing to tell, and a mask for each key."""
        infos = self._infos(outcome)
        if which is None:
            return infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}
        return {key: (rows.T * which).T for key, rows in infos.items()} | {
            f"_{key}": which.copy() for key in infos
        }

    def _checked_reset_mask(self, mask: Any) -> Bools:
        which = np.array(mask)
        if which.shape != (self.num_envs,) or which.dtype != np.bool_ or not which.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, at least one of them True.")
        if not self._learners.dealt and not which.all():
            raise InputError("Not every game is running. Call reset() without reset_mask first.")
        return which


def warn_of_rounding(dtype: object) -> None:
    """It looks among the callers, because a wrapper does not make itself known to the env that it wraps."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()) if dtype == np.int8 else ():
        caller = frame.f_locals["self"] if frame.f_code.co_qualname == "VecNormalize.reset" else None
        if caller and caller.norm_obs and caller.training:
            warnings.warn(ROUNDED, stacklevel=1)


def _infos_of(infos: dict[str, Any], game: int) -> dict[str, Any]:
    return {key: rows[game] if rows.ndim > 1 else rows[game].item() for key, rows in infos.items()}


def checked_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    modes = {spelling: each for each in AutoresetMode for spelling in (each.name, each.value)}
    return modes[choose(mode, modes, "autoreset_mode")]


def checked_step_limit(steps: int | None) -> int | None:
    # Gymnasium takes -1 for no limit.
    return None if steps is None or steps == -1 else count_between(steps, 1, 2**62, "max_episode_steps")


def seeds_of_games(seed: SeedOrSeeds, learners: Learners) -> Seeds | None:
    count = len(learners.states)
    if seed is None and learners.dealt:
        return None
    seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
    if not isinstance(seed, list | tuple | range):
        return np.uint64(checked_seed(seed)) + np.arange(count, dtype=np.uint64)
    if len(seed) != count:
        raise InputError(f"Expected one seed or a list of {count}, not of {len(seed)}.")
    own = following_seeds(learners.states) if learners.dealt else [None] * count
    return np.array(
        [checked_seed(own[game] if each is None else each) for game, each in enumerate(seed)], np.uint64
    )

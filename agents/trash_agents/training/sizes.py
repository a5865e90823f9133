"""Whether a recipe's checkpoint can be read back, and whether its training can fit in memory."""

import contextlib
import math
import os
from pathlib import Path

from trash_agents.network.features import FeatureSpec
from trash_agents.network.policy_file import MAX_POLICY_BYTES
from trash_agents.training.recipe import SELF, Recipe, lookahead_info, ppo_info
from trash_env.core.observation import observation_size
from trash_env.core.state import STATE
from trash_env.encoding import RankEncoding
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.support.settings import canonical

_FLOAT = 4
_HEADER = 100_000
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def refuse_if_too_large(recipe: Recipe, *, on_this_machine: bool = True) -> None:
    network = "ppo.hidden" if recipe.trainer == "ppo" else "lookahead.width"
    if (size := checkpoint_bytes(recipe)) > MAX_POLICY_BYTES:
        raise InputError(
            f"This recipe's checkpoint would take {size / 1e6:,.0f} MB, and one of more than "
            f"{MAX_POLICY_BYTES // 10**6} MB cannot be read back. Lower {network}"
            f"{' or ppo.frozen_copies' * bool(_frozen_copies(recipe))}."
        )
    if on_this_machine and (needed := least_memory(recipe)) > (there := machine_memory()):
        raise InputError(
            f"This recipe needs at least {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{there / 1e9:,.1f}. Lower batch_size, games, horizon or {network}."
        )


def checkpoint_bytes(recipe: Recipe) -> int:
    """A little more than the checkpoint takes."""
    games = getattr(recipe, recipe.trainer).games
    a_game = STATE.itemsize + _observation_bytes(recipe) + 64
    # Adam keeps two moments for each parameter, and PPO has a value network as large as its policy.
    copies = 3 * 2 + _frozen_copies(recipe) if recipe.trainer == "ppo" else 3
    return _HEADER + games * a_game + (copies * _policy_parameters(recipe) + _soap_numbers(recipe)) * _FLOAT


def least_memory(recipe: Recipe) -> int:
    """Less than training takes: the networks, one update's steps, and one batch's activations."""
    settings, players = getattr(recipe, recipe.trainer), recipe.rules.players
    steps, observation = settings.games * settings.horizon, observation_size(players)
    if recipe.trainer == "ppo":
        activations = observation + 2 * sum(recipe.ppo.hidden)
    else:
        spec = FeatureSpec.of(recipe.rules, recipe.rules)
        activations = players * (spec.seat_width + 3 * recipe.lookahead.width)
    on_a_gpu = canonical(recipe.device).startswith("cuda")
    batch = 0 if on_a_gpu else min(settings.batch_size, steps) * activations * _FLOAT
    return (
        2 * checkpoint_bytes(recipe) + steps * (_observation_bytes(recipe) + (N_ACTIONS + 4) * _FLOAT) + batch
    )


def machine_memory() -> float:
    """The least of the limits that the system tells of, and infinite if it tells of none."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ImportError, OSError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)


def _policy_parameters(recipe: Recipe) -> int:
    info = ppo_info(recipe) if recipe.trainer == "ppo" else lookahead_info(recipe)
    return sum(map(math.prod, info.shapes().values()))


def _soap_numbers(recipe: Recipe) -> int:
    """SOAP keeps two square matrices for each side of each tensor."""
    if recipe.trainer != "lookahead" or recipe.lookahead.optimiser != "soap":
        return 0
    return sum(2 * side**2 for shape in lookahead_info(recipe).shapes().values() for side in shape)


def _observation_bytes(recipe: Recipe) -> int:
    if recipe.trainer == "ppo" and recipe.ppo.encoding == "ranks":
        return RankEncoding.of(recipe.rules).width * _FLOAT
    return observation_size(recipe.rules.players)


def _frozen_copies(recipe: Recipe) -> int:
    selves = sum(canonical(name) == SELF for name in recipe.opponents)
    return selves * recipe.ppo.frozen_copies if recipe.trainer == "ppo" else 0

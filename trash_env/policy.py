"""What the environments ask of an opponent."""

import os
from importlib.metadata import entry_points
from typing import Any, Protocol

from numpy.typing import ArrayLike

from trash_env.core.actions import checked_actions, refuse_illegal
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.arrays import Int8s, Ints, Seeds
from trash_env.support.files import PathLike


class Policy(Protocol):
    """Anything that turns a batch of observations and masks into one action each."""

    def act(self, observations: Int8s, masks: Int8s, /) -> ArrayLike: ...


def find_policy(player: Policy | PathLike, rules: Rules) -> Policy:
    """The policy itself, or the one that a name or a path stands for."""
    if isinstance(player, str | os.PathLike):
        # An entry point, so that this package never imports the agents.
        loaders = entry_points(group="trash_env.policies", name="load")
        if not loaders:
            raise InputError("Players can be named only when trash-env is installed: run pip install.")
        policy: Policy = loaders["load"].load()(player, rules=rules)
        return policy
    if not callable(getattr(player, "act", None)):
        raise InputError(f"A player is a name, a path or has act(observations, masks); {player!r} is none.")
    return player


def ask(policy: Any, observations: Int8s, masks: Int8s, legal_bits: Ints, noise: Seeds, who: str) -> Ints:
    """The policy's actions, checked.

    A policy that has `act_with_noise` takes its randomness from one word a decision, which makes a game
    independent of the others in its batch.
    """
    if hasattr(policy, "act_with_noise"):
        answer = policy.act_with_noise(observations, masks, noise)
    else:
        answer = policy.act(observations, masks)
    try:
        actions = checked_actions(answer, len(masks))
    except InputError as error:
        raise InputError(f"The answer of {who} is refused. {error}") from None
    refuse_illegal(actions, legal_bits, who)
    return actions

"""What the environments ask of an opponent."""

import contextlib
import functools
import inspect
import itertools
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from importlib.metadata import entry_points
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from trash_env.core.actions import checked_actions, refuse_illegal
from trash_env.core.observation import checked_decisions
from trash_env.core.seeds import checked_seed
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.arrays import Int8s, Ints, Seeds
from trash_env.support.files import PathLike


class Policy(Protocol):
    """Anything that turns a batch of observations and masks into one action each."""

    def act(self, observations: Int8s, masks: Int8s, /) -> ArrayLike:
        """One legal action for each row of raw observations and of masks."""


class BasePolicy(ABC):
    """The base of the policies that we ship. It checks what it is given, and keeps its own generator."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._bits = np.random.SFC64(checked_seed(seed))

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Ints:
        """One action for each row, or a single action for a single observation. An all-zero mask gives 0."""
        seen, legal = checked_decisions(observations, masks, self.rules.players)
        actions = self.act_with_noise(seen, legal, self._bits.random_raw(len(seen)))
        return actions[0] if np.ndim(observations) == 1 else actions

    @abstractmethod
    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        """As `act`, on checked input, and safe across threads.

        Each row's random choices come from its 64 bits of `noise`, so a game does not depend on its batch.
        """

    def likeness(self) -> Hashable:
        """Where this is equal for one player under two sets of rules, either policy may play both."""
        return self


_BUILT_IN_ACT = BasePolicy.act


@functools.cache
def from_agents(name: str) -> Callable[..., Any]:
    """A function of `trash_agents`, found by entry point so that this package never imports upward."""
    found = entry_points(group="trash_env.policies", name=name)
    if not found:
        raise InputError("Named players and values need trash-env to be installed: run pip install again.")
    function: Callable[..., Any] = found[name].load()
    return function


def find_policy(player: Policy | PathLike, rules: Rules) -> Policy:
    """The policy itself, or the one that a name, a path or a model stands for."""
    # A torch module's `act` may be for something else, which `load` finds out.
    if has_act(player) and not hasattr(player, "forward"):
        own = getattr(player, "rules", None)
        check_rules(type(player).__name__, own, rules, fits_any_table=not is_built_in(player))
        return cast(Policy, player)
    policy: Policy = from_agents("load")(player, rules=rules)
    return policy


def policies_for(rule_sets: Sequence[Rules], make: Callable[[Rules], Any]) -> list[Policy]:
    """One player under each set of rules: one object wherever that plays alike, since calls are costly."""
    with _one_notice():
        made = {rules: make(rules) for rules in dict.fromkeys(rule_sets)}
    alike: dict[Hashable, Policy] = {}
    return [
        alike.setdefault(policy.likeness() if is_built_in(policy) else id(policy), policy)
        for policy in map(made.__getitem__, rule_sets)
    ]


@contextlib.contextmanager
def _one_notice() -> Iterator[None]:
    """A player that is for other rules would say so for every entry of a list."""
    logger, count = logging.getLogger(__name__), itertools.count()

    def is_first(_: logging.LogRecord) -> bool:
        return next(count) == 0

    logger.addFilter(is_first)
    try:
        yield
    finally:
        logger.removeFilter(is_first)


def has_act(player: object) -> bool:
    """Whether it has an `act` that can be given observations and masks."""
    act = getattr(player, "act", None)
    if not callable(act):
        return False
    try:
        inspect.signature(act).bind(None, None)
    except TypeError:
        return False
    except ValueError:  # compiled functions may have no signature
        pass
    return True


def check_rules(name: str, own: object, rules: Rules, *, fits_any_table: bool) -> None:
    """Refuse a player at a table of another size than its `own` rules have, and mention other differences."""
    if not isinstance(own, Rules) or own == rules:
        return
    if own.players != rules.players and not fits_any_table:
        raise InputError(
            f"{name} is for {own.players} players, and the table has {rules.players}. "
            f"Set players={own.players}, or take a policy for this table."
        )
    # A move is chosen for the round, so the length of the match hardly matters to it.
    if set(own.differences(rules)) - {"shrink", "rounds_to_win"}:
        logging.getLogger(__name__).warning("%r is for %s, and plays %s here.", name, own, rules)


def is_built_in(policy: object) -> bool:
    """Whether `act` is known to be ours, unchanged, so that `act_with_noise` may stand in for it.

    A wrapper, a subclass or a patched object is the user's player, whatever attributes it has.
    """
    kind = type(policy)
    return (
        issubclass(kind, BasePolicy)
        and kind.__module__.startswith("trash_agents.")
        and kind.act is _BUILT_IN_ACT
        and "act" not in vars(policy)
    )


def ask(policy: Any, observations: Int8s, masks: Int8s, legal_bits: Ints, noise: Seeds, who: str) -> Ints:
    """The policy's actions, checked, in an array that the policy does not hold."""
    if is_built_in(policy):
        answer = policy.act_with_noise(observations, masks, noise)
    else:
        # Another's policy may keep or overwrite what it is given.
        answer = policy.act(observations.copy(), masks.copy())
    try:
        actions = checked_actions(answer, len(masks), copy=True)
    except InputError as error:
        raise InputError(f"The answer of {who} is refused. {error}") from None
    refuse_illegal(actions, legal_bits, who)
    return actions

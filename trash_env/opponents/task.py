"""The keywords that the Gymnasium, vector and Stable-Baselines3 environments share."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trash_env.core.actions import loses_on_illegal
from trash_env.core.dealing import BY_SEAT
from trash_env.core.rule_list import RuleList, RulesOrList
from trash_env.core.state import DEFAULT_MAX_TURNS, NOBODY
from trash_env.core.values import ValueFunction
from trash_env.core.weighted import Weights
from trash_env.encoding import Encoder, encoder
from trash_env.errors import InputError, UnknownKeyword
from trash_env.policy import Policy, find_policy, from_agents, policies_for
from trash_env.rules import Rules
from trash_env.support.files import PathLike
from trash_env.support.settings import canonical, choose, count_between, keywords, switch

REWARDS = ("outcome", "luck_free", "regret")
MAX_OPPONENTS = 127  # a place in the list is int8

Opponents = Policy | PathLike | Sequence[Policy | PathLike]
Opponent = Sequence[Policy]
"""One player, as a policy for each entry of the list of rules."""


@dataclass(frozen=True)
class Task:
    """What a learner is asked, shown and paid."""

    rules: RuleList
    seat: int
    """NOBODY if each game draws it."""
    loses_on_illegal: bool
    ranks: Encoder | None
    reward: str
    values: Sequence[ValueFunction]
    """By entry of the list of rules, for every reward but the outcome."""
    skip_forced: bool
    mixed_layouts: bool | str


def make_task(
    rules: RulesOrList = "classic",
    *,
    rule_weights: Weights = None,
    seat: int | None = None,
    illegal: str = "lose",
    max_turns: int = DEFAULT_MAX_TURNS,
    encoding: str = "raw",
    reward: str = "outcome",
    values: Any = None,
    skip_forced: bool = False,
    mixed_layouts: bool | str = False,
    **options: Any,
) -> Task:
    options = rule_options(options, ("opponent", "opponent_weights", *(make_task.__kwdefaults__ or ())))
    listed = RuleList(rules, rule_weights, max_turns, options)
    reward = choose(reward, REWARDS, "reward")
    if reward == "outcome" and values is not None:
        raise InputError('values would be ignored: only reward="luck_free" and "regret" use them.')
    return Task(
        listed,
        NOBODY if seat is None else count_between(seat, 0, listed.players - 1, "seat"),
        loses_on_illegal(illegal),
        encoder(encoding, *listed.rule_sets),
        reward,
        [from_agents("values")(each, values) for each in listed.rule_sets if reward != "outcome"],
        switch(skip_forced, "skip_forced"),
        _layout_mix(mixed_layouts),
    )


def _layout_mix(mix: object) -> bool | str:
    if isinstance(mix, str) and canonical(mix) == BY_SEAT:
        return BY_SEAT
    return switch(mix, f"mixed_layouts, unless it is {BY_SEAT!r},")


def rule_options(options: dict[str, Any], own: Sequence[str]) -> dict[str, Any]:
    """The keywords that are left for the rules. A misspelling of one of `own` is refused as that."""
    for key in keywords(options, (*Rules.model_fields, *own)):
        if key in own:
            raise InputError(f"Write the keyword {key} exactly so.")
    return options


def options_for_all_seats(options: dict[str, Any], own: Sequence[str]) -> dict[str, Any]:
    """`rule_options`, for the environments in which the caller plays every seat."""
    for key in ("opponent", "opponent_weights", "seat", "reward", "values", "mixed_layouts"):
        if key in options:
            raise UnknownKeyword(
                f"{key} is for one learner among opponents, and here the caller plays every seat. "
                'Use gymnasium.make_vec("trash_env:Trash-v0") for that.'
            )
    return rule_options(options, own)


def is_list_of_players(opponents: Opponents) -> bool:
    return isinstance(opponents, list | tuple) and not hasattr(opponents, "act")


def find_opponents(opponents: Opponents, rules: RuleList) -> list[Opponent]:
    """One opponent or a list of them, as policies."""
    listed: Any = opponents if is_list_of_players(opponents) else [opponents]
    count_between(len(listed), 1, MAX_OPPONENTS, "The number of opponents")
    return [policies_for(rules.rule_sets, functools.partial(find_policy, each)) for each in listed]

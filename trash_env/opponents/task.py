"""The keywords that the Gymnasium, vector and Stable-Baselines3 environments share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trash_env.core.actions import loses_on_illegal
from trash_env.core.state import DEFAULT_MAX_TURNS, NOBODY
from trash_env.core.values import ValueFunction
from trash_env.encoding import RankEncoding, encoder
from trash_env.errors import InputError, UnknownKeyword
from trash_env.opponents.seating import MAX_POLICIES
from trash_env.policy import Policy, find_policy, from_agents
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.files import PathLike
from trash_env.support.settings import choose, count_between, keywords, switch

REWARDS = ("outcome", "luck_free", "regret")

Opponents = Policy | PathLike | Sequence[Policy | PathLike]


@dataclass(frozen=True)
class Task:
    """What a learner is asked, shown and paid."""

    rules: Rules
    seat: int
    """NOBODY if each game draws it."""
    loses_on_illegal: bool
    max_turns: int
    ranks: RankEncoding | None
    reward: str
    values: ValueFunction | None
    """For every reward but the outcome."""
    skip_forced: bool
    mixed_layouts: bool


def make_task(
    rules: RulesLike = "classic",
    *,
    seat: int | None = None,
    illegal: str = "lose",
    max_turns: int = DEFAULT_MAX_TURNS,
    encoding: str = "raw",
    reward: str = "outcome",
    values: Any = None,
    skip_forced: bool = False,
    mixed_layouts: bool = False,
    **options: Any,
) -> Task:
    rules = make_rules(rules, **rule_options(options, ("opponent", *(make_task.__kwdefaults__ or ()))))
    reward = choose(reward, REWARDS, "reward")
    if reward == "outcome" and values is not None:
        raise InputError('values would be ignored: only reward="luck_free" and "regret" use them.')
    return Task(
        rules,
        NOBODY if seat is None else count_between(seat, 0, rules.players - 1, "seat"),
        loses_on_illegal(illegal),
        max_turns,
        encoder(encoding, rules),
        reward,
        None if reward == "outcome" else from_agents("values")(rules, values),
        switch(skip_forced, "skip_forced"),
        switch(mixed_layouts, "mixed_layouts"),
    )


def rule_options(options: dict[str, Any], own: Sequence[str]) -> dict[str, Any]:
    """The keywords that are left for the rules. A misspelling of one of `own` is refused as that."""
    for key in keywords(options, (*Rules.model_fields, *own)):
        if key in own:
            raise InputError(f"Write the keyword {key} exactly so.")
    return options


def options_for_all_seats(options: dict[str, Any], own: Sequence[str]) -> dict[str, Any]:
    """`rule_options`, for the environments in which the caller plays every seat."""
    for key in ("opponent", "seat", "reward", "values", "mixed_layouts"):
        if key in options:
            raise UnknownKeyword(
                f"{key} is for one learner among opponents, and here the caller plays every seat. "
                'Use gymnasium.make_vec("trash_env:Trash-v0") for that.'
            )
    return rule_options(options, own)


def find_opponents(opponents: Opponents, rules: Rules) -> list[Policy]:
    """One opponent or a list of them, as policies."""
    listed: Any = (
        opponents if isinstance(opponents, list | tuple) and not hasattr(opponents, "act") else [opponents]
    )
    count_between(len(listed), 1, MAX_POLICIES, "The number of opponents")
    return [find_policy(each, rules) for each in listed]

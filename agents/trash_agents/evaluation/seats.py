"""Seating the players: which rules they play, and the policy and name of each."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from trash_agents.players.loading import Player, is_model, load, rules_of
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import MAX_PLAYERS, PRESETS, Rules, RulesLike, make_rules
from trash_env.support.files import names_a_file, read_toml
from trash_env.support.settings import canonical


def rules_for(players: Sequence[Player], rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
    """The rules asked for, or else those of the first policy file, or else classic."""
    return make_rules(_given_or_recorded(players, rules), **options)


def rules_seating(players: Sequence[Player], rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
    """`rules_for`, with a seat for each player. Rules that state another number of seats are refused."""
    if isinstance(players, str) or not isinstance(players, Sequence) or not 1 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"Give a list of 1 to {MAX_PLAYERS} players, one for each seat.")
    rules = _given_or_recorded(players, rules)
    stated = "players" in map(canonical, options) or _states_its_seats(rules)
    seated = make_rules(rules, **options, **({} if stated else {"players": len(players)}))
    if seated.players != len(players):
        raise InputError(
            f"The table has {seated.players} seats. Name one player for each, not {len(players)}."
        )
    return seated


def policies_of(players: Sequence[Player], rules: Rules, seed: int) -> list[Policy]:
    """A player that is listed twice is one policy in two seats."""
    found: dict[object, Policy] = {}
    for each in players:
        if _key(each) not in found:
            found[_key(each)] = load(each, rules, seed)
    return [found[_key(each)] for each in players]


def name_of(player: Player) -> str:
    return os.fspath(player) if isinstance(player, str | os.PathLike) else type(player).__name__


def _key(player: Player) -> object:
    return player if isinstance(player, str | os.PathLike) else id(player)


def _given_or_recorded(players: Sequence[Player], rules: RulesLike | None) -> RulesLike:
    if rules is not None:
        return rules
    recorded = (rules_of(each) for each in players if isinstance(each, str | os.PathLike) or is_model(each))
    return next(filter(None, recorded), "classic")


def _states_its_seats(rules: RulesLike) -> bool:
    if isinstance(rules, str | os.PathLike):
        rules = read_toml(rules) if names_a_file(rules, PRESETS) else {}
    return not isinstance(rules, Mapping) or "players" in (canonical(str(key)) for key in rules)

"""Seating the players: which rules they play, who meets whom, and the policy and name of each."""

import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from trash_agents.bots import BOTS
from trash_agents.players.loading import Player, load, rules_of
from trash_agents.solver import is_solved
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import MAX_PLAYERS, PRESETS, Rules, RulesLike, make_rules
from trash_env.support.files import names_a_file, read_toml
from trash_env.support.settings import canonical

MAX_ENTRANTS = 32


def rules_for(players: Sequence[Player], rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
    """The rules asked for, or else those of the first player that knows its own, or else classic."""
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


def lineups(players: Sequence[str], rules: Rules, *, round_robin: bool = False) -> list[list[str]]:
    """The line-ups to play, each with one player a seat. In a pairing, the second fills all other seats."""
    if len(players) > MAX_ENTRANTS:
        raise InputError(f"At most {MAX_ENTRANTS} players can be named, not {len(players)}.")
    if round_robin:
        return _round_robin(list(dict.fromkeys(players)), rules)
    named = list(players) or ["hard"]
    if rules.players == 1:
        return [[player] for player in named]
    if len(named) == 1:
        return [[*named, *[bot] * (rules.players - 1)] for bot in BOTS]
    return [named]


def _round_robin(players: list[str], rules: Rules) -> list[list[str]]:
    if len(players) < 2:
        players = list(dict.fromkeys([*players, "hard", *["solver"] * is_solved(rules), *reversed(BOTS)]))
    if rules.players == 1:
        return [[player] for player in players]
    pairs = itertools.combinations if rules.players == 2 else itertools.permutations
    return [[one, *[other] * (rules.players - 1)] for one, other in pairs(players, 2)]


def _key(player: Player) -> object:
    return player if isinstance(player, str | os.PathLike) else id(player)


def _given_or_recorded(players: Sequence[Player], rules: RulesLike | None) -> RulesLike:
    if rules is not None:
        return rules
    return next(filter(None, map(rules_of, players)), "classic")


def _states_its_seats(rules: RulesLike) -> bool:
    if isinstance(rules, str | os.PathLike):
        rules = read_toml(rules) if names_a_file(rules, PRESETS) else {}
    return not isinstance(rules, Mapping) or "players" in (canonical(str(key)) for key in rules)

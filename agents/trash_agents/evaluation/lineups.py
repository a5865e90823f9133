"""Seating the players: which rules they play, who meets whom, and the policy of each."""

import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from trash_agents.bots import BOTS
from trash_agents.players.loading import Player, Resolved, load, resolve
from trash_agents.solver import is_solved
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import PRESETS, Rules, RulesLike, make_rules
from trash_env.support.files import names_a_file, read_toml
from trash_env.support.settings import canonical

MAX_ENTRANTS = 32


def resolved(players: Sequence[Player]) -> list[Resolved]:
    """Each player, read once. One that is listed twice is the same object twice."""
    keys = [each if isinstance(each, str | os.PathLike) else id(each) for each in players]
    found = {key: resolve(each) for key, each in dict(zip(keys, players, strict=True)).items()}
    return [found[key] for key in keys]


def rules_for(players: Sequence[Resolved], rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
    """The rules asked for, or else those of the first player that knows its own, or else classic."""
    return make_rules(_given_or_recorded(players, rules), **options)


def rules_seating(players: Sequence[Resolved], rules: RulesLike | None, options: Mapping[str, Any]) -> Rules:
    """`rules_for`, with a seat for each player. Rules that state another number of seats are refused."""
    rules = _given_or_recorded(players, rules)
    stated = "players" in map(canonical, options) or _states_its_seats(rules)
    seated = make_rules(rules, **options, **({} if stated else {"players": len(players)}))
    if seated.players != len(players):
        raise InputError(
            f"The table has {seated.players} seats. Name one player for each, not {len(players)}."
        )
    return seated


def policies_of(players: Sequence[Resolved], rules: Rules, seed: int) -> list[Policy]:
    """A player that is listed twice is one policy in two seats."""
    found = {key: load(each, rules, seed) for key, each in {id(each): each for each in players}.items()}
    return [found[id(each)] for each in players]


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


def _given_or_recorded(players: Sequence[Resolved], rules: RulesLike | None) -> RulesLike:
    if rules is not None:
        return rules
    return next((each.rules for each in players if each.rules), "classic")


def _states_its_seats(rules: RulesLike) -> bool:
    if isinstance(rules, str | os.PathLike):
        rules = read_toml(rules) if names_a_file(rules, PRESETS) else {}
    return not isinstance(rules, Mapping) or "players" in (canonical(str(key)) for key in rules)

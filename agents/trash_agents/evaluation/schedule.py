"""Who meets whom, when the players named are not simply one for each seat."""

import itertools
from collections.abc import Sequence

from trash_agents.bots import BOTS
from trash_agents.solver import is_solved
from trash_env.errors import InputError
from trash_env.rules import Rules

MAX_ENTRANTS = 32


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

"""The chances of whole rounds and matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trash_agents.solver.positions import HERO, ONE_LAYER, RIVAL, Doubles, opening
from trash_agents.solver.scope import PLAYS, Pack, Style, opponent_style, require_solved
from trash_agents.solver.table import FIRST_ROW, PositionTable
from trash_env.dealing import checked_options
from trash_env.errors import InputError
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.settings import choose

Progress = Callable[[float], None]

_KEYS_AT_A_TIME = 100_000  # between reports of progress, and chances to press Ctrl-C
_DISCOVERY_SHARE = 0.25  # of the time


@dataclass(frozen=True)
class Solution:
    """The chances of player A, who moves first unless said. Tables are indexed [A's slots - 1][B's - 1]."""

    rules: Rules
    play: str
    against: str | None
    sizes: tuple[int, int]
    round: float
    match: float
    match_moving_second: float
    round_table: Doubles
    match_table: Doubles
    empty_stock_bound: float
    """The most that any of these figures changes if an empty stock counts as a win instead of a loss."""

    @property
    def match_alternating(self) -> float:
        """The share of matches that A wins if the players take turns to start."""
        return (self.match + self.match_moving_second) / 2

    def to_json(self) -> dict[str, Any]:
        return {
            "round": self.round,
            "match": self.match,
            "match_moving_second": self.match_moving_second,
            "match_alternating": self.match_alternating,
            "empty_stock_bound": self.empty_stock_bound,
            "rules": self.rules.model_dump(mode="json"),
            "play": self.play,
            "against": self.against,
            "sizes": list(self.sizes),
            "round_table": self.round_table.tolist(),
            "match_table": self.match_table.tolist(),
        }


def solve(
    rules: RulesLike = "classic",
    play: str = "steady",
    *,
    sizes: Sequence[int] | None = None,
    against: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Solution:
    """Exact chances for two players. `play` is steady, reply or perfect; `against` makes B a named bot."""
    table = make_rules(rules, **options)
    require_solved(table)
    play = choose(play, PLAYS, "way to play")
    mine, theirs = checked_options(table, {"sizes": sizes}).get("sizes", [table.layout] * 2)
    styles = PLAYS[play]
    if against is not None:
        if play == "perfect":
            raise InputError(
                f"In perfect play both sides are perfect. To face {against}, play reply or steady."
            )
        styles = styles[HERO], opponent_style(against, table)
    low, high = round_chances(table, styles, (0.0, 1.0), progress)
    rounds = (low + high) / 2
    matches = match_chances(table, rounds)
    bound = max((high - low).max(), (match_chances(table, high) - match_chances(table, low)).max())
    return Solution(
        rules=table,
        play=play,
        against=against,
        sizes=(mine, theirs),
        round=float(rounds[HERO, mine, theirs]),
        match=float(matches[HERO, mine, theirs]),
        match_moving_second=float(matches[RIVAL, mine, theirs]),
        round_table=rounds[HERO, 1:, 1:],
        match_table=matches[HERO, 1:, 1:],
        empty_stock_bound=float(bound),
    )


def round_chances(
    rules: Rules, styles: tuple[Style, Style], empty_stocks: Sequence[float], progress: Progress | None = None
) -> Doubles:
    """The hero's chance of a round, by the worth of an empty stock, who starts, and the two sizes."""
    report = progress or (lambda _: None)
    pack, sizes = Pack.of(rules), range(1, rules.layout + 1)
    deals = np.array([[opening(pack.wilds, pack.blanks, mine, theirs) for theirs in sizes] for mine in sizes])
    table, found = PositionTable(pack, styles), []
    roots = deals[..., 0].ravel()
    for done in range(len(roots)):
        found.append(table.discover(roots[done : done + 1]))
        report(_DISCOVERY_SHARE * (done / len(roots)) ** 2)
    keys = np.concatenate(found)
    del found
    keys.sort()
    layers = np.split(keys, np.searchsorted(keys, ONE_LAYER * np.array(sizes[1:], np.int64)))

    # A layer needs only the one below, so two halves of the table are written in turn.
    half = max(map(table.rows_for, layers))
    table.reserve(FIRST_ROW + 2 * half)
    chances = np.zeros((len(empty_stocks), 2, rules.layout + 1, rules.layout + 1))
    filled = 0
    for result, empty_stock in zip(chances, empty_stocks, strict=True):
        for mine, layer in zip(sizes, layers, strict=True):
            row = FIRST_ROW + mine % 2 * half
            for start in range(0, len(layer), _KEYS_AT_A_TIME):
                part = layer[start : start + _KEYS_AT_A_TIME]
                row = table.fill(part, row, empty_stock)
                filled += len(part)
                report(_DISCOVERY_SHARE + (1 - _DISCOVERY_SHARE) * filled / len(keys) / len(empty_stocks))
            openings, dead = deals[mine - 1].T.copy()
            for first in (HERO, RIVAL):
                result[first, mine, 1:] = table.chances(openings, dead, first)
    return chances


def match_chances(rules: Rules, rounds: Doubles) -> Doubles:
    """The hero's chance of the match, by who starts and the two sizes."""
    won, lost = stakes(rules, rounds)
    return rounds * won + (1 - rounds) * lost


def stakes(rules: Rules, rounds: Doubles) -> tuple[Doubles, Doubles]:
    """The hero's chance of the match after winning a round and after losing it, indexed as `rounds`.

    The first is always the greater, so the best play for the round is the best for the match.
    """
    won, lost = np.ones_like(rounds), np.zeros_like(rounds)

    def after(winner: int, first: int, mine: int, theirs: int) -> float:
        at = {"winner": winner, "loser": 1 - winner, "rotate": 1 - first}[rules.next_first], mine, theirs
        return float(rounds[at] * won[at] + (1 - rounds[at]) * lost[at])

    for mine, theirs, first in np.ndindex(rules.layout + 1, rules.layout + 1, 2):
        if rules.shrink and mine > 1:
            won[first, mine, theirs] = after(HERO, first, mine - 1, theirs)
        if rules.shrink and theirs > 1:
            lost[first, mine, theirs] = after(RIVAL, first, mine, theirs - 1)
    return won, lost

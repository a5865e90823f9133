"""The chances of whole rounds and matches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from trash_agents.solver.positions import HERO, ONE_LAYER, RIVAL, opening
from trash_agents.solver.reading import best_for_the_match, list_options
from trash_agents.solver.scope import PLAYS, Pack, Style, opponent_style, require_solved
from trash_agents.solver.solution import ActionValue, PositionSolution, Solution
from trash_agents.solver.table import FIRST_ROW, PositionTable
from trash_env.core.dealing import checked_options
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.position import PositionLike, read_position
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.settings import choose

Progress = Callable[[float], None]

_LOSS_AND_WIN = (0.0, 1.0)
_NO_POSITIONS = np.empty((0, 2), np.int64)
_KEYS_AT_A_TIME = 100_000  # between reports of progress, and chances to press Ctrl-C
_DISCOVERY_SHARE = 0.25  # of the time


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
    play, styles = _styles(table, play, against)
    mine, theirs = checked_options(table, {"sizes": sizes}).get("sizes", [table.layout] * 2)
    low, high = round_chances(table, styles, _LOSS_AND_WIN, progress).deals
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


def solve_position(
    position: PositionLike,
    play: str = "steady",
    *,
    against: str | None = None,
    progress: Progress | None = None,
) -> PositionSolution:
    """The value of each action in a position, given as `advise` takes it. The player to move is A."""
    typed, seen = read_position(position)
    rules, observations = typed.rules, seen["observation"][None]
    play, styles = _styles(rules, play, against)
    rows, actions, keys, dead = list_options(observations, rules, steady=False)
    found = round_chances(rules, styles, _LOSS_AND_WIN, progress, np.stack([keys, dead], axis=1))
    rounds, matches = np.full((2, 2, 1, N_ACTIONS), -np.inf)
    for bound, chances in enumerate(found.positions):
        np.maximum.at(rounds[bound, 0], actions, chances)
        won, lost = stakes(rules, found.deals[bound])
        best_for_the_match(observations, rows, actions, chances, won, lost, matches[bound])
    legal = np.flatnonzero(seen["action_mask"])
    low, high = np.stack([rounds[:, 0, legal], matches[:, 0, legal]], axis=2)
    values = map(ActionValue, legal.tolist(), *((low + high) / 2).T.tolist())
    return PositionSolution(rules, play, against, tuple(values), float((high - low).max()))


def _styles(rules: Rules, play: str, against: str | None) -> tuple[str, tuple[Style, Style]]:
    require_solved(rules)
    play = choose(play, PLAYS, "way to play")
    if against is None:
        return play, PLAYS[play]
    if play == "perfect":
        raise InputError(f"In perfect play both sides are perfect. To face {against}, play reply or steady.")
    return play, (PLAYS[play][HERO], opponent_style(against, rules))


class RoundChances(NamedTuple):
    """The hero's, for each worth of an empty stock."""

    deals: Doubles
    """Then by who starts, and the two sizes."""
    positions: Doubles


def round_chances(
    rules: Rules,
    styles: tuple[Style, Style],
    empty_stocks: Sequence[float],
    progress: Progress | None = None,
    positions: Ints = _NO_POSITIONS,
) -> RoundChances:
    """Solve every deal, and `positions` (rows of a key and its dead cards) with the hero to see a card."""
    report = progress or (lambda _: None)
    pack, sizes = Pack.of(rules), range(1, rules.layout + 1)
    deals = [opening(pack.wilds, pack.blanks, mine, theirs) for mine in sizes for theirs in sizes]
    roots, dead = np.concatenate([deals, positions]).T.copy()
    table, found = PositionTable(pack, styles), []
    for done in range(len(roots)):
        found.append(table.discover(roots[done : done + 1]))
        report(_DISCOVERY_SHARE * (done / len(roots)) ** 2)
    keys = np.concatenate(found)
    del found
    keys.sort()
    layers = np.split(keys, np.searchsorted(keys, ONE_LAYER * np.array(sizes)))

    # A layer needs only the one below, so two halves of the table are written in turn.
    half = max(map(table.rows_for, layers))
    table.reserve(FIRST_ROW + 2 * half)
    chances, filled = np.empty((len(empty_stocks), 2, len(roots))), 0
    for result, empty_stock in zip(chances, empty_stocks, strict=True):
        for hero_open, layer in enumerate(layers):
            row = FIRST_ROW + hero_open % 2 * half
            for start in range(0, len(layer), _KEYS_AT_A_TIME):
                part = layer[start : start + _KEYS_AT_A_TIME]
                row = table.fill(part, row, empty_stock)
                filled += len(part)
                report(_DISCOVERY_SHARE + (1 - _DISCOVERY_SHARE) * filled / len(keys) / len(empty_stocks))
            here = roots // ONE_LAYER == hero_open
            for mover in (HERO, RIVAL):
                result[mover, here] = table.chances(roots[here], dead[here], mover)
    by_size = np.zeros((len(empty_stocks), 2, rules.layout + 1, rules.layout + 1))
    by_size[..., 1:, 1:] = chances[..., : len(deals)].reshape(-1, 2, rules.layout, rules.layout)
    return RoundChances(by_size, chances[:, HERO, len(deals) :])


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

"""Evaluations as the tables and sentences that the terminal and the report both show."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from trash_agents import Evaluation, PlayerResult, Score
from trash_agents.evaluation.intervals import Interval
from trash_agents.evaluation.marks import KINDS, Mistake, costliest
from trash_agents.evaluation.results import compare_lone, rounded_up
from trash_agents.solver import ESTIMATES
from trash_app.console import plain
from trash_env.core.actions import ACTION_NAMES

_STANDINGS = ("stronger", "not distinguishable", "weaker")
_OPPOSITE = dict(zip(_STANDINGS, reversed(_STANDINGS), strict=True))


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    names: int
    """How many columns, from the left, hold names and not figures."""


class Entry(NamedTuple):
    names: list[str]
    """The player, and the opponent if there are several pairings."""
    result: PlayerResult


class Summary:
    """One evaluation, or several on the same rules and deals."""

    def __init__(self, found: Sequence[Evaluation]) -> None:
        self._found, first = found, found[0]
        self.lone = first.rules.players == 1
        self.fair_share = None if self.lone else 1 / first.rules.players
        self._paired = len(found) > 1 and not self.lone
        self._round_robin = self._paired and len({each.players[0].name for each in found}) > 1
        self._name_columns = ["player", "against"] if self._paired else ["player"]
        each = " each" if len(found) > 1 else ""
        matches = _counts([one.matches for one in found])
        self.heading = f"{first.rules}: {matches} matches{each}, seed {first.seed}"
        self._partly_analysed = any(0 < one.luck_free_matches < one.matches for one in found)

    def entries(self, *, both_sides: bool = False) -> list[Entry]:
        if not self._paired:
            return [Entry([plain(player.name)], player) for each in self._found for player in each.players]
        return [
            Entry([plain(each.players[side].name), plain(each.players[1 - side].name)], each.players[side])
            for each in self._found
            for side in range(1 + (both_sides and self._round_robin))
        ]

    @property
    def second_label(self) -> str:
        return "best estimate" if self._partly_analysed else "luck-free"

    def second_score(self, result: PlayerResult) -> Score | None:
        """The score shown beside the raw one."""
        return result.best_estimate if self._partly_analysed else result.luck_free

    def scores(self) -> Grid:
        """The figure with the least luck in it comes first."""
        better = [self.second_label, "95% interval"] * bool(self._found[0].luck_free_matches)
        raw = ("raw " if better else "") + ("turns" if self.lone else "wins")
        rows = [
            [*names, *(_cells(second) if (second := self.second_score(result)) else []), *_cells(result)]
            for names, result in self.entries()
        ]
        return Grid([*self._name_columns, *better, raw, "95% interval"], rows, len(self._name_columns))

    def notes(self) -> list[str]:
        first, notes = self._found[0], []
        if self._paired and first.rules.players > 2:
            notes.append("The opponent fills all the other seats.")
        count = _counts([each.luck_free_matches for each in self._found])
        measured = f"with each card's luck measured by {first.values}"
        if self._partly_analysed:
            notes.append(f"Best estimate: {count} luck-free matches, {measured}, and the wins of the rest.")
        elif first.luck_free_matches:
            notes.append(f"Luck-free: all {count} matches, {measured}.")
        if estimated := sum(each.estimated_choices for each in self._found):
            notes.append(f"The stock might run out at {estimated:,} choices, marked by {ESTIMATES}.")
        widest = max(each.margin for each in self._found)
        if first.precision is not None and widest > first.precision:
            scale, unit = (1, "turns") if self.lone else (100, "points")
            notes.append(
                f"The matches ran out at ± {rounded_up(scale * widest)} {unit}, short of the precision of "
                f"± {scale * first.precision:g}."
            )
        if truncated := sum(each.truncated for each in self._found):
            counted = "with the turns played" if self.lone else "as ties"
            notes.append(f"{truncated:,} matches reached the turn limit, and count {counted}.")
        return notes

    def marks(self) -> Grid | None:
        rows = [
            [
                *names,
                *(_points(kind.given_away) for kind in marks.kinds),
                _points(marks.given_away),
                _span(marks.ci95, _points),
            ]
            for names, result in sorted(
                self.entries(both_sides=True), key=lambda e: e.names[0] * self._round_robin
            )
            if (marks := result.marks)
        ]
        header = [*self._name_columns, *(kind.split()[0] for kind in KINDS), "total", "95% interval"]
        return Grid(header, rows, len(self._name_columns)) if rows else None

    def mistakes(self) -> dict[str, list[Mistake]]:
        """The costliest of each player who made any."""
        made: defaultdict[str, list[Mistake]] = defaultdict(list)
        for names, result in self.entries(both_sides=True):
            made[names[0]] += result.marks.costliest if result.marks else ()
        return {name: costliest(mistakes) for name, mistakes in made.items() if mistakes}

    def standings(self) -> Grid | None:
        """For a round robin: how many of each player's pairings ended each way."""
        if not self._round_robin:
            return None
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for each in self._found:
            counts[each.players[0].name][each.standing()] += 1
            if len(each.players) == 2:
                counts[each.players[1].name][_OPPOSITE[each.standing()]] += 1
        order = sorted(counts, key=lambda name: counts[name]["weaker"] - counts[name]["stronger"])
        rows = [[plain(name), *(str(counts[name][standing]) for standing in _STANDINGS)] for name in order]
        return Grid(["player", "stronger than", "not distinguishable from", "weaker than"], rows, 1)

    def verdicts(self) -> list[str]:
        found = self._found
        if self.lone and len(found) > 1:
            ranked = sorted((each.players[0] for each in found), key=lambda player: player.best_estimate.mean)
            return [plain(compare_lone(*pair)) for pair in itertools.pairwise(ranked)]
        seats = range(len(found[0].players) if len(found) == 1 and len(found[0].players) > 2 else 1)
        ceilings = dict.fromkeys(str(each.ceiling) for each in found if each.ceiling)
        return [*(plain(each.verdict(seat)) for each in found for seat in seats), *ceilings]


MARKS_TITLE = (
    "Points of winning chance given away a match, by leaving a discard, taking one, or placing a wild"
)


def mistake_in_words(mistake: Mistake) -> str:
    played, best = ACTION_NAMES[mistake.played], ACTION_NAMES[mistake.best]
    about = "" if mistake.exact else "an estimated "
    return f'"{played}" instead of "{best}" cost {about}{100 * mistake.cost:.3g} points.'


def _cells(score: Score) -> list[str]:
    if score.lone:
        return [f"{score.mean:.2f}", _span(score.ci95, "{:.2f}".format)]
    places = 2 if score.margin > 0.001 else 3 if score.margin > 0.00001 else 5
    return [f"{score.mean:.{places}%}", _span(score.ci95, lambda rate: f"{100 * rate:.{places}f}")]


def _counts(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(set(counts)) == 1 else f"{min(counts):,} to {max(counts):,}"


def _span(interval: Interval, written: Callable[[float], str]) -> str:
    return " to ".join(map(written, interval))


def _points(chance: float) -> str:
    return f"{100 * chance:.3f}"

"""Marking decisions against the exact values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trash_agents.solver import TIE, ExactValues, stock_has_run_out
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.observation import observe_movers
from trash_env.core.state import States
from trash_env.indexes import FIRST_SLOT
from trash_env.render.text import table_text
from trash_env.support.arrays import Doubles, Ints
from trash_env.view import View, view_of

KINDS = ("leaving a usable discard", "taking a usable discard", "placing a wild")
"""By the action chosen: draw, take, any slot."""
KEPT_OF_A_KIND = 2


@dataclass(frozen=True)
class Mistake:
    kind: str
    cost: float
    """The chance of winning the match that it gave away."""
    view: View
    played: int
    best: int

    @property
    def table(self) -> str:
        return table_text(self.view, ["player" if seat == self.view.seat else "opponent" for seat in (0, 1)])

    def to_json(self) -> dict[str, Any]:
        played, best = ACTION_NAMES[self.played], ACTION_NAMES[self.best]
        return {"kind": self.kind, "cost": self.cost, "played": played, "best": best, "table": self.table}


class Marker:
    """Collects what each player of some games gives away. Arrays are games by players by kinds."""

    def __init__(self, exact: ExactValues, games: int) -> None:
        self._exact = exact
        self.given_away = np.zeros((games, 2, len(KINDS)))
        self.choices = np.zeros((games, 2, len(KINDS)), np.int64)
        self.mistakes = np.zeros_like(self.choices)
        self.costliest: list[list[Mistake]] = [[], []]
        self._to_beat = np.zeros((2, len(KINDS)))

    def mark(self, states: States, games: Ints, players: Ints, actions: Ints) -> None:
        """Mark the decision that is due in each of `games`, all of which offer a choice."""
        seen, _ = observe_movers(states.take(games), 2)
        worth = self._exact.action_values(seen)
        costs: Doubles = worth.max(axis=1) - worth[np.arange(len(games)), actions]
        costs[(costs < 10 * TIE) | stock_has_run_out(seen)] = 0
        kinds = np.minimum(actions, FIRST_SLOT)
        self.given_away[games, players, kinds] += costs
        self.choices[games, players, kinds] += 1
        self.mistakes[games, players, kinds] += costs > 0
        for row in np.flatnonzero(costs > self._to_beat[players, kinds]):
            player, kind = players[row], kinds[row]
            if costs[row] > self._to_beat[player, kind]:
                view, best = view_of(states, games[row]), int(worth[row].argmax())
                mistake = Mistake(KINDS[kind], float(costs[row]), view, int(actions[row]), best)
                self.costliest[player] = costliest([*self.costliest[player], mistake])
                kept = [each.cost for each in self.costliest[player] if each.kind == mistake.kind]
                self._to_beat[player, kind] = kept[-1] if len(kept) == KEPT_OF_A_KIND else 0


def costliest(mistakes: list[Mistake]) -> list[Mistake]:
    """The worst few of each kind, worst first."""
    kept: list[Mistake] = []
    for mistake in sorted(mistakes, key=lambda each: -each.cost):
        worse = [each.cost for each in kept if each.kind == mistake.kind]
        # An equal cost means the same position, but for the names of the ranks.
        if len(worse) < KEPT_OF_A_KIND and mistake.cost not in worse:
            kept.append(mistake)
    return kept

"""Marking decisions by the solver's values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trash_agents.solver import ExactValues
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.games import movers
from trash_env.core.observation import observe_movers
from trash_env.core.state import States
from trash_env.core.values import best_actions, regret
from trash_env.indexes import FIRST_SLOT
from trash_env.render.text import table_text
from trash_env.support.arrays import Int8s, Ints
from trash_env.view import View, view_of

KINDS = ("leaving a usable discard", "taking a usable discard", "placing a wild")
"""By the action chosen: draw, take, any slot."""
KEPT_OF_A_KIND = 2


@dataclass(frozen=True)
class Mistake:
    """A choice with regret, and the table before it."""

    kind: str
    cost: float
    """Its regret, as a chance of winning the match."""
    view: View
    played: int
    best: int
    exact: bool = True
    """False if the regret is an estimate, because the stock might have run out."""

    @property
    def table(self) -> str:
        return table_text(self.view, ["player" if seat == self.view.seat else "opponent" for seat in (0, 1)])

    def to_json(self) -> dict[str, Any]:
        played, best = ACTION_NAMES[self.played], ACTION_NAMES[self.best]
        move = {"kind": self.kind, "cost": self.cost, "exact": self.exact, "played": played, "best": best}
        return move | {"table": self.table}


class Marker:
    """Collects the regret of each player of some games. Arrays are games by players by kinds."""

    def __init__(self, values: ExactValues, seating: Int8s) -> None:
        self._values, self._seating = values, seating
        self.regrets = np.zeros((*seating.shape, len(KINDS)))
        self.choices, self.mistakes = np.zeros((2, *self.regrets.shape), np.int64)
        self.estimates = 0
        self.costliest: list[list[Mistake]] = [[], []]
        self._to_beat = np.zeros((2, len(KINDS)))

    def mark(self, states: States, games: Ints, actions: Ints) -> None:
        """Mark the choice that was made in each of `states`."""
        seen, _ = observe_movers(states, 2)
        action_values, exact = self._values.action_values(seen), self._values.is_exact(seen)
        regrets = regret(action_values, actions)
        players, kinds = self._seating[games, movers(states)], np.minimum(actions, FIRST_SLOT)
        for totals, part in ((self.regrets, regrets), (self.choices, 1), (self.mistakes, regrets > 0)):
            np.add.at(totals, (games, players, kinds), part)
        self.estimates += int((~exact).sum())
        for row in np.flatnonzero(regrets > self._to_beat[players, kinds]):
            player, kind = players[row], kinds[row]
            if regrets[row] > self._to_beat[player, kind]:
                move = int(actions[row]), int(best_actions(action_values[row, None])[0]), bool(exact[row])
                mistake = Mistake(KINDS[kind], float(regrets[row]), view_of(states, int(row)), *move)
                self.costliest[player] = costliest([*self.costliest[player], mistake])
                kept = [each.cost for each in self.costliest[player] if each.kind == mistake.kind]
                self._to_beat[player, kind] = kept[-1] if len(kept) == KEPT_OF_A_KIND else 0


def costliest(mistakes: list[Mistake]) -> list[Mistake]:
    """The worst few of each kind, worst first."""
    kept: list[Mistake] = []
    for mistake in sorted(mistakes, key=lambda each: -each.cost):
        worse = [each.cost for each in kept if each.kind == mistake.kind]
        # An equal regret means the same position, but for the names of the ranks.
        if len(worse) < KEPT_OF_A_KIND and mistake.cost not in worse:
            kept.append(mistake)
    return kept

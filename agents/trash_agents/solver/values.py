"""The solver's values of the positions met in play, and the bot that follows them."""

import functools
from typing import NamedTuple

import numpy as np

from trash_agents.solver.cache import cached_values
from trash_agents.solver.deals import Deals, solve_deals
from trash_agents.solver.estimates import EXACT_WITHIN, estimate, steady_actions
from trash_agents.solver.footprint import require_room_for_perfect
from trash_agents.solver.observations import AfterstateFinder, Afterstates, keep_best
from trash_agents.solver.rounds import Positions
from trash_agents.solver.scope import require_solved
from trash_agents.solver.styles import PLAYS
from trash_env.core.observation import observation_size
from trash_env.core.values import SolvedValues, ValueFunction, best_actions
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints, Seeds
from trash_env.support.settings import choose

_ROWS_AT_A_TIME = 4096  # so that their afterstates stay in the processor's cache


class ExactValues(SolvedValues):
    """A `ValueFunction`: each side's share of the match, or minus the turns that a lone player still needs.

    `play` is how both sides play from now on. `steady` takes every usable discard and places wilds as well
    as possible; `perfect` also leaves a discard where that is better, and is refused where its values would
    not fit in 4 GB. Where the stock may run out, the values are estimates of steady play.

    Positions are solved as they are met, and kept for the whole process. It is safe across threads.
    """

    def __init__(self, rules: Rules, play: str = "steady") -> None:
        require_solved(rules)
        self.rules = rules
        self.play = choose(play, ("steady", "perfect"), "way to play")
        self.description = "exact values" if self.play == "steady" else "exact values under perfect play"
        self._finder = AfterstateFinder(rules)
        deals = _solved_deals(rules, self.play)
        self._rounds = list(dict.fromkeys(deals.rounds.values()))
        round_numbers = np.zeros(deals.base.shape[1:], np.int64)
        for (mine, theirs), round_ in deals.rounds.items():
            round_numbers[:, mine, theirs] = self._rounds.index(round_)
        # By the score, as one flat index.
        self._round_numbers, scores = round_numbers.ravel(), round_numbers.size
        self._base, self._weights = deals.base.reshape(2, scores), deals.weights.reshape(2, scores, -1)
        self._stakes = deals.stakes.mean(axis=0).reshape(scores, -1)

    def values(self, observations: Int8s) -> Doubles:
        seen = self._checked(observations)
        bounds = self._bounds(seen, every_action=False)
        values = bounds.middle()
        if len(rows := np.flatnonzero(bounds.gaps > EXACT_WITHIN)):
            after = self._estimated(seen[rows])
            actions = steady_actions(after) if self.play == "steady" else best_actions(after)
            values[rows, 0] = after[np.arange(len(rows)), actions]
        return self._by_seat(values)

    def action_values(self, observations: Int8s) -> Doubles:
        seen = self._checked(observations)
        bounds = self._bounds(seen, every_action=True)
        values = bounds.middle()
        if len(rows := np.flatnonzero(bounds.gaps > EXACT_WITHIN)):
            values[rows] = self._estimated(seen[rows])
        return values

    def is_exact(self, observations: Int8s) -> Bools:
        return self._bounds(self._checked(observations), every_action=True).gaps <= EXACT_WITHIN

    def control_variate(self) -> ValueFunction:
        return _Midpoints(self)

    def _checked(self, observations: Int8s) -> Int8s:
        width, shape = observation_size(self.rules.players), np.shape(observations)
        if shape[1:] != (width,):
            players = "a lone player" if self.rules.players == 1 else "two players"
            raise InputError(f"Expected observations of {players}, of shape (rows, {width}), not {shape}.")
        return np.ascontiguousarray(observations, np.int8)

    def _by_seat(self, values: Doubles) -> Doubles:
        return values if self.rules.players == 1 else np.hstack([values, 1 - values])

    def _estimated(self, seen: Int8s) -> Doubles:
        """Rows by actions. Before a card, the value stands in the column of the draw."""
        low, high, _, scores = self._bounds(seen, every_action=True)
        if self.play == "perfect":
            return np.clip(ExactValues(self.rules).action_values(seen), low, high)
        return estimate(seen, low, high, self._stakes[scores], self.rules, PLAYS["steady"])

    def _bounds(self, seen: Int8s, every_action: bool) -> "_Bounds":
        low, high = np.full((2, len(seen), N_ACTIONS if every_action else 1), np.nan)
        bounds = _Bounds(low, high, np.zeros(len(seen)), np.empty(len(seen), np.int64))
        for start in range(0, len(seen), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            after = self._finder.find(seen[part], every_action=every_action, may_leave=self.play == "perfect")
            solved = self._round_values(after), self._base, self._weights
            keep_best(*after[:3], *solved, low[part], high[part], bounds.gaps[part], bounds.scores[part])
        return bounds

    def _round_values(self, after: Afterstates) -> Doubles:
        if len(self._rounds) == 1:
            return cached_values(self._rounds[0], after.positions)
        numbers = self._round_numbers[after.scores]
        values, order = np.empty((len(numbers), 2 * self._weights.shape[2])), np.argsort(numbers)
        for group in np.split(order, 1 + np.flatnonzero(np.diff(numbers[order]))):
            some = Positions(*(column[group] for column in after.positions))
            values[group] = cached_values(self._rounds[numbers[group[0]]], some)
        return values


class _Bounds(NamedTuple):
    """If a draw from an empty stock loses, and if it wins: after each action, or the best in one column."""

    low: Doubles
    high: Doubles
    gaps: Doubles
    """The widest between the bounds of a row's afterstates."""
    scores: Ints

    def middle(self) -> Doubles:
        return (self.low + self.high) / 2


class _Midpoints(NamedTuple):
    """Halfway between the bounds."""

    solved: ExactValues
    description: str = "the middle of the solver's bounds"

    def values(self, observations: Int8s) -> Doubles:
        return self.solved._by_seat(self.solved._bounds(observations, every_action=False).middle())


class SolverPolicy(BasePolicy):
    """Plays the action with the best value, given steady play afterwards."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._values = ExactValues(rules)

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions: Ints = masks.argmax(axis=1)
        choosing = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        # The mask has the last word, even where it allows what the observation does not.
        values = np.nan_to_num(self._values.action_values(observations[choosing]), nan=-1e9)
        actions[choosing] = best_actions(np.where(masks[choosing], values, np.nan))
        return actions


@functools.lru_cache(maxsize=32)
def _solved_deals(rules: Rules, play: str) -> Deals:
    """Through the cache, which then holds every position that this way of playing reaches."""
    if play == "perfect":
        require_room_for_perfect(rules)
    return solve_deals(rules, PLAYS[play], solver=lambda round_, deals, _: cached_values(round_, deals))

"""Exact values of the positions met in play, and the bot that follows them."""

import functools

import numpy as np

from trash_agents.solver.cache import cached_values
from trash_agents.solver.deals import Deals, solve_deals
from trash_agents.solver.footprint import require_room_for_perfect
from trash_agents.solver.observations import AfterstateFinder, Afterstates, stock_has_run_out
from trash_agents.solver.positions import HERO, RIVAL
from trash_agents.solver.rounds import Positions
from trash_agents.solver.scope import require_solved
from trash_agents.solver.styles import PLAYS
from trash_env.core.observation import observation_size
from trash_env.errors import InputError
from trash_env.indexes import AT_PHASE, N_ACTIONS, OVER, ROUND_OVER, TAKE
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Int8s, Ints, Seeds
from trash_env.support.jit import kernel
from trash_env.support.settings import choose

TIE = 1e-12
"""Values that are closer than this differ by rounding alone."""

_EMPTY_STOCK = 0.5
_ROWS_AT_A_TIME = 4096  # so that their afterstates stay in the processor's cache


class ExactValues:
    """Each side's share of the match, or minus the turns that a lone player has still to finish.

    `play` is how both sides play from now on. `steady` takes every usable discard and places wilds as well
    as possible; `perfect` also leaves a discard where that is better. The reshuffle is not modelled: a draw
    from an empty stock counts as halfway between the best ending and the worst.

    `perfect` is refused where its values would not fit in 4 GB.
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
        self._round_numbers, self._base = round_numbers.ravel(), deals.base.ravel()
        self._weights = deals.weights.reshape(len(self._base), -1)

    def values(self, observations: Int8s) -> Doubles:
        """Rows by seats, counted from the observer, in any phase."""
        seen = self._checked(observations)
        values = self._best(seen, every_action=False)
        if self.rules.players == 1:
            values[seen[:, AT_PHASE] == ROUND_OVER] += 1  # its last turn is finished
            values[seen[:, AT_PHASE] == OVER] = 0
        return values

    def action_values(self, observations: Int8s) -> Doubles:
        """Rows of decisions by actions: the mover's value after each one, and -inf where it is illegal."""
        return self._best(self._checked(observations), every_action=True)

    def _checked(self, observations: Int8s) -> Int8s:
        width, shape = observation_size(self.rules.players), np.shape(observations)
        if shape[1:] != (width,):
            players = "a lone player" if self.rules.players == 1 else "two players"
            raise InputError(f"Expected observations of {players}, of shape (rows, {width}), not {shape}.")
        return np.ascontiguousarray(observations, np.int8)

    def _best(self, seen: Int8s, every_action: bool) -> Doubles:
        """Rows by actions, or else by seats: the values after the mover's best afterstate."""
        best = np.full((len(seen), N_ACTIONS if every_action else self.rules.players), -np.inf)
        for start in range(0, len(seen), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            after = self._finder.find(seen[part], every_action=every_action, may_leave=self.play == "perfect")
            _keep_best(
                after.rows,
                after.actions,
                after.positions.movers,
                after.scores,
                self._round_values(after),
                self._base,
                self._weights,
                self.rules.players,
                every_action,
                best[part],
            )
        return best

    def _round_values(self, after: Afterstates) -> Doubles:
        if len(self._rounds) == 1:
            return cached_values(self._rounds[0], after.positions)
        numbers = self._round_numbers[after.scores]
        values, order = np.empty((len(numbers), self._weights.shape[1])), np.argsort(numbers)
        for group in np.split(order, 1 + np.flatnonzero(np.diff(numbers[order]))):
            some = Positions(*(column[group] for column in after.positions))
            values[group] = cached_values(self._rounds[numbers[group[0]]], some)
        return values


@kernel
def _keep_best(
    rows: Ints,
    actions: Ints,
    movers: Ints,
    scores: Ints,
    in_round: Doubles,
    base: Doubles,
    weights: Doubles,
    players: int,
    every_action: bool,
    best: Doubles,
) -> None:
    """Turn each afterstate's values for the round into its mover's for the match, and keep the best."""
    for number in range(len(rows)):
        row, score, value = rows[number], scores[number], 0.0
        for objective in range(weights.shape[1]):
            value += weights[score, objective] * in_round[number, objective]
        value += base[score]
        seat = movers[number] if players == 2 else HERO
        if seat == RIVAL:
            value = 1 - value
        column = actions[number] if every_action else seat
        if value > best[row, column]:
            best[row, column] = value
            if players == 2 and not every_action:
                best[row, 1 - seat] = 1 - value


class SolverPolicy(BasePolicy):
    """Plays the action with the best exact value, given steady play afterwards."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._exact = ExactValues(rules)

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions: Ints = masks.argmax(axis=1)
        choosing = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        seen = observations[choosing]
        # The mask has the last word, even where it allows what the observation does not.
        worth = np.where(masks[choosing], np.nan_to_num(self._exact.action_values(seen)), -np.inf)
        # Leaving a discard needs a reason, and past the end of the stock the values give none.
        worth[:, TAKE] += np.where(stock_has_run_out(seen), 1e6, 2 * TIE)
        actions[choosing] = (worth >= worth.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
        return actions


@functools.lru_cache(maxsize=32)
def _solved_deals(rules: Rules, play: str) -> Deals:
    """Through the cache, which then holds every position that this way of playing reaches."""
    if play == "perfect":
        require_room_for_perfect(rules)
    return solve_deals(
        rules, PLAYS[play], [_EMPTY_STOCK], solver=lambda round_, deals, _: cached_values(round_, deals)
    )

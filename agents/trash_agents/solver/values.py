"""Exact values of the positions met in play, and the bot that follows them."""

import functools

import numpy as np

from trash_agents.solver.cache import cached_values
from trash_agents.solver.deals import Deals, solve_deals
from trash_agents.solver.footprint import require_room_for_perfect
from trash_agents.solver.observations import Afterstates, list_afterstates, scores_of, stock_has_run_out
from trash_agents.solver.positions import RIVAL
from trash_agents.solver.rounds import Positions
from trash_agents.solver.scope import require_solved
from trash_agents.solver.styles import PLAYS
from trash_env.core.observation import observation_size
from trash_env.errors import InputError
from trash_env.indexes import AT_PHASE, N_ACTIONS, OVER, ROUND_OVER, TAKE
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Int8s, Ints, Seeds
from trash_env.support.settings import choose

TIE = 1e-12
"""Values that are closer than this differ by rounding alone."""

_EMPTY_STOCK = 0.5
_ROWS_AT_A_TIME = 8192  # so that their afterstates stay in the processor's cache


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
        values = np.empty((len(seen), self.rules.players))
        for start in range(0, len(seen), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            after, worth = self._afterstates(seen[part], every_action=False)
            # The rival's best is the hero's worst. A row's afterstates all have the same mover.
            signs = 1 - 2 * after.positions.movers
            best = np.full(len(seen[part]), -np.inf)
            np.maximum.at(best, after.rows, signs * worth)
            values[part][after.rows, 0] = signs * best[after.rows]
        if self.rules.players == 1:
            values[seen[:, AT_PHASE] == ROUND_OVER] += 1  # its last turn is finished
            values[seen[:, AT_PHASE] == OVER] = 0
        else:
            values[:, RIVAL] = 1 - values[:, 0]
        return values

    def action_values(self, observations: Int8s) -> Doubles:
        """Rows of decisions by actions: the mover's value after each one, and -inf where it is illegal."""
        seen = self._checked(observations)
        values = np.full((len(seen), N_ACTIONS), -np.inf)
        for start in range(0, len(seen), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            after, worth = self._afterstates(seen[part], every_action=True)
            if self.rules.players == 2:
                worth = np.where(after.positions.movers == RIVAL, 1 - worth, worth)
            np.maximum.at(values[part].reshape(-1), after.rows * N_ACTIONS + after.actions, worth)
        return values

    def _checked(self, observations: Int8s) -> Int8s:
        width, shape = observation_size(self.rules.players), np.shape(observations)
        if shape[1:] != (width,):
            players = "a lone player" if self.rules.players == 1 else "two players"
            raise InputError(f"Expected observations of {players}, of shape (rows, {width}), not {shape}.")
        return np.ascontiguousarray(observations, np.int8)

    def _afterstates(self, seen: Int8s, every_action: bool) -> tuple[Afterstates, Doubles]:
        """The afterstates, and the hero's value in each."""
        after = list_afterstates(
            seen, self.rules, every_action=every_action, may_leave=self.play == "perfect"
        )
        sizes = self.rules.layout + 1
        scores = np.ravel_multi_index(scores_of(seen, self.rules), (2, sizes, sizes)).take(after.rows)
        in_round = self._round_values(self._round_numbers.take(scores), after.positions)
        gains = np.einsum("po,po->p", in_round, self._weights.take(scores, axis=0))
        return after, self._base.take(scores) + gains

    def _round_values(self, numbers: Ints, positions: Positions) -> Doubles:
        if len(self._rounds) == 1:
            return cached_values(self._rounds[0], positions)
        values, order = np.empty((len(numbers), self._weights.shape[1])), np.argsort(numbers)
        for group in np.split(order, 1 + np.flatnonzero(np.diff(numbers[order]))):
            some = Positions(*(column[group] for column in positions))
            values[group] = cached_values(self._rounds[numbers[group[0]]], some)
        return values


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

"""Values under any rules: the network foresees the round, and the rest of the match is worked out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.players import LookaheadPolicy
from trash_env.core.dealing import deal_rounds
from trash_env.core.games import next_starters
from trash_env.core.observation import observe_movers
from trash_env.core.seats import seats_after
from trash_env.core.state import NOBODY, new_states
from trash_env.indexes import AT_FIRST, AT_SEATS, SEAT_WIDTH, SIZE
from trash_env.rules import MAX_PLAYERS, Rules, make_rules
from trash_env.support.arrays import Doubles, Floats, Int8s, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import kernel

_MOST_DEALS, _FITTED_DEALS = 10_000, 3000
_NEGLIGIBLE = 1e-5
# By a set of finishers, as bits: each seat's share of a game of one round.
_FINISHES = np.arange(1 << MAX_PLAYERS)[:, None] >> np.arange(MAX_PLAYERS) & 1
_SHARES = _FINISHES / np.maximum(_FINISHES.sum(axis=1, keepdims=True), 1)


class _Match(NamedTuple):
    """What the rules say about going from one round to the next."""

    layout: int
    last_layout: int
    shrink: bool
    can_tie: bool
    starters: Ints


class MatchValues:
    """From the probabilities of a round's outcomes to the values of the match.

    It begins by working out the values at every possible deal. `at_deal` gives the round's outcomes there,
    from rows of sizes in the order of play.
    """

    def __init__(self, rules: Rules, at_deal: Callable[[Int8s], Floats]) -> None:
        self._rules = rules
        self._match = _Match(
            rules.layout, rules.last_layout, rules.shrink, rules.can_tie, next_starters(new_states(1, rules))
        )
        layouts = rules.layout if rules.shrink else 1
        # With ten sizes, row 123 is for layouts of 2, 3 and 4 slots.
        sizes = 1 + np.indices([layouts] * rules.players, np.int8).reshape(rules.players, -1).T.copy()
        outcomes = at_deal(sizes) if len(sizes) <= _MOST_DEALS else _fitted(at_deal, sizes)
        self._at_deal = np.zeros(sizes.shape, np.float32)
        if rules.players == 1:
            last = rules.last_layout
            self._at_deal[last:, 0] = np.cumsum(outcomes[last - 1 : -1, 0, 0]) * ROUND_TURNS
        else:
            smallest_first = np.argsort(sizes.sum(axis=1), kind="stable")
            firsts = np.zeros(len(sizes), np.int64)
            _average_over_endings(
                self._match, self._at_deal, smallest_first, sizes, firsts, outcomes, self._at_deal
            )

    def from_outcomes(self, observations: Int8s, outcomes: Floats, shorter_by: int = 0) -> Doubles:
        """The values at these observations' scores, in a match that is `shorter_by` layouts than its own."""
        rules = self._rules
        sizes = observations[:, AT_SEATS + SIZE :: SEAT_WIDTH] - np.int8(shorter_by)
        sizes = sizes.clip(np.int8(1), np.int8(rules.layout))
        if rules.players == 1:
            later_rounds = self._at_deal[(sizes[:, 0] - 1) * rules.shrink]
            return outcomes[:, :, 0].astype(np.float64) * ROUND_TURNS + later_rounds
        firsts = observations[:, AT_FIRST].astype(np.int64) % rules.players
        values = np.empty(sizes.shape, np.float32)
        _average_over_endings(
            self._match, self._at_deal, np.arange(len(sizes)), sizes, firsts, outcomes, values
        )
        return values.astype(np.float64)


class NetworkValues(MatchValues):
    """A `ValueFunction`."""

    def __init__(self, policy: LookaheadPolicy) -> None:
        self._policy, info = policy, policy.file.info
        self.description = "the values of a network"
        if info.trained_on:
            self.description += f" trained on {info.trained_on}"
        self._blank = new_states(
            1, make_rules(policy.rules, starter=info.knows_starter and policy.rules.starter)
        )
        super().__init__(policy.rules, self._outcomes_at_deal)

    def values(self, observations: Int8s) -> Doubles:
        return self.from_outcomes(observations, self._policy.outcomes(observations))

    def at_deal(self, sizes: Ints) -> Doubles:
        """Each seat's value at deals of these sizes, in the order of play, before any starter is seen."""
        return self.values(self._dealt(sizes.astype(np.int8)))

    def _outcomes_at_deal(self, sizes: Int8s) -> Floats:
        return self._policy.outcomes(self._dealt(sizes))

    def _dealt(self, sizes: Int8s) -> Int8s:
        states = np.repeat(self._blank, len(sizes))
        deal_rounds(states, np.zeros(len(sizes), np.uint64), sizes, 0, turn_up_starter=False)
        return observe_movers(states, sizes.shape[1])[0]


def _fitted(at_deal: Callable[[Int8s], Floats], sizes: Int8s) -> Floats:
    """Five or six players have too many deals to evaluate.

    The logarithm of each probability is nearly a sum of terms: one for each seat's size, and one for the
    smaller size of each two neighbours, which is how many ranks they contend for.
    """
    players, layouts = sizes.shape[1], int(sizes.max())
    sample = np.random.default_rng(0).choice(sizes, _FITTED_DEALS)
    terms = np.hstack([sample, np.minimum(sample, np.roll(sample, 1, axis=1))])
    one_hot = np.eye(layouts)[terms - 1].reshape(len(sample), -1)
    logarithms = np.log(at_deal(sample).reshape(len(sample), -1) + 1e-12)
    own, contended = (
        np.linalg.lstsq(one_hot, logarithms)[0].astype(np.float32).reshape(2, players, layouts, -1)
    )
    axes, total = np.indices([layouts] * players, sparse=True), np.zeros(2 * players, np.float32)
    for seat in (*range(1, players), 0):
        total = total + (own[seat, axes[seat]] + contended[seat, np.minimum(axes[seat], axes[seat - 1])])
    return np.exp(total, out=total).reshape(-1, players, 2)


@kernel
def _average_over_endings(
    match: _Match, at_deal: Floats, rows: Ints, sizes: Int8s, firsts: Ints, outcomes: Floats, out: Floats
) -> None:
    """Write each seat's match chance, for `rows` in their order. `out` may be `at_deal` itself.

    Later finishers count as independent, and as coming in seat order: both are exact for two players.
    """
    players = sizes.shape[1]
    # For each way in which the round may end after one winner. `finishers` are bits; `deals` index at_deal.
    chances = np.empty(1 << players)
    finishers, deals, champions = (
        np.empty(1 << players, np.int64),
        np.empty(1 << players, np.int64),
        np.empty(1 << players, np.int64),
    )
    totals, later, strides = np.empty(players), np.empty(players), np.empty(players, np.int64)
    for row in rows:
        for seat in range(players):
            totals[seat] = 0
            later[seat] = min(outcomes[row, seat, 1] / max(1 - outcomes[row, seat, 0], _NEGLIGIBLE), 1.0)
        total = 0.0
        for winner in range(players):
            if outcomes[row, winner, 0] < _NEGLIGIBLE:
                continue
            starter, deal, stride = match.starters[winner, firsts[row]], 0, 1
            for step in range(players):
                seat = seats_after(starter, players - 1 - step, players)
                strides[seat], deal, stride = (
                    stride,
                    deal + stride * (sizes[row, seat] - 1),
                    stride * match.layout,
                )
            chances[0], finishers[0], deals[0] = outcomes[row, winner, 0], 1 << winner, deal - strides[winner]
            champions[0] = winner if sizes[row, winner] <= match.last_layout else NOBODY
            total, endings = total + chances[0], 1
            for step in range(1, players if match.can_tie else 1):
                seat = seats_after(winner, step, players)
                champion = seat if sizes[row, seat] <= match.last_layout else NOBODY
                # Each ending so far splits in two: without this seat among the finishers, and with it.
                for without in range(endings):
                    joined = non_negative(endings + without)
                    chances[joined] = chances[without] * later[seat]
                    chances[without] -= chances[joined]
                    finishers[joined], deals[joined] = (
                        finishers[without] | 1 << seat,
                        deals[without] - strides[seat],
                    )
                    champions[joined] = champion if champions[without] == NOBODY else champions[without]
                endings *= 2
            for ending in range(endings):
                if not match.shrink:
                    for seat in range(players):
                        totals[seat] += chances[ending] * _SHARES[finishers[ending], seat]
                elif champions[ending] != NOBODY:
                    totals[champions[ending]] += chances[ending]
                else:
                    for step in range(players):
                        seat = non_negative(seats_after(starter, step, players))
                        totals[seat] += chances[ending] * at_deal[non_negative(deals[ending]), step]
        for seat in range(players):
            out[row, seat] = totals[seat] / total

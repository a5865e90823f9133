"""Winning chances under any rules: the network judges the round, and the rest of the match is worked out."""

from typing import NamedTuple

import numpy as np

from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.players import LookaheadPolicy
from trash_env.core.dealing import deal_games
from trash_env.core.games import next_starters
from trash_env.core.observation import observe_movers
from trash_env.core.seats import seats_after
from trash_env.core.state import new_states
from trash_env.indexes import AT_FIRST, AT_SEATS, SEAT_WIDTH, SIZE
from trash_env.rules import make_rules
from trash_env.support.arrays import Doubles, Floats, Int8s, Ints
from trash_env.support.jit import kernel, subroutine

_MOST_DEALS_JUDGED = 10_000
_NEGLIGIBLE = 1e-5


class _Match(NamedTuple):
    """What the rules say about going from one round to the next."""

    layout: int
    last_layout: int
    shrink: bool
    can_tie: bool
    starters: Ints


class NetworkValues:
    """A `ValueFunction`. It begins by working out the match chances at every possible deal."""

    def __init__(self, policy: LookaheadPolicy) -> None:
        self._policy, rules = policy, policy.rules
        self.description = f"the values of a network trained on {policy.file.info.training_rules}"
        # A deal is judged before its starter is seen.
        self._blank = new_states(1, make_rules(rules, starter=False))
        self._match = _Match(
            rules.layout, rules.last_layout, rules.shrink, rules.can_tie, next_starters(self._blank)
        )
        layouts = rules.layout if rules.shrink else 1
        # Seats in the order of play; with ten sizes, row 123 is for layouts of 2, 3 and 4 slots.
        sizes = 1 + np.indices([layouts] * rules.players, np.int8).reshape(rules.players, -1).T.copy()
        outlooks = self._deal_outlooks(sizes)
        self._at_deal = np.zeros(sizes.shape, np.float32)
        if rules.players == 1:
            last = rules.last_layout
            self._at_deal[last:, 0] = np.cumsum(outlooks[last - 1 : -1, 0, 0]) * ROUND_TURNS
        else:
            _solve_deals(
                self._match, np.argsort(sizes.sum(axis=1), kind="stable"), sizes, outlooks, self._at_deal
            )

    def values(self, observations: Int8s) -> Doubles:
        rules = self._policy.rules
        outlooks = self._policy.outlooks(observations)
        sizes = np.clip(observations[:, AT_SEATS + SIZE :: SEAT_WIDTH], 1, rules.layout)
        if rules.players == 1:
            later_rounds = self._at_deal[(sizes[:, 0] - 1) * rules.shrink]
            return outlooks[:, :, 0].astype(np.float64) * ROUND_TURNS + later_rounds
        firsts = observations[:, AT_FIRST].astype(np.int64) % rules.players
        return _match_chances(self._match, self._at_deal, sizes, firsts, outlooks)

    def _deal_outlooks(self, sizes: Int8s) -> Floats:
        if len(sizes) <= _MOST_DEALS_JUDGED:
            return self._judge_deals(sizes)
        # Five or six players have too many deals. A seat's size adds about the same to the logarithm of
        # each chance whatever the other sizes are, so fit that on a sample.
        players, layouts = sizes.shape[1], int(sizes.max())
        sample = np.random.default_rng(0).choice(sizes, _MOST_DEALS_JUDGED)
        one_hot = np.eye(layouts)[sample - 1].reshape(len(sample), -1)
        logarithms = np.log(self._judge_deals(sample).reshape(len(sample), -1) + 1e-12)
        effects = np.linalg.lstsq(one_hot, logarithms)[0].astype(np.float32).reshape(players, layouts, -1)
        total = effects[0]
        for effect in effects[1:]:
            total = (total[:, None] + effect).reshape(-1, 2 * players)
        return np.exp(total, out=total).reshape(-1, players, 2)

    def _judge_deals(self, sizes: Int8s) -> Floats:
        states = np.repeat(self._blank, len(sizes))
        deal_games(states, np.zeros(len(sizes), np.uint64), sizes, 0, np.empty(0, np.int8))
        return self._policy.outlooks(observe_movers(states, sizes.shape[1])[0])


@kernel
def _solve_deals(
    match: _Match, smallest_first: Ints, sizes: Int8s, outlooks: Floats, at_deal: Floats
) -> None:
    chances = np.empty(sizes.shape[1])
    for row in smallest_first:
        _average_over_endings(match, at_deal, sizes, 0, outlooks, row, chances)
        for seat in range(len(chances)):
            at_deal[row, seat] = chances[seat]


@kernel
def _match_chances(match: _Match, at_deal: Floats, sizes: Int8s, firsts: Ints, outlooks: Floats) -> Doubles:
    found, chances = np.empty(sizes.shape), np.empty(sizes.shape[1])
    for row in range(len(found)):
        _average_over_endings(match, at_deal, sizes, firsts[row], outlooks, row, chances)
        for seat in range(len(chances)):
            found[row, seat] = chances[seat]
    return found


@subroutine
def _average_over_endings(
    match: _Match, at_deal: Floats, sizes: Int8s, first: int, outlooks: Floats, row: int, out: Doubles
) -> None:
    """Later finishers count as independent, and as coming in seat order: both are exact for two players."""
    players, total = len(out), 0.0
    for seat in range(players):
        out[seat] = 0
    for winner in range(players):
        for later in range(1 << (players - 1) if match.can_tie else 1):
            chance, finishers, count = float(outlooks[row, winner, 0]), 1 << winner, 1
            champion = winner if sizes[row, winner] <= match.last_layout else -1
            for step in range(players - 1 if match.can_tie else 0):
                seat = seats_after(winner, 1 + step, players)
                also = min(outlooks[row, seat, 1] / max(1 - outlooks[row, seat, 0], _NEGLIGIBLE), 1.0)
                finishes = later >> step & 1
                chance *= also if finishes else 1 - also
                finishers, count = finishers | finishes << seat, count + finishes
                if finishes and champion < 0 and sizes[row, seat] <= match.last_layout:
                    champion = seat
            if chance < _NEGLIGIBLE:
                continue
            total += chance
            if not match.shrink:
                for seat in range(players):
                    out[seat] += chance * (finishers >> seat & 1) / count
            elif champion >= 0:
                out[champion] += chance
            else:
                starter, deal = match.starters[winner, first], 0
                for step in range(players):
                    seat = seats_after(starter, step, players)
                    deal = deal * match.layout + sizes[row, seat] - 1 - (finishers >> seat & 1)
                for step in range(players):
                    out[seats_after(starter, step, players)] += chance * at_deal[deal, step]
    for seat in range(players):
        out[seat] /= total

"""Winning chances for any table: the network judges the round, and the rest of the match is worked out."""

import numpy as np
from numpy.typing import NDArray

from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.players import LookaheadPolicy
from trash_env.core.dealing import deal_games
from trash_env.core.engine import next_to_start
from trash_env.core.observation import AT_FIRST, AT_SEATS, observe_movers
from trash_env.core.state import SEAT_WIDTH, SIZE, Floats, Int8s, Ints, State, States, new_states
from trash_env.rules import make_rules
from trash_env.support.jit import inlined, kernel, subroutine

Doubles = NDArray[np.float64]

_MOST_DEALS_JUDGED = 10_000
_NEGLIGIBLE = 1e-5


class NetworkValues:
    """A `ValueFunction`. It begins with a table of the match chances at every possible deal."""

    def __init__(self, policy: LookaheadPolicy) -> None:
        self._policy, rules = policy, policy.rules
        self.description = f"the values of a network trained on {policy.file.info.rules}"
        # A deal is judged before its starter is seen.
        self._blank = new_states(1, make_rules(rules, starter=False))
        layouts = rules.layout if rules.shrink else 1
        # Seats in the order of play; with ten sizes, row 123 is for layouts of 2, 3 and 4 slots.
        sizes = 1 + np.indices([layouts] * rules.players, np.int8).reshape(rules.players, -1).T.copy()
        outlooks = self._deal_outlooks(sizes)
        self._table = np.zeros(sizes.shape, np.float32)
        if rules.players == 1:
            self._table[1:, 0] = np.cumsum(outlooks[:-1, 0, 0]) * ROUND_TURNS
        else:
            _fill_table(
                self._blank, np.argsort(sizes.sum(axis=1), kind="stable"), sizes, outlooks, self._table
            )

    def values(self, observations: Int8s) -> Doubles:
        rules = self._policy.rules
        outlooks = self._policy.outlooks(observations)
        sizes = np.clip(observations[:, AT_SEATS + SIZE :: SEAT_WIDTH], 1, rules.layout)
        if rules.players == 1:
            later_rounds = self._table[(sizes[:, 0] - 1) * rules.shrink]
            return outlooks[:, :, 0].astype(np.float64) * ROUND_TURNS + later_rounds
        firsts = observations[:, AT_FIRST].astype(np.int64) % rules.players
        return _match_chances(self._blank, self._table, sizes, firsts, outlooks)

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
def _fill_table(blank: States, smallest_first: Ints, sizes: Int8s, outlooks: Floats, table: Floats) -> None:
    chances = np.empty(sizes.shape[1])
    for row in smallest_first:
        _average_over_endings(blank[0], table, sizes, 0, outlooks, row, chances)
        for seat in range(len(chances)):
            table[row, seat] = chances[seat]


@kernel
def _match_chances(blank: States, table: Floats, sizes: Int8s, firsts: Ints, outlooks: Floats) -> Doubles:
    found, chances = np.empty(sizes.shape), np.empty(sizes.shape[1])
    for row in range(len(found)):
        _average_over_endings(blank[0], table, sizes, firsts[row], outlooks, row, chances)
        for seat in range(len(chances)):
            found[row, seat] = chances[seat]
    return found


@subroutine
def _average_over_endings(
    rules: State, table: Floats, sizes: Int8s, first: int, outlooks: Floats, row: int, out: Doubles
) -> None:
    """Later finishers count as independent, and as coming in seat order: both are exact for two players."""
    players, total = rules.players, 0.0
    for seat in range(players):
        out[seat] = 0
    ties = rules.last_turn or rules.reveal
    for winner in range(players):
        for later in range(1 << (players - 1) if ties else 1):
            chance, finishers, count = float(outlooks[row, winner, 0]), 1 << winner, 1
            champion = winner if sizes[row, winner] == 1 else -1
            for step in range(players - 1 if ties else 0):
                seat = _wrapped(winner + 1 + step, players)
                also = min(outlooks[row, seat, 1] / max(1 - outlooks[row, seat, 0], _NEGLIGIBLE), 1.0)
                finishes = later >> step & 1
                chance *= also if finishes else 1 - also
                finishers, count = finishers | finishes << seat, count + finishes
                if finishes and champion < 0 and sizes[row, seat] == 1:
                    champion = seat
            if chance < _NEGLIGIBLE:
                continue
            total += chance
            if not rules.shrink:
                for seat in range(players):
                    out[seat] += chance * (finishers >> seat & 1) / count
            elif champion >= 0:
                out[champion] += chance
            else:
                starter, deal = next_to_start(rules, winner, first), 0
                for step in range(players):
                    seat = _wrapped(starter + step, players)
                    deal = deal * rules.layout + sizes[row, seat] - 1 - (finishers >> seat & 1)
                for step in range(players):
                    out[_wrapped(starter + step, players)] += chance * table[deal, step]
    for seat in range(players):
        out[seat] /= total


@inlined
def _wrapped(seat: int, players: int) -> int:
    return seat - players * (seat >= players)

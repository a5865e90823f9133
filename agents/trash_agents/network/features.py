"""The lookahead network's input: an observation with the names of the ranks taken away.

Ranks are interchangeable, so a seat is described by how many ranks it can use, sorted by their hidden copies
and by whether its neighbours can use them too. `graph_features` builds the same numbers as a graph.
"""

from typing import NamedTuple

import numpy as np

from trash_env.cards import N_RANKS
from trash_env.core.observation import can_use_slot
from trash_env.core.seats import seats_after
from trash_env.indexes import (
    AT_PHASE,
    AT_PILE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TOP,
    AT_UNSEEN,
    AT_WINNER,
    EMPTY,
    FAILED,
    FINISHED,
    FLIP,
    FLIP_DUE,
    LIFTED,
    LIFTED_RESTOCK,
    OPEN,
    PLAYING,
    REVEAL,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    STARTER,
    TURN,
    WILD,
)
from trash_env.rules import MAX_PLAYERS, MAX_SLOTS, Rules
from trash_env.support.arrays import Floats, Int8s, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import inlined, kernel

# A seat's features: these numbers, three one-hot groups, then four histograms over the count of copies.
USEFUL_SHARE, WILD_SHARE, HIDDEN_SHARE, OPEN_SHARE, HAS_EMPTY, MUST_FLIP, HAS_FINISHED = range(7)
HAS_FAILED, HAS_WON, ROUND_IS_WON, IS_LEARNER, WILD_ON_TOP = range(7, 12)
BY_PHASE = 12
PHASE_GROUPS = ((TURN,), (FLIP,), (WILD,), (LIFTED, LIFTED_RESTOCK), (REVEAL,), (STARTER,))
BY_POSITION = BY_PHASE + len(PHASE_GROUPS)
BY_OPEN = BY_POSITION + MAX_PLAYERS
HISTOGRAMS = BY_OPEN + MAX_SLOTS + 1
USABLE, ALSO_PREVIOUS, ALSO_NEXT, ON_TOP = range(4)
# Then, if the network sees the stock: how low it is, and what can be drawn now and after a reshuffle.
STOCK_SHARE, STOCK_IS_LOW, RESHUFFLED, FROM_RESTOCK, RESTOCK_SHARE, PILE_SHARE, OUT_OF_REACH = range(7)
FITTING_SHARE, SLOWNESS, STOCK_WIDTH = range(7, 10)
# A slot's features, for the seat to move: these numbers, then its copies, one-hot.
PREVIOUS_USES, NEXT_USES, RIVALS_USING, IS_EMPTY, BY_COPIES = range(5)

# Scales that bring each feature to about 1.
USEFUL_SCALE, WILD_SCALE, RANK_SCALE, SLOWNESS_SCALE = 3.0, 8.0, 0.5, 40.0
LOW_STOCK = 3
"""Cards a player."""
# By a set of slots, as bits.
_SCALED_COUNTS = np.array([RANK_SCALE * slots.bit_count() for slots in range(1 << MAX_SLOTS)], np.float32)

PHASE_COLUMNS = np.zeros((STARTER + 1, len(PHASE_GROUPS)), np.float32)
for _column, _phases in enumerate(PHASE_GROUPS):
    PHASE_COLUMNS[_phases, _column] = 1


class FeatureSpec(NamedTuple):
    """What the features need to know of the rules and of the network."""

    players: int
    cards: int
    wilds: int
    locked_wilds: bool
    ace_finish: bool
    last_layout: int
    """Every layout is a last one in a game of one round."""
    bins: int
    """Of a histogram: one for each count of a rank's hidden copies."""
    sees_stock: bool

    @classmethod
    def of(cls, rules: Rules, sees_stock: bool) -> "FeatureSpec":
        of_rules = rules.players, sum(rules.copies), rules.wild_bits, rules.locked_wilds, rules.ace_finish
        return cls(
            *of_rules, rules.last_layout if rules.shrink else MAX_SLOTS, rules.copies[0] + 1, sees_stock
        )

    @property
    def seat_width(self) -> int:
        return HISTOGRAMS + 4 * self.bins + STOCK_WIDTH * self.sees_stock

    @property
    def slot_width(self) -> int:
        return BY_COPIES + self.bins


def seat_features(observations: Int8s, spec: FeatureSpec, learners: Ints | None = None) -> Floats:
    """Rows by seats by features. `learners` is the learner's seat in each row; by default, the observer."""
    out = np.zeros((len(observations), spec.players, spec.seat_width), np.float32)
    learners = np.zeros(len(out), np.int64) if learners is None else learners
    describe_seats(observations, learners, *spec[:5], spec.bins, spec.sees_stock, out)
    return out


def slot_features(observations: Int8s, spec: FeatureSpec) -> Floats:
    """Rows by slots by features."""
    out = np.zeros((len(observations), MAX_SLOTS, spec.slot_width), np.float32)
    describe_slots(observations, spec.players, spec.locked_wilds, spec.bins, out)
    return out


def score_features(observations: Int8s, spec: FeatureSpec) -> Floats:
    """Rows by seats × MAX_SLOTS: a one for each layout that the seat has to finish after this one."""
    out = np.zeros((len(observations), 1, spec.players * MAX_SLOTS), np.float32)
    describe_score(observations, spec.players, spec.last_layout, out)
    return out[:, 0]


@inlined
def _usable_slots(observations: Int8s, row: int, seat: int, locked_wilds: bool) -> int:
    start, bits = non_negative(AT_SEATS + seat * SEAT_WIDTH), 0
    for slot in range(MAX_SLOTS):
        bits |= can_use_slot(observations[row, start + slot], locked_wilds) << slot
    return bits if observations[row, start + STANDING] == PLAYING else 0


@inlined
def _hidden_copies(observations: Int8s, row: int, rank: int) -> int:
    # Bounded below, like every index here, because the observation may come from anywhere.
    return max(observations[row, AT_UNSEEN + rank] + observations[row, AT_RESTOCK + rank], 0)


@inlined
def _bin(copies: int, bins: int) -> int:
    return non_negative(min(copies, bins - 1))


@inlined
def _cell(histogram: int, each: int, bins: int) -> int:
    return non_negative(HISTOGRAMS + histogram * bins + each)


@inlined
def _describe_stock(
    seen: Int8s, seat: int, slots: int, wilds: int, players: int, cards: int, out: Floats
) -> None:
    """`seat` is where the seat's entries begin. `slots` and `wilds` are the ranks it can use, as bits."""
    unseen = pile = restock = useful_pile = useful_restock = hidden_wilds = 0
    for rank in range(N_RANKS):
        useful = (slots | wilds) >> rank & 1
        unseen, pile, restock = (
            unseen + seen[AT_UNSEEN + rank],
            pile + seen[AT_PILE + rank],
            restock + seen[AT_RESTOCK + rank],
        )
        useful_pile += useful * seen[AT_PILE + rank]
        useful_restock += useful * seen[AT_RESTOCK + rank]
        hidden_wilds += (wilds >> rank & 1) * (seen[AT_UNSEEN + rank] + seen[AT_RESTOCK + rank])
    fitting = out_of_reach = 0
    waiting = np.float32(0)
    for slot in range(MAX_SLOTS):
        is_open = (slots >> slot & 1) * (seen[seat + slot] <= EMPTY)
        copies = seen[AT_UNSEEN + slot] + seen[AT_RESTOCK + slot]
        fitting += is_open * copies
        out_of_reach += is_open * (seen[AT_PILE + slot] + seen[AT_RESTOCK + slot] == 0)
        waiting += np.float32(is_open) / np.float32(2 * (copies + hidden_wilds) + 1)
    stock, waiting = 10 * seen[AT_STOCK_TENS] + seen[AT_STOCK_UNITS], 2 * waiting * (unseen + restock)
    low = 1.0 if restock else LOW_STOCK * players / (LOW_STOCK * players + stock)
    out[STOCK_SHARE] = stock / cards
    out[STOCK_IS_LOW] = low * low
    out[RESHUFFLED] = restock > 0
    out[FROM_RESTOCK] = seen[AT_PHASE] == LIFTED_RESTOCK
    out[RESTOCK_SHARE] = USEFUL_SCALE * useful_restock / max(restock, 1)
    out[PILE_SHARE] = USEFUL_SCALE * low * useful_pile / max(pile, 1)
    out[OUT_OF_REACH] = RANK_SCALE * low * low * out_of_reach
    out[FITTING_SHARE] = USEFUL_SCALE * fitting / max(unseen + restock, 1)
    out[SLOWNESS] = 2 * waiting / (waiting + SLOWNESS_SCALE)


@kernel
def describe_seats(
    observations: Int8s,
    learners: Ints,
    players: int,
    cards: int,
    wilds: int,
    locked_wilds: bool,
    ace_finish: bool,
    bins: int,
    sees_stock: bool,
    out: Floats,
) -> None:
    """`seat_features` into `out`, which holds zeros and may have rows and columns to spare."""
    players, bins = non_negative(players), non_negative(bins)
    usable, copies = np.empty(players, np.int64), np.empty(N_RANKS, np.int64)
    slots_in_bin = np.empty(bins, np.int64)
    for row in range(len(observations)):
        hidden = hidden_wilds = 0
        for rank in range(N_RANKS):
            copies[rank] = _hidden_copies(observations, row, rank)
            hidden += copies[rank]
            hidden_wilds += copies[rank] * (wilds >> rank & 1)
        for each in range(bins):
            slots_in_bin[each] = 0
        for slot in range(MAX_SLOTS):
            slots_in_bin[_bin(copies[slot], bins)] |= 1 << slot
        for seat in range(players):
            usable[seat] = _usable_slots(observations, row, seat, locked_wilds)
        phase, winner = min(max(observations[row, AT_PHASE], 0), STARTER), observations[row, AT_WINNER]
        top = observations[row, AT_TOP] - 1
        on_offer = 1 << top if phase == TURN and 0 <= top < N_RANKS else 0
        for seat in range(players):
            start, uses = non_negative(AT_SEATS + seat * SEAT_WIDTH), usable[seat]
            previous = uses & usable[seat - 1] if players > 1 else 0
            following = uses & usable[seats_after(seat, 1, players)] if players > 1 else 0
            takes_wilds = not (ace_finish and observations[row, start + SIZE] == 1)
            useful, has_empty = hidden_wilds * takes_wilds, False
            for slot in range(MAX_SLOTS):
                useful += (uses >> slot & 1) * copies[slot]
                has_empty |= observations[row, start + slot] == EMPTY
            for each in range(bins):
                slots = non_negative(slots_in_bin[each])
                out[row, seat, _cell(USABLE, each, bins)] = _SCALED_COUNTS[slots & uses]
                out[row, seat, _cell(ALSO_PREVIOUS, each, bins)] = _SCALED_COUNTS[slots & previous]
                out[row, seat, _cell(ALSO_NEXT, each, bins)] = _SCALED_COUNTS[slots & following]
            if on_offer & usable[0] & uses:
                out[row, seat, _cell(ON_TOP, _bin(copies[top], bins), bins)] = 1
            open_slots = min(max(observations[row, start + OPEN], 0), MAX_SLOTS)
            out[row, seat, USEFUL_SHARE] = USEFUL_SCALE * useful / max(hidden, 1)
            out[row, seat, WILD_SHARE] = WILD_SCALE * hidden_wilds * takes_wilds / max(hidden, 1)
            out[row, seat, HIDDEN_SHARE] = hidden / cards
            out[row, seat, OPEN_SHARE] = open_slots / MAX_SLOTS
            out[row, seat, HAS_EMPTY] = has_empty
            out[row, seat, MUST_FLIP] = observations[row, start + FLIP_DUE]
            out[row, seat, HAS_FINISHED] = observations[row, start + STANDING] == FINISHED
            out[row, seat, HAS_FAILED] = observations[row, start + STANDING] == FAILED
            out[row, seat, HAS_WON] = winner == seat + 1
            out[row, seat, ROUND_IS_WON] = winner > 0
            out[row, seat, IS_LEARNER] = learners[row] == seat
            out[row, seat, BY_POSITION + seat] = 1
            out[row, seat, BY_OPEN + open_slots] = 1
            if sees_stock:
                features = out[row, seat, _cell(ON_TOP + 1, 0, bins) :]
                _describe_stock(observations[row], start, uses, wilds * takes_wilds, players, cards, features)
            if seat == 0:
                out[row, 0, WILD_ON_TOP] = takes_wilds and on_offer & wilds != 0
                for column in range(PHASE_COLUMNS.shape[1]):
                    out[row, 0, BY_PHASE + column] = PHASE_COLUMNS[phase, column]


@kernel
def describe_slots(observations: Int8s, players: int, locked_wilds: bool, bins: int, out: Floats) -> None:
    """`slot_features` into `out`, as `describe_seats`."""
    for row in range(len(observations)):
        for seat in range(1, players):
            usable = _usable_slots(observations, row, seat, locked_wilds)
            for slot in range(MAX_SLOTS):
                uses = usable >> slot & 1
                out[row, slot, RIVALS_USING] += uses / (players - 1)
                out[row, slot, NEXT_USES] += uses * (seat == 1)
                out[row, slot, PREVIOUS_USES] = uses
        for slot in range(MAX_SLOTS):
            out[row, slot, IS_EMPTY] = observations[row, AT_SEATS + slot] == EMPTY
            out[row, slot, BY_COPIES + _bin(_hidden_copies(observations, row, slot), bins)] = 1


@kernel
def describe_score(observations: Int8s, players: int, last_layout: int, out: Floats) -> None:
    """`score_features` into the first group of `out`, as `describe_seats`."""
    for row in range(len(observations)):
        for seat in range(players):
            size = observations[row, AT_SEATS + seat * SEAT_WIDTH + SIZE]
            for step in range(MAX_SLOTS):
                out[row, 0, seat * MAX_SLOTS + step] = size > last_layout + step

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
    AT_RESTOCK,
    AT_SEATS,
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
    N_ACTIONS,
    OPEN,
    PLAYING,
    REVEAL,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    STARTER,
    TAKE,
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
# A slot's features, for the seat to move: these numbers, then its copies, one-hot.
PREVIOUS_USES, NEXT_USES, RIVALS_USING, IS_EMPTY, BY_COPIES = range(5)

# Scales that bring each feature to about 1.
USEFUL_SCALE, WILD_SCALE, RANK_SCALE = 3.0, 8.0, 0.5
_DECISIVE = 100.0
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
    full_rank: int
    bins: int
    knows_starter: bool
    """Without a starter it never saw a top discard that the previous player can use, and is not shown so."""
    holds_wild_discards: bool
    """Wilds reach the pile as they did not in training. It takes such a wild, and sees it as in hand."""

    @classmethod
    def of(cls, rules: Rules, trained_on: Rules) -> "FeatureSpec":
        counts = rules.copies[0], trained_on.copies[0] + 1
        new_ways = rules.starter and not trained_on.starter, rules.ace_finish and not trained_on.ace_finish
        of_rules = rules.players, sum(rules.copies), rules.wild_bits, rules.locked_wilds, rules.ace_finish
        return cls(*of_rules, *counts, trained_on.starter, any(new_ways))

    @property
    def wild_discard_logits(self) -> Floats:
        """By the code of the top discard: what to add to the logits, under `holds_wild_discards`."""
        added = np.zeros((N_RANKS + 1, N_ACTIONS), np.float32)
        added[1:, TAKE] = _DECISIVE * (self.wilds >> np.arange(N_RANKS) & 1)
        return added

    @property
    def seat_width(self) -> int:
        return HISTOGRAMS + 4 * self.bins

    @property
    def slot_width(self) -> int:
        return BY_COPIES + self.bins


def seat_features(observations: Int8s, spec: FeatureSpec, learners: Ints | None = None) -> Floats:
    """Rows by seats by features. `learners` is the learner's seat in each row; by default, the observer."""
    out = np.zeros((len(observations), spec.players, spec.seat_width), np.float32)
    describe_seats(
        observations, np.zeros(len(out), np.int64) if learners is None else learners, *spec[1:], out
    )
    return out


def slot_features(observations: Int8s, spec: FeatureSpec) -> Floats:
    """Rows by slots by features."""
    out = np.zeros((len(observations), MAX_SLOTS, spec.slot_width), np.float32)
    describe_slots(observations, spec.players, spec.locked_wilds, spec.full_rank, spec.bins, out)
    return out


def score_features(observations: Int8s, rules: Rules) -> Floats:
    """Rows by seats × MAX_SLOTS: a one for each layout that the seat has to finish after this one."""
    sizes = observations[:, AT_SEATS + SIZE :: SEAT_WIDTH, None]
    return (sizes > score_thresholds(rules)).reshape(len(sizes), -1).astype(np.float32)


def score_thresholds(rules: Rules) -> Ints:
    return np.arange(MAX_SLOTS) + (rules.last_layout if rules.shrink else MAX_SLOTS)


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
def _bin(copies: int, full_rank: int, bins: int) -> int:
    """The count itself, or in proportion where the game has other packs than the network was trained on."""
    last = bins - 1
    if full_rank != last:
        copies = (copies * last + full_rank // 2) // full_rank
    return non_negative(min(copies, last))


@inlined
def _cell(histogram: int, each: int, bins: int) -> int:
    return non_negative(HISTOGRAMS + histogram * bins + each)


@kernel
def describe_seats(
    observations: Int8s,
    learners: Ints,
    cards: int,
    wilds: int,
    locked_wilds: bool,
    ace_finish: bool,
    full_rank: int,
    bins: int,
    knows_starter: bool,
    holds_wild_discards: bool,
    out: Floats,
) -> None:
    """`seat_features` into `out`, which holds zeros and may have rows and columns to spare."""
    players, bins = out.shape[1], non_negative(bins)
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
            slots_in_bin[_bin(copies[slot], full_rank, bins)] |= 1 << slot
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
            if on_offer & usable[0] & uses and (knows_starter or seat < max(players - 1, 1)):
                out[row, seat, _cell(ON_TOP, _bin(copies[top], full_rank, bins), bins)] = 1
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
            if seat == 0:
                if takes_wilds and on_offer & wilds != 0:
                    out[row, 0, WILD_ON_TOP] = not holds_wild_discards
                    phase = WILD if holds_wild_discards else phase
                for column in range(PHASE_COLUMNS.shape[1]):
                    out[row, 0, BY_PHASE + column] = PHASE_COLUMNS[phase, column]


@kernel
def describe_slots(
    observations: Int8s, players: int, locked_wilds: bool, full_rank: int, bins: int, out: Floats
) -> None:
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
            out[row, slot, BY_COPIES + _bin(_hidden_copies(observations, row, slot), full_rank, bins)] = 1

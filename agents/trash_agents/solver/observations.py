"""From observations to afterstates: the positions that the mover's actions lead to.

The observer is the hero. Any bytes give valid positions, so that a wrong observation cannot make compiled
code read outside its arrays.
"""

from typing import NamedTuple

import numpy as np

from trash_agents.solver.positions import (
    COPIES,
    HERO,
    ONE_HERO_SLOT,
    ONE_RIVAL_SLOT,
    ONE_STAGE,
    ONE_WILD,
    OPENING,
    PLAYING,
    REVEALING,
    RIVAL,
    STARTING,
    ending_key,
    one_rank,
    open_slots,
)
from trash_agents.solver.rounds import Positions
from trash_agents.solver.scope import RoundRules
from trash_agents.solver.transitions import after_discarding, after_filling
from trash_env.cards import JACK, JOKER, N_RANKS
from trash_env.core.observation import can_use_slot
from trash_env.indexes import (
    AT_FIRST,
    AT_HAND,
    AT_PHASE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TO_MOVE,
    AT_TOP,
    AT_UNSEEN,
    AT_WINNER,
    DISCARD,
    DRAW,
    EMPTY,
    FACE_DOWN,
    FAILED,
    FIRST_SLOT,
    FLIP,
    FLIP_DUE,
    OPEN,
    OVER,
    PLACE,
    REVEAL,
    ROUND_OVER,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    STARTER,
    TAKE,
    TURN,
    WILD,
)
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Bools, Int8s, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import inlined, kernel

_ROW, _ACTION, _SCORE, _KEY, _MOVER, _DEAD = range(6)
_MOST_A_ROW = MAX_SLOTS + 1


class Afterstates(NamedTuple):
    """In the order of the rows. An action may have several: a wild that is taken has still to be placed."""

    rows: Ints
    actions: Ints
    """DRAW where there is nothing to decide."""
    scores: Ints
    """Who started the round, the hero's size and the rival's, as a flat index into the arrays of `Deals`."""
    positions: Positions
    """Their movers are those who choose among them."""


class AfterstateFinder:
    def __init__(self, rules: Rules) -> None:
        round_rules = RoundRules.of(rules, (MAX_SLOTS, MAX_SLOTS))
        self._rules = (round_rules, rules.wild_bits, rules.ace_finish, rules.layout)

    def find(self, observations: Int8s, *, every_action: bool, may_leave: bool) -> Afterstates:
        """At least one for each row. Without `every_action`, only those needed to find the row's value.

        `may_leave` says whether leaving a usable discard is one of those.
        """
        found = np.empty((6, len(observations) * _MOST_A_ROW), np.int64)
        count = _list_afterstates(observations, *self._rules, every_action, may_leave, found)
        rows, actions, scores, *positions = found[:, :count]
        return Afterstates(rows, actions, scores, Positions(*positions))


def stock_has_run_out(observations: Int8s) -> Bools:
    """Where the values are no longer exact: the stock is reshuffled, or has no card beyond one for each
    empty slot.
    """
    stock = 10 * observations[:, AT_STOCK_TENS].astype(np.int64) + observations[:, AT_STOCK_UNITS]
    for start in range(AT_SEATS, observations.shape[1], SEAT_WIDTH):
        stock -= (observations[:, start : start + MAX_SLOTS] == EMPTY).any(axis=1)
    return (stock <= 0) | observations[:, AT_RESTOCK : AT_RESTOCK + N_RANKS].any(axis=1)


@inlined
def _seat(side: int) -> int:
    return non_negative(AT_SEATS + side * SEAT_WIDTH)


@inlined
def _rank(seen: Int8s, rank: int, rules: RoundRules) -> tuple[int, int]:
    """Who can use a number, which is -1 for nobody, and its unseen copies. Without branches, for speed."""
    users = -1
    for side in range(2):
        seat = _seat(side * (1 - rules.lone))
        playing = (seen[seat + OPEN] > 0) & (side < 2 - rules.lone)
        users += (1 + side) * (playing & can_use_slot(seen[seat + rank], rules.locked != 0))
    return users, max(0, min(seen[AT_UNSEEN + rank], COPIES))


@inlined
def _read_position(seen: Int8s, mover: int, rules: RoundRules, wild_bits: int) -> tuple[int, int]:
    """The key and the dead cards."""
    phase, key, dead = seen[AT_PHASE], ONE_RIVAL_SLOT * rules.lone, 0
    finishers, winner = 0, HERO
    has_ended = (phase == OVER) | (phase == ROUND_OVER) or not (rules.last_turn or rules.reveal)
    for side in range(2 - rules.lone):
        slots = max(0, min(seen[_seat(side) + OPEN], MAX_SLOTS))
        key += slots * (ONE_HERO_SLOT >> 4 * side)
        has_ended |= seen[_seat(side) + STANDING] == FAILED
        if not slots:
            finishers, winner = finishers + 1, side
    if finishers == 2:
        winner = RIVAL if seen[AT_WINNER] == 1 + RIVAL else HERO
    if finishers == 2 or (finishers and has_ended):
        return ending_key(winner, finishers - 1), 0

    stage = PLAYING
    if phase == STARTER and not finishers:
        stage = STARTING
    elif phase == REVEAL:
        stage = REVEALING
    elif not rules.lone and seen[_seat(1 - mover) + FLIP_DUE]:
        stage = OPENING
    key += stage * ONE_STAGE

    for rank in range(MAX_SLOTS):
        users, copies = _rank(seen, rank, rules)
        dead += copies * (users < 0)
        key += one_rank(max(users, 0), copies * (users >= 0))
    for rank in range(JACK, N_RANKS):
        copies = max(0, min(seen[AT_UNSEEN + rank], 2 if rank == JOKER else COPIES))
        if wild_bits >> rank & 1:
            key += ONE_WILD * copies
        else:
            dead += copies
    return key, dead


@inlined
def _add(found: Ints, count: int, row: int, action: int, key: int, mover: int, dead: int) -> int:
    found[_ROW, count], found[_ACTION, count] = row, action
    found[_KEY, count], found[_MOVER, count], found[_DEAD, count] = key, mover, dead
    return count + 1


@kernel
def _list_afterstates(
    observations: Int8s,
    rules: RoundRules,
    wild_bits: int,
    ace_finish: bool,
    layout: int,
    every_action: bool,
    may_leave: bool,
    found: Ints,
) -> int:
    count = 0
    for row in range(len(observations)):
        seen, first = observations[row], count
        phase, mover = seen[AT_PHASE], RIVAL if seen[AT_TO_MOVE] and not rules.lone else HERO
        key, dead = _read_position(seen, mover, rules, wild_bits)

        # The card that the mover holds or may take, if any.
        card = seen[AT_TOP if phase == TURN else AT_HAND] - 1
        on_offer, in_hand = phase == TURN, (phase == WILD) | (phase == PLACE)
        if phase == DISCARD and key >= ONE_RIVAL_SLOT:
            key, mover, on_offer = after_discarding(key, mover, rules)
        can_play = mover < 2 - rules.lone and open_slots(key, mover) > 0
        has_card = can_play and (on_offer or in_hand) and 0 <= card < N_RANKS

        if has_card and card < MAX_SLOTS:
            users, copies = _rank(seen, card, rules)
            if users >= 0 and users != 1 - mover:
                filled, died = after_filling(key, mover, users, copies, rules)
                count = _add(found, count, row, TAKE if phase == TURN else DRAW, filled, mover, dead + died)
        elif has_card and wild_bits >> card & 1 and seen[_seat(mover) + SIZE] > ace_finish:
            for slot in range(MAX_SLOTS):
                if FACE_DOWN <= seen[_seat(mover) + slot] <= EMPTY:
                    users, copies = _rank(seen, slot, rules)
                    filled, died = after_filling(key, mover, users, copies * rules.locked, rules)
                    action = FIRST_SLOT + slot if phase == WILD else TAKE if phase == TURN else DRAW
                    count = _add(found, count, row, action, filled, mover, dead + died)
                    if not (rules.locked or (every_action and phase == WILD)):
                        break
        elif can_play and phase == FLIP and every_action:
            # Every slot shows an unseen card and stays open, so all are worth the same.
            for slot in range(MAX_SLOTS):
                if seen[_seat(mover) + slot] == FACE_DOWN:
                    count = _add(found, count, row, FIRST_SLOT + slot, key, mover, dead)
        if count == first or (on_offer and may_leave) or (phase == TURN and every_action):
            count = _add(found, count, row, DRAW, key, mover, dead)

        score = int(seen[AT_FIRST] != 0) * (1 - rules.lone)
        for side in range(2):
            size = max(1, min(seen[_seat(side) + SIZE], layout)) if side < 2 - rules.lone else 0
            score = score * (layout + 1) + size
        for number in range(first, count):
            found[_SCORE, number] = score
    return count

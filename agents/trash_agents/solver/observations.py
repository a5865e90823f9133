"""From observations to afterstates: the positions that the mover's actions lead to.

The observer is the hero, and is to move at a node of the game tree. Any bytes give valid positions, so that
a wrong observation cannot make compiled code read outside its arrays.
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
from trash_agents.solver.transitions import after_filling
from trash_env.cards import JACK, JOKER, N_RANKS
from trash_env.core.observation import can_use_slot
from trash_env.indexes import (
    AT_FIRST,
    AT_HAND,
    AT_PHASE,
    AT_SEATS,
    AT_TOP,
    AT_UNSEEN,
    AT_WINNER,
    DRAW,
    EMPTY,
    FACE_DOWN,
    FAILED,
    FIRST_SLOT,
    FLIP,
    FLIP_DUE,
    OPEN,
    REVEAL,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    STARTER,
    TAKE,
    TURN,
    WILD,
)
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Doubles, Int8s, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import inlined, kernel

_ROW, _ACTION, _SCORE, _KEY, _DEAD = range(5)
_MOST_A_ROW = MAX_SLOTS + 1


class Afterstates(NamedTuple):
    """In the order of the rows. An action may have several: a wild that is taken has still to be placed."""

    rows: Ints
    actions: Ints
    """DRAW where there is nothing to decide."""
    scores: Ints
    """Who started the round, the hero's size and the rival's, as a flat index into the arrays of `Deals`."""
    positions: Positions


class AfterstateFinder:
    def __init__(self, rules: Rules) -> None:
        round_rules = RoundRules.of(rules, (MAX_SLOTS, MAX_SLOTS))
        self._rules = (round_rules, rules.wild_bits, rules.ace_finish, rules.layout)

    def find(self, observations: Int8s, *, every_action: bool, may_leave: bool) -> Afterstates:
        """At least one for each row. Without `every_action`, only those needed to find the row's value.

        `may_leave` says whether leaving a usable discard is one of those.
        """
        found = np.empty((5, len(observations) * _MOST_A_ROW), np.int64)
        count = _list_afterstates(observations, *self._rules, every_action, may_leave, found)
        rows, actions, scores, keys, dead = found[:, :count]
        return Afterstates(rows, actions, scores, Positions(keys, np.full(count, HERO), dead))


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
def _read_position(seen: Int8s, rules: RoundRules, wild_bits: int) -> tuple[int, int]:
    """The key and the dead cards."""
    phase, key, dead = seen[AT_PHASE], ONE_RIVAL_SLOT * rules.lone, 0
    finishers, winner = 0, HERO
    has_ended = not (rules.last_turn or rules.reveal)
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
    elif not rules.lone and seen[_seat(RIVAL) + FLIP_DUE]:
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
def _add(found: Ints, count: int, row: int, action: int, key: int, dead: int) -> int:
    found[_ROW, count], found[_ACTION, count] = row, action
    found[_KEY, count], found[_DEAD, count] = key, dead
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
        phase = seen[AT_PHASE]
        key, dead = _read_position(seen, rules, wild_bits)

        # The card that the hero holds or may take, if any.
        card = seen[AT_TOP if phase == TURN else AT_HAND] - 1
        can_play = open_slots(key, HERO) > 0
        has_card = can_play and phase in (TURN, WILD) and 0 <= card < N_RANKS

        if has_card and card < MAX_SLOTS:
            users, copies = _rank(seen, card, rules)
            if users >= 0 and users != RIVAL:
                filled, died = after_filling(key, HERO, users, copies, rules)
                count = _add(found, count, row, TAKE, filled, dead + died)
        elif has_card and wild_bits >> card & 1 and seen[_seat(HERO) + SIZE] > ace_finish:
            for slot in range(MAX_SLOTS):
                if FACE_DOWN <= seen[_seat(HERO) + slot] <= EMPTY:
                    users, copies = _rank(seen, slot, rules)
                    filled, died = after_filling(key, HERO, users, copies * rules.locked, rules)
                    action = FIRST_SLOT + slot if phase == WILD else TAKE
                    count = _add(found, count, row, action, filled, dead + died)
                    if not (rules.locked or (every_action and phase == WILD)):
                        break
        elif can_play and phase == FLIP and every_action:
            # Every slot shows an unseen card and stays open, so all have the same value.
            for slot in range(MAX_SLOTS):
                if seen[_seat(HERO) + slot] == FACE_DOWN:
                    count = _add(found, count, row, FIRST_SLOT + slot, key, dead)
        if count == first or (phase == TURN and (may_leave or every_action)):
            count = _add(found, count, row, DRAW, key, dead)

        score = int(seen[AT_FIRST] != 0) * (1 - rules.lone)
        for side in range(2):
            size = max(1, min(seen[_seat(side) + SIZE], layout)) if side < 2 - rules.lone else 0
            score = score * (layout + 1) + size
        for number in range(first, count):
            found[_SCORE, number] = score
    return count


@kernel
def keep_best(
    rows: Ints,
    actions: Ints,
    scores: Ints,
    in_round: Doubles,
    base: Doubles,
    weights: Doubles,
    lows: Doubles,
    highs: Doubles,
    gaps: Doubles,
    row_scores: Ints,
) -> None:
    """Turn each afterstate's bounds for the round into those for the match, and keep the best of each.

    `lows` and `highs` start as NaN, with a column for each action or one for all.
    """
    objectives = weights.shape[2]
    for number in range(len(rows)):
        row, score = rows[number], scores[number]
        low, high = base[0, score], base[1, score]
        for objective in range(objectives):
            low += weights[0, score, objective] * in_round[number, objective]
            high += weights[1, score, objective] * in_round[number, objectives + objective]
        column = actions[number] if lows.shape[1] > 1 else 0
        lows[row, column] = lows[row, column] if low <= lows[row, column] else low
        highs[row, column] = highs[row, column] if high <= highs[row, column] else high
        gaps[row], row_scores[row] = max(gaps[row], high - low), score

"""The rules of a round, restated for keys: where each card that is seen leads.

Every transition makes the key smaller, or keeps it and uses up a dead card. So rising order of keys is an
order for backward induction. tests/solver holds all this to the engine.
"""

from typing import NamedTuple

import numpy as np

from trash_agents.solver.positions import (
    BOTH,
    COPIES,
    ONE_HERO_SLOT,
    ONE_STAGE,
    OPENING,
    PLAYING,
    RANK_KINDS,
    REVEALING,
    STARTING,
    count_ranks,
    ending_key,
    live_cards,
    one_rank,
    open_slots,
    stage_of,
)
from trash_agents.solver.scope import RoundRules
from trash_agents.solver.styles import AT_RANDOM, BEST, FINISHES, SCARCEST, TAKES, WILDS
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.jit import inlined, kernel, subroutine

OR_ELSE = -1.0
"""The weight of a transition that its mover may choose in place of the one before."""

# After the kinds of rank come two more kinds of card. A key holds the wilds where a 13th kind would be.
_WILD_CARD, _DEAD_CARD = RANK_KINDS, RANK_KINDS + 1
_MOST_A_POSITION = 32  # ten ranks taken or left, a wild in nine kinds of slot or left, and a dead card
_KEY, _MOVER, _DIED = 0, 1, 2


class Transitions(NamedTuple):
    """For each key in turn, those from the hero seeing a card and then those from the rival seeing one.

    The last of each run is that of a dead card. Its weight is 0, because the key does not count them.
    """

    keys: Ints
    movers: Ints
    """Who sees the next card. Where there is a choice, it is this side's."""
    died: Ints
    """How many unseen cards have become dead."""
    weights: Doubles
    """How many unseen cards lead here, or OR_ELSE."""
    ends: Ints
    """Where each run ends."""


def list_transitions(keys: Ints, rules: RoundRules, styles: Doubles) -> Transitions:
    most = 2 * len(keys) * _MOST_A_POSITION
    found, weights = np.empty((3, most), np.int64), np.empty(most)
    ends = np.empty(2 * len(keys), np.int64)
    count = _list_transitions(keys, rules, styles, found, weights, ends)
    return Transitions(
        found[_KEY, :count], found[_MOVER, :count], found[_DIED, :count], weights[:count], ends
    )


@subroutine
def after_filling(key: int, side: int, users: int, copies: int, rules: RoundRules) -> tuple[int, int]:
    """The key once `side` has closed a slot and has no more use for one rank, and the cards that die.

    With no copies, no rank changes hands. That is so for a wild that is not locked, whose slot still takes
    its number. That number closes a slot too, because it frees the wild.
    """
    other, died = 1 - side, copies
    key -= (ONE_HERO_SLOT >> 4 * side) + one_rank(users, copies)
    if users == BOTH:
        key, died = key + one_rank(other, copies), 0
    if open_slots(key, side):
        return key, died
    shared = int(open_slots(key, other) == 0)
    if shared or not (rules.last_turn or rules.reveal):
        return ending_key(other if shared else side, shared), 0
    # The round goes on, but the winner has no use for the numbers that its wilds stand in for.
    own, contested = key >> 16 * side & 0xFFFF, key >> 16 * BOTH & 0xFFFF
    key += (contested << 16 * other) - (contested << 16 * BOTH) - (own << 16 * side)
    return key, died + live_cards(own)


@inlined
def after_discarding(key: int, mover: int, rules: RoundRules) -> tuple[int, int, bool]:
    """The key once the card that `mover` saw is not placed, who moves next, and whether they may take it."""
    stage, other = stage_of(key), 1 - mover
    if stage == STARTING:
        return key - ONE_STAGE * (STARTING - (OPENING if rules.flip else PLAYING)), mover, not rules.flip
    if stage == OPENING:
        return key - ONE_STAGE, other, False
    if stage == PLAYING and open_slots(key, other) and (open_slots(key, mover) or rules.last_turn):
        return key, other, True
    loser = mover if open_slots(key, mover) else other
    if stage == PLAYING and rules.reveal:
        # A rearranging reveal is one more chain of cards, each of which must be usable.
        return key - ONE_STAGE, loser, False
    return ending_key(1 - loser, 0), loser, False


@kernel
def _list_transitions(
    keys: Ints, rules: RoundRules, styles: Doubles, found: Ints, weights: Doubles, ends: Ints
) -> int:
    count = 0
    for run in range(len(ends)):
        key, mover = keys[run >> 1], run & 1
        for kind in range(_DEAD_CARD + 1):
            users, copies = kind // COPIES, kind % COPIES + 1
            if kind == _DEAD_CARD:
                cards, seen, usable_by = 0, key, 0
            else:
                cards = copies * count_ranks(key, users, copies)
                if not cards:
                    continue
                seen = key - one_rank(users, copies) + one_rank(users, copies - 1)
                usable_by = rules.wild_users if kind == _WILD_CARD else users + 1  # a bit for each side

            # Who gets the card, and the chance that they place it.
            side, places = mover, 1.0
            if stage_of(key) == STARTING or not (usable_by >> mover & 1 and open_slots(key, mover)):
                seen, side, may_take = after_discarding(seen, mover, rules)
                takes = 1.0 if styles[side, FINISHES] and open_slots(key, side) == 1 else styles[side, TAKES]
                places = takes if may_take and usable_by >> side & 1 else 0.0

            weight = cards * (1.0 if places == BEST else places)
            if places and kind == _WILD_CARD and rules.locked and stage_of(key) != REVEALING:
                count = _list_locks(seen, side, styles[side, WILDS], weight, rules, found, weights, count)
            elif places:
                filled, died = after_filling(seen, side, users, copies - 1, rules)
                count = _add(found, weights, count, filled, side, died, weight)
            if places != 1:
                # A discard that is left is buried under the next one.
                weight = OR_ELSE if places == BEST else cards - weight
                count = _add(found, weights, count, seen, side, 0, weight)
        ends[run] = count
    return count


@subroutine
def _list_locks(
    key: int,
    side: int,
    style: float,
    cards: float,
    rules: RoundRules,
    found: Ints,
    weights: Doubles,
    count: int,
) -> int:
    """List the kinds of slot that a locked wild may go to, in the `counter` bot's order of preference."""
    first, slots = count, open_slots(key, side)
    exhausted = slots  # those whose number has no unseen copy
    for kind in range(2, 2 * COPIES + 2):
        exhausted -= count_ranks(key, BOTH if kind % 2 else side, kind // 2)
    for kind in range(1, 2 * COPIES + 2):
        copies, users = kind // 2, BOTH if kind % 2 else side
        ranks = count_ranks(key, users, copies) if copies else exhausted
        if ranks > 0:
            weight = cards * ranks / slots if style == AT_RANDOM else cards if count == first else OR_ELSE
            filled, died = after_filling(key, side, users, copies, rules)
            count = _add(found, weights, count, filled, side, died, weight)
            if style == SCARCEST:
                break
    return count


@inlined
def _add(found: Ints, weights: Doubles, count: int, key: int, mover: int, died: int, weight: float) -> int:
    found[_KEY, count], found[_MOVER, count], found[_DIED, count] = key, mover, died
    weights[count] = weight
    return count + 1

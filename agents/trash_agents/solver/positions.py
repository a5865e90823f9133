"""A round's position as one integer, and what can follow it.

Ranks are interchangeable, so a key only counts them: four bits for each kind of rank (who can use it,
and how many copies are unseen), then the unseen wilds and each side's open slots. Every step makes the
key smaller. The unseen cards that nobody can use, the dead ones, are counted outside the key.
"""

from trash_agents.solver.scope import AT_RANDOM, BEST, SCARCEST
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Doubles, Ints
from trash_env.support.jit import inlined, subroutine

# Who can use a rank. All chances are those of the hero.
HERO, RIVAL, BOTH = 0, 1, 2
COPIES = 4
_AT_WILDS, _AT_HERO_OPEN = 48, 56
ONE_WILD = 1 << _AT_WILDS
ONE_LAYER = 1 << _AT_HERO_OPEN
"""`key // ONE_LAYER` is the hero's open slots, which no step lowers by more than one."""

# An outcome: the next key, who sees the next card, and how many unseen cards have just died.
KEY, MOVER, DIED = 0, 1, 2
MAX_OUTCOMES = 32
OR_ELSE = -1.0
"""The weight of an outcome that its mover may choose instead of the one before."""


def opening(wilds: int, blanks: int, hero_size: int, rival_size: int) -> tuple[int, int]:
    """The key and the dead cards of a fresh deal."""
    shared, longest = sorted((hero_size, rival_size))
    owner = HERO if hero_size > rival_size else RIVAL
    key = (shared << 16 * BOTH + 12) + (longest - shared << 16 * owner + 12) + wilds * ONE_WILD
    key += hero_size * ONE_LAYER + rival_size * (ONE_LAYER >> 4)
    return key, blanks + COPIES * (MAX_SLOTS - longest)


@inlined
def one_rank(users: int, copies: int) -> int:
    """What a rank adds to a key. One with no unseen copy shows only as an open slot."""
    return 1 << 16 * users + 4 * (copies - 1) if copies else 0


@inlined
def one_slot(side: int) -> int:
    return ONE_LAYER >> 4 * side


@inlined
def ranks_of(key: int, users: int, copies: int) -> int:
    return key >> 16 * users + 4 * (copies - 1) & 15


@inlined
def open_slots(key: int, side: int) -> int:
    return key >> _AT_HERO_OPEN - 4 * side & 15


@inlined
def is_finished(key: int) -> bool:
    return open_slots(key, HERO) == 0 or open_slots(key, RIVAL) == 0


@inlined
def live_cards(key: int) -> int:
    cards = key >> _AT_WILDS & 15
    for users in range(3):
        for copies in range(1, COPIES + 1):
            cards += copies * ranks_of(key, users, copies)
    return cards


@inlined
def most_dead(key: int, blanks: int) -> int:
    ranks = 0
    for field in range(3 * COPIES):
        ranks += key >> 4 * field & 15
    return blanks + COPIES * (MAX_SLOTS - ranks)


@inlined
def after_filling(key: int, side: int, users: int, copies: int) -> tuple[int, int]:
    """The key once `side` has closed a slot and has no more use for this rank, and the cards that die."""
    key -= one_slot(side) + one_rank(users, copies)
    return (key + one_rank(1 - side, copies), 0) if users == BOTH else (key, copies)


@inlined
def _add(
    outcomes: Ints, weights: Doubles, count: int, step: tuple[int, int], side: int, weight: float
) -> int:
    outcomes[count, KEY], outcomes[count, DIED] = step
    outcomes[count, MOVER] = side
    weights[count] = weight
    return count + 1


@subroutine
def list_outcomes(
    key: int, mover: int, locked: bool, styles: Doubles, outcomes: Ints, weights: Doubles
) -> int:
    """List where each live card leads if `mover` sees it next, weighted by the number of such cards."""
    count, other = 0, 1 - mover
    for users in range(3):
        for copies in range(1, COPIES + 1):
            cards = float(copies * ranks_of(key, users, copies))
            if not cards:
                continue
            seen = key - one_rank(users, copies) + one_rank(users, copies - 1)
            if users != other:
                count = _add(
                    outcomes, weights, count, after_filling(seen, mover, users, copies - 1), mover, cards
                )
                continue
            # The card is discarded. If the other side leaves it, their own discard buries it.
            takes = styles[other, 0]
            if takes:
                taken = after_filling(seen, other, users, copies - 1)
                count = _add(
                    outcomes, weights, count, taken, other, cards if takes == BEST else cards * takes
                )
            if takes != 1:
                weight = OR_ELSE if takes == BEST else cards * (1 - takes)
                count = _add(outcomes, weights, count, (seen, 0), other, weight)
    wilds = float(key >> _AT_WILDS & 15)
    if wilds and locked:
        return _list_locks(key - ONE_WILD, mover, styles[mover, 1], wilds, outcomes, weights, count)
    if wilds:
        # The slot still takes its number, so every slot is as good as any other.
        return _add(outcomes, weights, count, after_filling(key - ONE_WILD, mover, mover, 0), mover, wilds)
    return count


@inlined
def _list_locks(
    key: int, mover: int, style: float, wilds: float, outcomes: Ints, weights: Doubles, count: int
) -> int:
    """List the kinds of slot that a locked wild may go to, in the `counter` bot's order of preference."""
    first, slots = count, open_slots(key, mover)
    exhausted = slots
    for copies in range(1, COPIES + 1):
        exhausted -= ranks_of(key, mover, copies) + ranks_of(key, BOTH, copies)
    for kind in range(1, 2 * COPIES + 2):
        copies, users = kind // 2, BOTH if kind > 1 and kind % 2 else mover
        ranks = ranks_of(key, users, copies) if copies else exhausted
        if ranks > 0:
            weight = wilds * ranks / slots if style == AT_RANDOM else wilds if count == first else OR_ELSE
            count = _add(outcomes, weights, count, after_filling(key, mover, users, copies), mover, weight)
            if style == SCARCEST:
                break
    return count

"""A round's position in the solver's terms: a key, the side about to see a card, and the dead cards.

Ranks are interchangeable, so a key only counts them. From the lowest bit up, it holds:

- four bits for each kind of rank, by who can use it and how many of its copies are unseen;
- the unseen wilds;
- the stage of the round;
- the rival's open slots, and the hero's.

Dead cards are the unseen ones that nobody can use. The positions of one key form a block: a row for each
number of dead cards with the hero to see the next card, then the same for the rival.
"""

import numpy as np

from trash_agents.solver.scope import RoundRules
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import inlined

# The two sides, and with BOTH, who can use a rank. All values are the hero's.
HERO, RIVAL, BOTH = 0, 1, 2
COPIES = 4
RANK_KINDS = 3 * COPIES

# The stages, last first: the reveal, ordinary play, a first turn whose discard cannot be taken because the
# other side has still to flip, and the turning up of the starter.
REVEALING, PLAYING, OPENING, STARTING = range(4)

_AT_WILDS, _AT_STAGE, _AT_HERO_OPEN = 48, 52, 58
ONE_WILD, ONE_STAGE, ONE_HERO_SLOT = 1 << _AT_WILDS, 1 << _AT_STAGE, 1 << _AT_HERO_OPEN
ONE_RIVAL_SLOT = ONE_HERO_SLOT >> 4
# By users and copies. The row after BOTH reaches the wilds.
_ONE_RANK = np.array([[0] + [1 << 16 * users + 4 * field for field in range(COPIES)] for users in range(4)])

# How a round ends, from best to worst: who finished, and in which order.
HERO_ALONE, HERO_THEN_RIVAL, RIVAL_THEN_HERO, RIVAL_ALONE = range(4)
BEST_ENDINGS = [HERO_ALONE, HERO_ALONE, RIVAL_THEN_HERO]
WORST_ENDINGS = [RIVAL_ALONE, HERO_THEN_RIVAL, RIVAL_ALONE]
"""Those that can still come, by who has finished: nobody, the hero, the rival."""
ENDING_KEYS = tuple((1 + ending) * ONE_WILD for ending in range(4))
"""The terminal positions. No other key is without an open slot."""


def dealt(rules: RoundRules, hero_size: int, rival_size: int) -> tuple[int, int]:
    """The key and the dead cards of a fresh deal.

    A lone player's rival has size 0. It keeps one open slot that nothing fills, and so never finishes.
    """
    shared, longest = sorted((hero_size, rival_size))
    owner = HERO if hero_size > rival_size else RIVAL
    key = (shared << 16 * BOTH + 12) + (longest - shared << 16 * owner + 12) + rules.wilds * ONE_WILD
    key += ONE_STAGE * (STARTING if rules.starter else OPENING if rules.flip else PLAYING)
    key += hero_size * ONE_HERO_SLOT + max(rival_size, 1) * ONE_RIVAL_SLOT
    return key, rules.blanks + COPIES * (MAX_SLOTS - longest)


def rows_a_side(keys: Ints, blanks: int) -> Ints:
    """One more than the most dead cards that a key can have: the blanks, and every rank it does not count."""
    # Modulo 15, a number is the sum of its hexadecimal digits.
    return 1 + blanks + COPIES * (MAX_SLOTS - (keys & ONE_WILD - 1) % 15)


@inlined
def one_rank(users: int, copies: int) -> int:
    """What a rank adds to a key. One with no unseen copy shows only as an open slot."""
    return _ONE_RANK[non_negative(users), non_negative(copies)]


@inlined
def count_ranks(key: int, users: int, copies: int) -> int:
    return key >> 16 * users + 4 * (copies - 1) & 15


@inlined
def open_slots(key: int, side: int) -> int:
    return key >> _AT_HERO_OPEN - 4 * side & 15


@inlined
def stage_of(key: int) -> int:
    return key >> _AT_STAGE & 3


@inlined
def live_cards(key: int) -> int:
    """The unseen cards that the key counts."""
    cards = key >> _AT_WILDS & 15
    for kind in range(RANK_KINDS):
        cards += (kind % COPIES + 1) * (key >> 4 * kind & 15)
    return cards


@inlined
def ending_key(winner: int, shared: int) -> int:
    """The terminal position in which `winner` finished first and, if `shared` is 1, the other side too."""
    return ONE_WILD * (1 + (HERO_ALONE + shared if winner == HERO else RIVAL_ALONE - shared))

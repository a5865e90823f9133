"""One flat record a game: its rules, its cards, and whose move it is."""

from typing import Any, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from trash_env.cards import N_RANKS
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, MAX_SLOTS, Rules
from trash_env.support.settings import count_between

Int8s = NDArray[np.int8]
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Bools = NDArray[np.bool_]
Seeds = NDArray[np.uint64]
States = NDArray[np.void]

MAX_CARDS = 54 * MAX_DECKS
MAX_GAMES = 2**24
DEFAULT_MAX_TURNS = 2000
NOBODY = -1

# Actions.
DRAW, TAKE, FIRST_SLOT = 0, 1, 2
N_ACTIONS = FIRST_SLOT + MAX_SLOTS

# Phases in which a player decides: draw or take, which slot to flip, where the wild goes.
TURN, FLIP, WILD = 0, 1, 2
OVER = 3
# Phases that play themselves: a number goes to its slot, a card to the pile, a draw after an empty slot.
PLACE, DISCARD, REDRAW, ROUND_OVER = 4, 5, 6, 7
# Phases in which a card is about to be seen, the only chance in the game: a card in hand that nobody has
# seen, one from a reshuffled stock, a slot at the reveal, and the starter.
LIFTED, LIFTED_RESTOCK, REVEAL, STARTER = 8, 9, 10, 11

# A row of `seats` is the ten slots, then these.
SIZE, OPEN, FLIP_DUE, STANDING = 10, 11, 12, 13
SEAT_WIDTH = 14
# A slot is one of these, or HOLDS_WILD + 0, 1, 2, 3 for a jack, queen, king, joker.
ABSENT, FACE_DOWN, EMPTY, FILLED, HOLDS_WILD = 0, 1, 2, 3, 4
# A standing is one of these; FAILED is for the reveal.
PLAYING, FINISHED, FAILED = 0, 1, 2

# The rows of `counts`: cards never seen, the discard pile, and what is left of a reshuffled stock.
UNSEEN, PILE, RESTOCK = 0, 1, 2

# The values of `reveal` and `next_first`, in the order of `Rules`.
NO_REVEAL, IN_PLACE, REARRANGE = 0, 1, 2
WINNER_STARTS, LOSER_STARTS, START_ROTATES = 0, 1, 2


class State(Protocol):
    """The fields of `STATE`, for the type checker. "Bits" are a set of ranks, slots or seats."""

    seed: np.uint64
    turns: int  # finished in the whole game
    round_turns: int
    max_turns: int
    reshuffles: int  # in this round
    round: int  # from 0
    n_cards: int
    pile_size: int  # the pile is cards[:pile_size], top last
    stock_at: int  # the stock is cards[stock_at:n_cards], top first
    wilds: int  # bits
    usable: NDArray[np.int16]  # bits, by seat
    open_slots: NDArray[np.int16]  # bits, by seat
    face_down: NDArray[np.int16]  # bits, by seat
    phase: int
    seat: int
    first: int
    hand: int
    winner: int  # of the round
    champions: int  # bits: who won the game
    offender: int  # who lost it by an illegal move
    truncated: bool
    players: int
    decks: int
    layout: int
    shrink: bool
    jokers: bool
    locked_wilds: bool
    ace_finish: bool
    flip_opening: bool
    starter: bool
    keep_top: bool
    last_turn: bool
    reveal: int
    next_first: int
    counts: Int8s
    seats: Int8s
    slot_cards: Int8s  # the card in each slot, face up or down
    cards: Int8s


def _fields(kind: str, names: str, *shape: int) -> list[tuple[Any, ...]]:
    return [(name, kind, shape) for name in names.split()]


_COPIED_OPTIONS = "players decks layout shrink jokers locked_wilds ace_finish starter keep_top last_turn"

# Signed throughout: numba turns a sum of signed and unsigned integers into a float.
STATE = np.dtype(
    _fields("u8", "seed")
    + _fields("i4", "turns round_turns max_turns reshuffles")
    + _fields("i2", "round n_cards pile_size stock_at wilds")
    + _fields("i2", "usable open_slots face_down", MAX_PLAYERS)
    + _fields("i1", "phase seat first hand winner champions offender truncated")
    + _fields("i1", f"{_COPIED_OPTIONS} flip_opening reveal next_first")
    + _fields("i1", "counts", 3, N_RANKS)
    + _fields("i1", "seats", MAX_PLAYERS, SEAT_WIDTH)
    + _fields("i1", "slot_cards", MAX_PLAYERS, MAX_SLOTS)
    + _fields("i1", "cards", MAX_CARDS),
    align=True,
)


def new_states(count: int, rules: Rules, max_turns: int = DEFAULT_MAX_TURNS) -> States:
    """Records for `count` games under these rules, not yet dealt."""
    blank = np.zeros(1, STATE)
    for option in _COPIED_OPTIONS.split():
        blank[option] = getattr(rules, option)
    for option in ("reveal", "next_first"):
        blank[option] = get_args(Rules.model_fields[option].annotation).index(getattr(rules, option))
    blank["flip_opening"] = rules.opening == "flip"
    blank["wilds"] = sum(1 << rank for rank in rules.wild_ranks)
    blank["n_cards"] = sum(rules.copies)
    blank["max_turns"] = count_between(max_turns, 1, 10**7, "max_turns")
    blank["phase"] = OVER
    return np.repeat(blank, count_between(count, 1, MAX_GAMES, "The number of games"))

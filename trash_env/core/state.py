"""The state, one flat NumPy struct a game: its rules, its cards, and whose move it is."""

import functools
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from trash_env.cards import N_RANKS
from trash_env.indexes import LIFTED, OVER, SEAT_WIDTH
from trash_env.rules import CHOICES, MAX_DECKS, MAX_PLAYERS, MAX_SLOTS, Rules
from trash_env.support.arrays import Int8s
from trash_env.support.jit import inlined_or_python
from trash_env.support.settings import count_between

States = NDArray[np.void]

MAX_CARDS = 54 * MAX_DECKS
MAX_GAMES = 2**24
DEFAULT_MAX_TURNS = 2000
NOBODY = -1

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
    last_layout: int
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


@inlined_or_python
def is_decision(phase: Any) -> Any:
    """Whether a player chooses in this phase, or in each of an array of phases."""
    return phase < OVER


@inlined_or_python
def is_forced(phase: Any) -> Any:
    """Whether the next step plays itself. Chance steps are forced too."""
    return phase > OVER


@inlined_or_python
def is_chance(phase: Any) -> Any:
    """Whether the next step shows a hidden card."""
    return phase >= LIFTED


def _fields(kind: str, names: str, *shape: int) -> list[tuple[Any, ...]]:
    return [(name, kind, shape) for name in names.split()]


_COPIED_OPTIONS = (
    "players decks layout last_layout shrink jokers locked_wilds ace_finish starter keep_top last_turn"
)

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
    """States for `count` games under these rules, not yet dealt."""
    blank = _blank(rules, count_between(max_turns, 1, 10**7, "max_turns"))
    return np.repeat(blank, count_between(count, 1, MAX_GAMES, "The number of games"))


@functools.lru_cache(maxsize=64)
def _blank(rules: Rules, max_turns: int) -> States:
    blank = np.zeros(1, STATE)
    for option in _COPIED_OPTIONS.split():
        blank[option] = getattr(rules, option)
    for option in ("reveal", "next_first"):
        blank[option] = CHOICES[option].index(getattr(rules, option))
    blank["flip_opening"] = rules.opening == "flip"
    blank["wilds"] = rules.wild_bits
    blank["n_cards"] = sum(rules.copies)
    blank["max_turns"] = max_turns
    blank["phase"] = OVER
    return blank

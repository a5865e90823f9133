"""Ranks and suits. A card is one byte: its rank, plus 16 times its suit."""

import reprlib
from typing import NamedTuple

from trash_env.errors import InputError

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "JOKER")
SUITS = ("spades", "hearts", "clubs", "diamonds")
N_RANKS = len(RANKS)
JACK = RANKS.index("J")
JOKER = RANKS.index("JOKER")
RANK_BITS = 15
SUIT_STEP = 16
NO_CARD = -1

_WORDS = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELLINGS = {
    spelling: rank
    for rank, word in enumerate((*_WORDS, "jack", "queen", "king", "joker"))
    for spelling in (RANKS[rank].lower(), word, f"{word}s")
} | {"1": 0}


class Card(NamedTuple):
    """A face-up card. The suit is for show only."""

    rank: str
    suit: str


def card_from_byte(card: int) -> Card:
    return Card(RANKS[card & RANK_BITS], SUITS[card // SUIT_STEP])


def parse_rank(name: object) -> int:
    """The rank, 0 to 13, that `J`, `j`, `jack`, `7` or the like stands for."""
    rank = _SPELLINGS.get(str(name).strip().lower())
    if rank is None:
        raise InputError(f"{reprlib.repr(name)} is not a rank. Choose from: {', '.join(RANKS)}.")
    return rank


def fresh_deck(decks: int, jokers: bool) -> list[int]:
    """Every card of a table, pack by pack."""
    pack = [rank + SUIT_STEP * suit for suit in range(len(SUITS)) for rank in range(JOKER)]
    return (pack + [JOKER, JOKER + SUIT_STEP] * jokers) * decks

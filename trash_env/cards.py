"""Ranks and suits. A card is one byte: its rank, plus 16 times its suit."""

import re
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
SPELLINGS = {
    spelling: rank
    for rank, word in enumerate((*_WORDS, "jack", "queen", "king", "joker"))
    for spelling in (RANKS[rank].lower(), word, f"{word}s")
} | {"1": 0, "t": 9, "jo": JOKER}
_SYMBOL = "[\u2660-\u2667][\ufe0e\ufe0f]?"
_SUIT = f"[shcd]|{_SYMBOL}| of (?:{'|'.join(SUITS)})"
CARD_PATTERN = rf"(\*?)(?:{_SYMBOL})?({'|'.join(SPELLINGS)})(?:{_SUIT})?"
"""A card in lower case: a star if it is wild, then its rank, with or without a suit."""


class Card(NamedTuple):
    """A face-up card. The suit is for show only."""

    rank: str
    """"A", "2" to "10", "J", "Q", "K" or "JOKER"."""
    suit: str
    """"spades", "hearts", "clubs" or "diamonds"."""


def card_from_byte(card: int) -> Card:
    return Card(RANKS[card & RANK_BITS], SUITS[card // SUIT_STEP])


def parse_rank(name: object) -> int:
    """The rank, 0 to 13, that `J`, `j`, `jack`, `7` or the like stands for."""
    rank = SPELLINGS.get(str(name).strip().lower())
    if rank is None:
        raise InputError(f"{reprlib.repr(name)} is not a rank. Choose from: {', '.join(RANKS)}.")
    return rank


def parse_card(name: object) -> int:
    """The rank of a card, which may have a suit (`AS`, `A♠`) or the star of a wild (`*J`)."""
    found = re.fullmatch(CARD_PATTERN, str(name).strip().lower())
    if found is None:
        return parse_rank(name)
    if found[1] and SPELLINGS[found[2]] < JACK:
        raise InputError(f"{reprlib.repr(name)}: a star marks a wild, so name the wild itself, as in *J.")
    return SPELLINGS[found[2]]


def fresh_deck(decks: int, jokers: bool) -> list[int]:
    """Every card in the game, pack by pack."""
    pack = [rank + SUIT_STEP * suit for suit in range(len(SUITS)) for rank in range(JOKER)]
    return (pack + [JOKER, JOKER + SUIT_STEP] * jokers) * decks

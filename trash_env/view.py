"""The table as a spectator sees it, in plain data. It never holds a hidden card."""

from dataclasses import dataclass
from typing import Any

from trash_env.cards import NO_CARD, RANK_BITS, Card, card_from_byte
from trash_env.core.state import NOBODY, States, is_chance
from trash_env.indexes import EMPTY, FAILED, FINISHED, OVER, SIZE, STANDING

PHASE_NAMES = (
    *("turn", "flip", "wild", "over", "place", "discard", "redraw", "round_over"),
    *("lifted", "lifted", "reveal", "starter"),
)


@dataclass(frozen=True)
class Slot:
    """One place in a layout."""

    card: Card | None
    """None while the slot is face down or empty."""
    face_down: bool
    """Whether a hidden card lies there."""
    wild: bool
    """Whether its card is wild."""


@dataclass(frozen=True)
class Layout:
    """One player's row of cards."""

    slots: tuple[Slot, ...]
    """From slot 1."""
    finished: bool
    """Whether this player has finished the round."""
    failed_reveal: bool
    """Whether the reveal has shown that they cannot."""


@dataclass(frozen=True)
class View:
    """The table as everybody sees it."""

    phase: str
    """What comes next, such as "turn", "wild" or "over". docs/game.md lists them."""
    seat: int
    """Who is to move."""
    first: int
    """Who started this round."""
    round: int
    """From 1."""
    turns: int
    """Finished in the whole game."""
    layouts: tuple[Layout, ...]
    """By seat."""
    hand: Card | None
    """The card that the player to move holds."""
    discards: tuple[Card, ...]
    """Top last."""
    stock_size: int
    """How many cards are left to draw."""
    round_winner: int | None
    """Who finished first in this round, if anyone has."""
    winners: tuple[int, ...]
    """Of the game, once it is over."""
    truncated: bool
    """Whether the game ended at `max_turns`."""


def view_of(states: States, index: int = 0) -> View:
    game: Any = {name: states[name][index].tolist() for name in states.dtype.names or ()}
    seats = range(game["players"])
    shows_hand = game["hand"] != NO_CARD and not is_chance(game["phase"])
    return View(
        phase=PHASE_NAMES[game["phase"]],
        seat=game["seat"],
        first=game["first"],
        round=game["round"] + 1,
        turns=game["turns"],
        layouts=tuple(_layout(game, seat) for seat in seats),
        hand=card_from_byte(game["hand"]) if shows_hand else None,
        discards=tuple(map(card_from_byte, game["cards"][: game["pile_size"]])),
        stock_size=game["n_cards"] - game["stock_at"],
        round_winner=None if game["winner"] == NOBODY else game["winner"],
        winners=tuple(seat for seat in seats if game["phase"] == OVER and game["champions"] >> seat & 1),
        truncated=bool(game["truncated"]),
    )


def _layout(game: Any, seat: int) -> Layout:
    row = game["seats"][seat]
    slots = []
    for slot, card in enumerate(game["slot_cards"][seat][: row[SIZE]]):
        face_down = bool(game["face_down"][seat] >> slot & 1)
        if face_down or row[slot] == EMPTY:
            slots.append(Slot(None, face_down, wild=False))
        else:
            rank = card & RANK_BITS
            slots.append(Slot(card_from_byte(card), False, bool(game["wilds"] >> rank & 1)))
    return Layout(tuple(slots), row[STANDING] == FINISHED, row[STANDING] == FAILED)

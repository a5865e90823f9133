"""The position format: the visible table as JSON data that is easy to type. See docs/game.md."""

import re
import reprlib
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from trash_env.cards import parse_card
from trash_env.core.state import MAX_CARDS
from trash_env.errors import InputError
from trash_env.rules import MAX_PLAYERS, MAX_SLOTS, Rules, rules_from_data
from trash_env.support.settings import Count, Settings, canonical
from trash_env.support.versions import POSITION

POSITION_FORMAT = "trash-env position"

FACE_DOWN_MARK, EMPTY_MARK = "?", "_"
# In a layout, beside the ranks.
FACE_DOWN_SLOT, EMPTY_SLOT = -1, -2
MARKS = dict.fromkeys((FACE_DOWN_MARK, "??", "#", "##", "down", "face_down"), FACE_DOWN_SLOT)
MARKS |= dict.fromkeys((EMPTY_MARK, "__", "empty"), EMPTY_SLOT)
# In the pile: a card that the writer of the position does not know.
UNKNOWN_CARD = FACE_DOWN_SLOT
# No card in hand or on the pile. The terminal game prints a dash.
NOTHING = ("", "-")
# Separators with no card between them, or on one side. A spreadsheet separates with tabs.
GAP_PATTERN = r"(^|[,;])\s*[,;]|[,;]\s*$|(^|\t) *\t|\t *$"
_LONGEST_TEXT = 10_000


def _words(typed: object, most: int) -> list[object]:
    """The items of a list, or of a string such as "A ? J"."""
    if isinstance(typed, str) and len(typed) > _LONGEST_TEXT:
        raise InputError(f"expected at most {most} cards, not a text of {len(typed):,} characters.")
    if isinstance(typed, str) and re.search(GAP_PATTERN, typed):
        raise InputError(
            f"{reprlib.repr(typed)} has a gap. Write {FACE_DOWN_MARK} for a card that is face down or "
            f"unknown and {EMPTY_MARK} for an empty slot, or take out the extra separator."
        )
    words = re.findall(r"[^\s,;]+", typed) if isinstance(typed, str) else typed
    if not isinstance(words, list | tuple):
        raise InputError(f'expected a list of cards or a string such as "A 2 J", not {reprlib.repr(typed)}.')
    if len(words) > most:
        raise InputError(f"expected at most {most} cards, not {len(words)}.")
    return list(words)


def _is_nothing(typed: object) -> bool:
    return typed is None or (isinstance(typed, str) and typed.strip() in NOTHING)


def _ranks(typed: object) -> list[int]:
    return [] if _is_nothing(typed) else [parse_card(word) for word in _words(typed, MAX_CARDS)]


def _pile(typed: object) -> list[int]:
    words = [] if _is_nothing(typed) else _words(typed, MAX_CARDS)
    unknown = [MARKS.get(canonical(str(word))) == FACE_DOWN_SLOT for word in words]
    if unknown[-1:] == [True]:
        raise InputError("the top discard, which comes last, lies face up and must be named.")
    return [UNKNOWN_CARD if hidden else parse_card(word) for word, hidden in zip(words, unknown, strict=True)]


def _layout(typed: object) -> list[int]:
    words = _words(typed, MAX_SLOTS)
    if not words:
        raise InputError("a layout has at least one slot.")
    try:
        return [MARKS.get(canonical(str(word))) or parse_card(word) for word in words]
    except InputError as error:
        raise InputError(
            f"{error} A face-down slot is {FACE_DOWN_MARK}, an empty one {EMPTY_MARK}."
        ) from None


def _rank_or_none(typed: object) -> int | None:
    return None if _is_nothing(typed) else parse_card(typed)


class Position(Settings):
    """A position as it was typed. `trash_env.position` checks that it is possible."""

    format: Literal["trash-env position"] = "trash-env position"
    version: Annotated[int, BeforeValidator(POSITION.check)] = POSITION.version
    layouts: list[Annotated[tuple[int, ...], BeforeValidator(_layout)]] = Field(
        min_length=1, max_length=MAX_PLAYERS
    )
    rules: Rules = Field("classic", validate_default=True)
    to_move: Count = 0
    first: Count = 0
    hand: Annotated[int | None, BeforeValidator(_rank_or_none)] = None
    discards: Annotated[tuple[int, ...], BeforeValidator(_pile)] = ()
    pile_size: Annotated[Count, Field(ge=0, le=MAX_CARDS)] | None = None
    reshuffled_stock: Annotated[tuple[int, ...], BeforeValidator(_ranks)] = ()

    @property
    def pile(self) -> tuple[int, ...]:
        """The whole discard pile, top last, with UNKNOWN_CARD for each card that is not named."""
        return (UNKNOWN_CARD,) * ((self.pile_size or 0) - len(self.discards)) + self.discards

    @property
    def unknown_discards(self) -> int:
        return self.pile.count(UNKNOWN_CARD)

    @model_validator(mode="after")
    def _check_pile_size(self) -> Self:
        if self.pile_size is not None and self.pile_size < len(self.discards):
            raise InputError(f"pile_size: it is {self.pile_size}, but discards lists {len(self.discards)}.")
        if self.pile_size and not self.discards:
            raise InputError("pile_size: name the top card in discards too.")
        return self

    @field_validator("rules", mode="before")
    @classmethod
    def _seat_a_player_at_each_layout(cls, rules: object, info: ValidationInfo) -> Rules:
        # The layouts are missing here if they were refused, and then theirs is the error that is shown.
        return rules_from_data(rules, usual_players=len(info.data.get("layouts", ())) or 2)

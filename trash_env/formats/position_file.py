"""The position format: the visible table as JSON data that is easy to type. See docs/positions.md."""

import re
import reprlib
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from trash_env.cards import parse_rank
from trash_env.core.state import MAX_CARDS
from trash_env.errors import InputError
from trash_env.rules import MAX_PLAYERS, MAX_SLOTS, Rules, rules_from_data
from trash_env.support.settings import Count, Settings, canonical
from trash_env.support.versions import POSITION

POSITION_FORMAT = "trash-env position"

FACE_DOWN_MARK, EMPTY_MARK = "?", "_"
# In a layout, beside the ranks.
FACE_DOWN_SLOT, EMPTY_SLOT = -1, -2
_MARKS = dict.fromkeys((FACE_DOWN_MARK, "??", "#", "##", "down", "face_down"), FACE_DOWN_SLOT)
_MARKS |= dict.fromkeys((EMPTY_MARK, "__", "empty"), EMPTY_SLOT)


def _words(typed: object, most: int) -> list[object]:
    """The items of a list, or of a string such as "A ? J"."""
    words = re.findall(r"[^\s,;]+", typed) if isinstance(typed, str) else typed
    if not isinstance(words, list | tuple):
        raise InputError(f'expected a list of cards or a string such as "A 2 J", not {reprlib.repr(typed)}.')
    if len(words) > most:
        raise InputError(f"expected at most {most} cards, not {len(words)}.")
    return list(words)


def _ranks(typed: object) -> list[int]:
    return [] if typed is None else [parse_rank(word) for word in _words(typed, MAX_CARDS)]


def _layout(typed: object) -> list[int]:
    words = _words(typed, MAX_SLOTS)
    if not words:
        raise InputError("a layout has at least one slot.")
    try:
        return [_MARKS.get(canonical(str(word))) or parse_rank(word) for word in words]
    except InputError as error:
        raise InputError(
            f"{error} A face-down slot is {FACE_DOWN_MARK}, an empty one {EMPTY_MARK}."
        ) from None


def _rank_or_none(typed: object) -> int | None:
    return None if typed is None or typed == "" else parse_rank(typed)


Ranks = Annotated[tuple[int, ...], BeforeValidator(_ranks)]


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
    discards: Ranks = ()
    reshuffled_stock: Ranks = ()

    @field_validator("rules", mode="before")
    @classmethod
    def _seat_a_player_at_each_layout(cls, rules: object, info: ValidationInfo) -> Rules:
        # The layouts are missing here if they were refused, and then theirs is the error that is shown.
        return rules_from_data(rules, usual_players=len(info.data.get("layouts", ())) or 2)

"""The table as a picture, for `render_mode="rgb_array"`."""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from trash_env.render.card_art import CARD_HEIGHT, CARD_WIDTH, GOLD, back, face, font, outline
from trash_env.render.text import seat_names, status_line
from trash_env.view import Layout, Slot, View

_GAP, _PADDING, _RAIL, _MARGIN = 8, 12, 14, 30
_TITLE, _STATUS = 24, 36
_COLUMNS = 5
_SEAT_WIDTH = _COLUMNS * (CARD_WIDTH + _GAP) - _GAP + 2 * _PADDING
_SEAT_HEIGHT = _TITLE + 2 * (CARD_HEIGHT + _GAP) - _GAP + 2 * _PADDING
_MIDDLE_HEIGHT = CARD_HEIGHT + 48
_PILE_STEP = CARD_WIDTH + 44
_FELT, _WOOD, _CHALK = (32, 122, 78), (96, 58, 32), (226, 240, 230)

Point = tuple[int, int]


def draw_table(view: View) -> NDArray[np.uint8]:
    """Height by width by RGB. The size depends only on the number of players, and suits video codecs."""
    players = len(view.layouts)
    picture = _empty_table(players).copy()
    names = seat_names(players)
    _write(picture, (picture.width // 2, _RAIL + _STATUS // 2 + 2), status_line(view, names), 16)
    for seat, (layout, corner) in enumerate(zip(view.layouts, _seat_corners(players), strict=True)):
        moving = seat == view.seat and view.phase not in ("over", "round_over")
        note = "wins" if seat in view.winners else "finished" * layout.finished
        _draw_seat(picture, layout, corner, f"{names[seat]}  {note}".strip(), moving or bool(note))
    _draw_piles(picture, view, _middle_top(players))
    return np.array(picture)


def _middle_top(players: int) -> int:
    return _RAIL + _STATUS + _SEAT_HEIGHT * (players > 1)


def _table_size(players: int) -> Point:
    width = math.ceil(players / 2) * (_SEAT_WIDTH + _PADDING) - _PADDING + 2 * _MARGIN
    height = _middle_top(players) + _MIDDLE_HEIGHT + _SEAT_HEIGHT + _MARGIN
    return math.ceil(max(width, 480) / 16) * 16, math.ceil(height / 16) * 16


def _seat_corners(players: int) -> list[Point]:
    """Clockwise from seat 0, which sits at the near right."""
    width, _ = _table_size(players)

    def row(count: int, top: int) -> list[Point]:
        step = _SEAT_WIDTH + _PADDING
        return [((width - count * step + _PADDING) // 2 + place * step, top) for place in range(count)]

    near = row(math.ceil(players / 2), _middle_top(players) + _MIDDLE_HEIGHT)
    return near[::-1] + row(players // 2, _RAIL + _STATUS)


@functools.cache
def _empty_table(players: int) -> Image.Image:
    """Felt, lit from above, in a wooden rail."""
    width, height = _table_size(players)
    down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    light = (1.08 - 0.22 * (down**2 + across**2))[..., None]
    grain = np.random.default_rng(0).normal(1, 0.015, (height, width, 1))
    felt = Image.fromarray((light * grain * _FELT).astype(np.uint8))
    table = Image.fromarray((light * grain[:, :1] ** 3 * _WOOD * 1.2).astype(np.uint8))
    inside = (_RAIL, _RAIL, width - _RAIL - 1, height - _RAIL - 1)
    hole = Image.new("L", table.size)
    ImageDraw.Draw(hole).rounded_rectangle(inside, 22, fill=255)
    table.paste(felt, mask=hole)
    ImageDraw.Draw(table).rounded_rectangle(inside, 22, outline=(20, 44, 28), width=2)
    return table


def _draw_seat(picture: Image.Image, layout: Layout, corner: Point, title: str, lit: bool) -> None:
    left, top = corner
    ImageDraw.Draw(picture, "RGBA").rounded_rectangle(
        (left, top, left + _SEAT_WIDTH, top + _SEAT_HEIGHT),
        12,
        fill=(0, 0, 0, 36),
        outline=GOLD if lit else (255, 255, 255, 40),
        width=2,
    )
    _write(picture, (left + _SEAT_WIDTH // 2, top + 18), title, 15, GOLD if lit else _CHALK)
    for index, slot in enumerate(layout.slots):
        row, column = divmod(index, _COLUMNS)
        x = left + _PADDING + column * (CARD_WIDTH + _GAP)
        y = top + _PADDING + _TITLE + row * (CARD_HEIGHT + _GAP)
        _lay(picture, _slot_sprite(slot, index + 1), (x, y))


def _slot_sprite(slot: Slot, number: int) -> Image.Image:
    if slot.card:
        return face(slot.card, slot.wild)
    return back(str(number)) if slot.face_down else outline(str(number))


def _draw_piles(picture: Image.Image, view: View, top: int) -> None:
    """The stock, the discard pile and the card in hand. A pile is as thick as it is deep."""
    piles = (
        (f"stock {view.stock_size}", view.stock_size, [back("")] * 5),
        (f"discards {len(view.discards)}", len(view.discards), [face(card) for card in view.discards[-5:]]),
        ("in hand", int(view.hand is not None), [face(view.hand)] if view.hand else []),
    )
    for place, (label, depth, sprites) in enumerate(piles):
        centre = picture.width // 2 + (place - 1) * _PILE_STEP
        x, y = centre - CARD_WIDTH // 2, top + 16
        if not depth:
            _lay(picture, outline(""), (x, y))
        for layer, sprite in enumerate(sprites[len(sprites) - min(math.ceil(depth / 6), 5) :]):
            _lay(picture, sprite, (x - layer, y - 2 * layer))
        _write(picture, (centre, y + CARD_HEIGHT + 14), label, 13)


def _lay(picture: Image.Image, sprite: Image.Image, corner: Point) -> None:
    picture.paste(sprite, corner, sprite)


def _write(
    picture: Image.Image, centre: Point, text: str, size: int, colour: tuple[int, int, int] = _CHALK
) -> None:
    letters = _letters(text, size, picture.width - 2 * _MARGIN)
    picture.paste(colour, (centre[0] - letters.width // 2, centre[1] - letters.height // 2), letters)


@functools.lru_cache(maxsize=1024)
def _letters(text: str, size: int, widest: int) -> Image.Image:
    """The text as a mask. Setting type is the slowest part of a frame."""
    while font(size).getlength(text) > widest:
        size -= 1
    letters = Image.new("L", (math.ceil(font(size).getlength(text)) + 2, 2 * size))
    ImageDraw.Draw(letters).text((1, size), text, 255, font(size), "lm")
    return letters

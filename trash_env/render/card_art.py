"""Pictures of single cards. Suits are shapes and the font is Pillow's own, so no system font is needed."""

import functools
import math
from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from trash_env.cards import Card

CARD_WIDTH, CARD_HEIGHT = 60, 84
GOLD = (244, 200, 84)

_ZOOM = 4  # Pillow does not smooth the edges of shapes, so a card is drawn large and scaled down
_SHADOW = 2
_PAPER, _RED, _BLACK, _BLUE = (252, 250, 244), (200, 30, 44), (26, 26, 34), (34, 62, 138)

Colour = tuple[int, ...]
Points = list[tuple[float, float]]


def _sides(*heights: float) -> Points:
    return [(x, y) for x in (-1, 1) for y in heights]


# Where the pips lie, from -1 to 1 across and down.
_PIPS: dict[str, Points] = {
    "2": [(0, -1), (0, 1)],
    "3": [(0, -1), (0, 0), (0, 1)],
    "4": _sides(-1, 1),
    "5": [*_sides(-1, 1), (0, 0)],
    "6": _sides(-1, 0, 1),
    "7": [*_sides(-1, 0, 1), (0, -0.5)],
    "8": [*_sides(-1, 0, 1), (0, -0.5), (0, 0.5)],
    "9": [*_sides(-1, -1 / 3, 1 / 3, 1), (0, 0)],
    "10": [*_sides(-1, -1 / 3, 1 / 3, 1), (0, -2 / 3), (0, 2 / 3)],
}


def _curve(radii: Iterable[float]) -> Points:
    """A polygon around the origin with corners at these distances, clockwise from the top."""
    distances = list(radii)
    angles = [math.tau * step / len(distances) for step in range(len(distances))]
    return [(r * math.sin(angle), -r * math.cos(angle)) for r, angle in zip(distances, angles, strict=True)]


def _disc(x: float, y: float, radius: float) -> Points:
    return [(x + across, y + down) for across, down in _curve([radius] * 24)]


# Each shape is a list of polygons within -1 to 1.
_HEART = [_disc(-0.45, -0.4, 0.5), _disc(0.45, -0.4, 0.5), [(-0.85, -0.1), (0, -0.4), (0.85, -0.1), (0, 1)]]
_STEM: Points = [(0, 0), (0.12, 0.7), (0.38, 1), (-0.38, 1), (-0.12, 0.7)]
_BAND: Points = [(-0.8, 0.55), (0.8, 0.55), (0.8, 0.8), (-0.8, 0.8)]
_SHAPES: dict[str, list[Points]] = {
    "hearts": _HEART,
    "diamonds": [_curve([1.05, 0.58, 0.8, 0.58] * 2)],
    "spades": [*([(0.95 * x, -0.88 * y - 0.14) for x, y in part] for part in _HEART), _STEM],
    "clubs": [
        _disc(0, -0.55, 0.45),
        _disc(-0.52, 0.2, 0.45),
        _disc(0.52, 0.2, 0.45),
        _disc(0, 0, 0.25),
        _STEM,
    ],
    "J": [
        [
            (0.8 * math.cos(step * math.pi / 16), 0.4 - 0.8 * math.sin(step * math.pi / 16))
            for step in range(17)
        ],
        [(0.1, -0.2), (0.2, -0.7), (0.55, -1.05), (1.05, -1.15), (0.85, -0.7), (0.5, -0.45)],
        [(1.25 * x, y) for x, y in _BAND],
    ],
    "Q": [
        [(-0.8, 0.4), (-0.9, -0.3), (-0.4, 0.1), (0, -0.55), (0.4, 0.1), (0.9, -0.3), (0.8, 0.4)],
        *(_disc(x, y, 0.16) for x, y in ((-0.9, -0.4), (0, -0.65), (0.9, -0.4))),
        _BAND,
    ],
    "K": [
        [(-0.8, 0.4), (-1, -0.6), (-0.45, -0.1), (0, -0.9), (0.45, -0.1), (1, -0.6), (0.8, 0.4)],
        _BAND,
    ],
    "JOKER": [_curve([1, 0.42] * 5)],
}


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class _Sketch:
    """One card in the making, in the units of the finished picture."""

    def __init__(self) -> None:
        self._image = Image.new("RGBA", ((CARD_WIDTH + _SHADOW) * _ZOOM, (CARD_HEIGHT + _SHADOW) * _ZOOM))
        self._pen = ImageDraw.Draw(self._image)

    def frame(self, inset: float, fill: Colour | None, edge: Colour | None = None, shift: float = 0) -> None:
        box = (inset, inset, CARD_WIDTH - inset, CARD_HEIGHT - inset)
        self._pen.rounded_rectangle(
            [(side + shift) * _ZOOM for side in box], max(6 - inset, 2) * _ZOOM, fill, edge, _ZOOM
        )

    def paper(self) -> None:
        self.frame(0, (0, 0, 0, 90), shift=_SHADOW)
        self.frame(0, _PAPER, (150, 150, 146))

    def shape(self, name: str, x: float, y: float, size: float, colour: Colour) -> None:
        """A negative size turns it upside down."""
        for part in _SHAPES[name]:
            self._pen.polygon([((x + size * a) * _ZOOM, (y + size * b) * _ZOOM) for a, b in part], colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._pen.polygon([(a * _ZOOM, b * _ZOOM) for a, b in _disc(x, y, radius)], colour)

    def text(self, text: str, x: float, y: float, size: int, colour: Colour) -> None:
        self._pen.text((x * _ZOOM, y * _ZOOM), text, colour, font(size * _ZOOM), "mm", stroke_width=2)

    def finish(self) -> Image.Image:
        return self._image.reduce(_ZOOM)


@functools.cache
def face(card: Card, wild: bool = False) -> Image.Image:
    """A face-up card; a wild one has a golden rim."""
    sketch = _Sketch()
    sketch.paper()
    if wild:
        sketch.frame(0, GOLD)
        sketch.frame(3, (255, 246, 214))
    colour = _RED if card.suit in ("hearts", "diamonds") else _BLACK
    middle = CARD_WIDTH / 2
    if card.rank == "JOKER":
        sketch.text("JOKER", middle, 14, 13, colour)
    else:
        sketch.text(card.rank, 10 + 3 * len(card.rank), 13, 18, colour)
        sketch.shape(card.suit, CARD_WIDTH - 12, 13, 6, colour)
    if card.rank in _PIPS:
        for x, y in _PIPS[card.rank]:
            sketch.shape(card.suit, middle + 14 * x, 52 + 20 * y, -5.8 if y > 0 else 5.8, colour)
    else:
        sketch.shape(card.suit if card.rank == "A" else card.rank, middle, 51, 18, colour)
    return sketch.finish()


@functools.cache
def back(label: str) -> Image.Image:
    sketch = _Sketch()
    sketch.paper()
    sketch.frame(4, _BLUE)
    for row in range(9):
        for column in range(6 - row % 2):
            sketch.shape("diamonds", 10 + 8 * column + 4 * (row % 2), 10 + 8 * row, 3.4, (84, 116, 196))
    if label:
        sketch.disc(CARD_WIDTH / 2, CARD_HEIGHT / 2, 13, _BLUE)
        sketch.text(label, CARD_WIDTH / 2, CARD_HEIGHT / 2, 15, (206, 218, 248))
    return sketch.finish()


@functools.cache
def outline(label: str) -> Image.Image:
    """The place of a card that is not there."""
    sketch = _Sketch()
    sketch.frame(0, (0, 0, 0, 40), (255, 255, 255, 110))
    sketch.text(label, CARD_WIDTH / 2, CARD_HEIGHT / 2, 15, (255, 255, 255, 150))
    return sketch.finish()

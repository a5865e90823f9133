"""Counting seats from another seat than 0, as observations and values do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trash_env.support.jit import inlined


@inlined
def counted_from(observer: int, seat: int, players: int) -> int:
    """How many places after `observer` this seat plays."""
    return seat - observer + players * (seat < observer)


@inlined
def seats_after(seat: int, places: int, players: int) -> int:
    """The seat that plays this many places, at most one lap, after `seat`."""
    return seat + places - players * (seat + places >= players)


def rotate_seats(by_seat: NDArray[Any], observers: NDArray[Any]) -> NDArray[Any]:
    """An array of rows by seats, with each row counted from its observer. Negative observers undo that."""
    rows, players = by_seat.shape[:2]
    rotations = (np.arange(players) + np.arange(players)[:, None]) % players
    picks = rotations.take(observers, axis=0, mode="wrap")
    picks += np.repeat(np.arange(rows) * players, players).reshape(rows, players)
    return np.take(by_seat.reshape(rows * players, *by_seat.shape[2:]), picks, axis=0)

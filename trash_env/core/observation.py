"""What a seat sees, and its mask. `trash_env.indexes` names the entries."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trash_env.cards import JACK, JOKER, N_RANKS, RANK_BITS
from trash_env.core.engine import legal_bits, top_discard
from trash_env.core.seats import counted_from
from trash_env.core.state import MAX_CARDS, NOBODY, State, States, is_chance
from trash_env.errors import InputError
from trash_env.indexes import (
    AT_FIRST,
    AT_HAND,
    AT_PHASE,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TO_MOVE,
    AT_TOP,
    AT_UNSEEN,
    AT_WINNER,
    EMPTY,
    FACE_DOWN,
    FAILED,
    HOLDS_WILD,
    N_ACTIONS,
    SEAT_WIDTH,
    STARTER,
)
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, MAX_SLOTS
from trash_env.support.arrays import Int8s
from trash_env.support.intrinsics import copy_bytes, non_negative
from trash_env.support.jit import inlined, kernel, without_dispatch

_MASKS = (np.arange(1 << N_ACTIONS)[:, None] >> np.arange(N_ACTIONS) & 1).astype(np.int8)
_MASK_HIGH = np.ones(N_ACTIONS, np.int8)


def observation_size(players: int) -> int:
    return AT_SEATS + players * SEAT_WIDTH


def observation_high(players: int) -> Int8s:
    """The largest value of each entry, under any rules. The smallest is 0."""
    last_seat = max(players - 1, 1)  # Gymnasium warns of a bound that equals the other
    header = [STARTER, last_seat, last_seat, players, N_RANKS, N_RANKS, MAX_CARDS // 10, 9]
    counts = [4 * MAX_DECKS] * JOKER + [2 * MAX_DECKS]
    seat = [HOLDS_WILD + JOKER - JACK] * MAX_SLOTS + [MAX_SLOTS, MAX_SLOTS, 1, FAILED]
    return np.array(header + counts * 3 + seat * players, np.int8)


@inlined
def _card_code(card: int) -> int:
    """1 + the rank; NO_CARD gives 0."""
    return (card + 1) & RANK_BITS


@inlined
def write_observation(game: State, observer: int, out: Int8s, row: int) -> None:
    """Write what `observer` sees to out[row]."""
    players, row = game.players, non_negative(row)
    # Read first and without branches: after each store of a byte, the compiler would read the game again.
    phase, stock = game.phase, non_negative(game.n_cards - game.stock_at)
    to_move, first = counted_from(observer, game.seat, players), counted_from(observer, game.first, players)
    winner = (game.winner != NOBODY) * (1 + counted_from(observer, game.winner, players))
    hand, top = (not is_chance(phase)) * _card_code(game.hand), _card_code(top_discard(game))
    out[row, AT_PHASE], out[row, AT_TO_MOVE], out[row, AT_FIRST] = phase, to_move, first
    out[row, AT_WINNER], out[row, AT_HAND], out[row, AT_TOP] = winner, hand, top
    out[row, AT_STOCK_TENS], out[row, AT_STOCK_UNITS] = divmod(stock, 10)
    start = row * out.shape[1]
    copy_bytes(out, start + AT_UNSEEN, game.counts, 0, 3 * N_RANKS)
    seat = observer
    # A fixed count, so that the compiler unrolls it and does not prepare for a long loop.
    for position in range(MAX_PLAYERS):
        if position == players:
            break
        copy_bytes(out, start + AT_SEATS + position * SEAT_WIDTH, game.seats, seat * SEAT_WIDTH, SEAT_WIDTH)
        seat = counted_from(players, seat + 1, players)


@inlined
def write_mask(bits: int, out: Int8s, row: int) -> None:
    """Write a set of actions to out[row]."""
    copy_bytes(out, row * N_ACTIONS, _MASKS, bits * N_ACTIONS, N_ACTIONS)


@inlined
def write_decision(game: State, observations: Int8s, masks: Int8s, row: int) -> None:
    """Write what the player to move sees and may do."""
    write_observation(game, game.seat, observations, row)
    write_mask(legal_bits(game), masks, row)


@inlined
def can_use_slot(slot_code: int, locked_wilds: bool) -> bool:
    """Whether a slot that is observed as `slot_code` takes its number."""
    return (slot_code == FACE_DOWN) | (slot_code == EMPTY) | ((slot_code >= HOLDS_WILD) & (not locked_wilds))


@kernel
def _observe_movers(states: States, observations: Int8s, masks: Int8s) -> None:
    for index in range(len(states)):
        write_decision(states[index], observations, masks, index)


@kernel
def _observe_seat(states: States, seat: int, observation: Int8s, mask: Int8s) -> None:
    game = states[0]
    write_observation(game, seat, observation.reshape(1, -1), 0)  # older numba has no [None]
    write_mask(legal_bits(game) if seat == game.seat else 0, mask, 0)


def observe_seat(states: States, seat: int, players: int) -> dict[str, Int8s]:
    """What one seat sees in the first of `states`, and its mask."""
    observation, mask = np.empty(observation_size(players), np.int8), np.empty(N_ACTIONS, np.int8)
    _observe_seat(states, seat, observation, mask)
    return {"observation": observation, "action_mask": mask}


def seen_from(observation: Int8s, seat: int, players: int) -> Int8s:
    """The same table as another seat observes it. `seat` is counted from the present observer."""
    seen = observation.copy()
    seen[[AT_TO_MOVE, AT_FIRST]] = (seen[[AT_TO_MOVE, AT_FIRST]] - seat) % players
    if seen[AT_WINNER]:
        seen[AT_WINNER] = 1 + (seen[AT_WINNER] - 1 - seat) % players
    seen[AT_SEATS:] = np.roll(seen[AT_SEATS:], -seat * SEAT_WIDTH)
    return seen


def empty_decisions(count: int, players: int) -> tuple[Int8s, Int8s]:
    """Fresh arrays for `count` observations and their masks."""
    return np.empty((count, observation_size(players)), np.int8), np.empty((count, N_ACTIONS), np.int8)


def observe_movers(states: States, players: int) -> tuple[Int8s, Int8s]:
    """The observation and mask of the player to move in each game."""
    observations, masks = empty_decisions(len(states), players)
    _observe_movers(states, observations, masks)
    return observations, masks


def checked_decisions(observations: object, masks: object, players: int) -> tuple[Int8s, Int8s]:
    """A policy's input as contiguous int8 batches. One unbatched decision becomes a batch of one."""
    try:
        seen, legal = np.ascontiguousarray(observations), np.ascontiguousarray(masks)
    except ValueError as error:
        raise InputError(f"Observations and masks are rows of numbers: {error}") from None
    seen, legal = seen[None] if seen.ndim == 1 else seen, legal[None] if legal.ndim == 1 else legal
    high, first_row_fits = _bounds_and_check(players)
    if seen.shape[1:] != high.shape or seen.dtype.kind not in "iuf":
        raise InputError(
            f"This policy is for {players} players and takes numbers of shape (games, {len(high)}), not "
            f"{seen.dtype} of shape {seen.shape}. Load it with the rules of the table."
        )
    if legal.shape != (len(seen), N_ACTIONS) or legal.dtype.kind not in "biuf":
        raise InputError(f"Expected masks of shape {(len(seen), N_ACTIONS)}, not {legal.shape}.")
    if seen.dtype.char == "b" and legal.dtype.char in "b?":
        # As the environments give them. Reading every row would take longer than a bot's move, and one row
        # shows whether the batch was shifted or scaled.
        legal = legal if legal.dtype.char == "b" else legal.astype(np.int8)
        if first_row_fits(seen, high, legal):
            return seen, legal
    return whole_up_to(high, seen, "Observation"), whole_up_to(_MASK_HIGH, legal, "Mask")


def whole_up_to(high: Int8s, rows: NDArray[Any], what: str) -> Int8s:
    """The rows as contiguous int8, if each entry is a whole number from 0 to its `high`."""
    fits = (rows >= 0) & (rows <= high)
    if rows.dtype.kind == "f":
        fits &= rows == np.floor(rows)
    if not fits.all():
        row, at = np.argwhere(~fits)[0]
        raise InputError(
            f"{what} {row} is impossible: entry {at} cannot be {rows[row, at]}. It is a whole number from 0 "
            f"to {high[at]}, as the environment gives it, and is never normalised."
        )
    return np.ascontiguousarray(rows, np.int8)


@functools.cache
def _bounds_and_check(players: int) -> tuple[Int8s, Callable[[Int8s, Int8s, Int8s], bool]]:
    high, rows = observation_high(players), np.zeros((1, 1), np.int8)
    return high, without_dispatch(_first_row_fits, rows, high, rows)


@kernel
def _first_row_fits(observations: Int8s, high: Int8s, masks: Int8s) -> bool:
    fits = True
    for row in range(min(len(masks), 1)):
        for at in range(len(high)):
            fits &= (observations[row, at] >= 0) & (observations[row, at] <= high[at])
        for at in range(N_ACTIONS):
            fits &= masks[row, at] >> 1 == 0
    return fits

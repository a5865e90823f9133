"""From observations back to states, refusing those that no game can show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trash_env.cards import JACK, JOKER, N_RANKS, NO_CARD, RANK_BITS, SUIT_STEP, SUITS
from trash_env.core import engine
from trash_env.core.observation import can_use_slot, observation_high, observation_size, whole_up_to
from trash_env.core.seats import counted_from, seats_after
from trash_env.core.state import (
    DEFAULT_MAX_TURNS,
    NO_REVEAL,
    NOBODY,
    PILE,
    RESTOCK,
    UNSEEN,
    State,
    States,
    is_chance,
    new_states,
)
from trash_env.errors import InputError
from trash_env.indexes import (
    ABSENT,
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
    DISCARD,
    EMPTY,
    FACE_DOWN,
    FAILED,
    FILLED,
    FINISHED,
    FLIP,
    FLIP_DUE,
    HOLDS_WILD,
    LIFTED,
    LIFTED_RESTOCK,
    OPEN,
    OVER,
    PLACE,
    PLAYING,
    REDRAW,
    REVEAL,
    ROUND_OVER,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    STARTER,
    TURN,
    WILD,
)
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Int8s, Ints
from trash_env.support.jit import inlined, kernel, subroutine

_FAULTS = (
    "",
    "it names a seat that the table does not have",
    "a layout's size and slots do not fit each other or the rules",
    "a layout's count of open slots, or its standing, does not fit its slots",
    "the winner of the round does not fit the layouts or the phase",
    "the phase does not fit the hand, the layouts or the rules",
    "the opening flips that are due do not fit the order of play",
    "the top discard is not in the pile",
    "the size of the stock does not fit the counts of hidden cards",
    "its cards do not add up to the packs of these rules",
)
_POSSIBLE, _SEAT, _SLOTS, _STANDING, _WINNER, _PHASE, _FLIPS, _TOP, _STOCK, _CARDS = range(len(_FAULTS))
_N_SUITS = len(SUITS)
_GAMES_AT_ONCE = 4096


def checked_observations(observations: Any, rules: Rules, *, before_cards: bool = False) -> Int8s:
    """Observations as a contiguous int8 batch, if a game under these rules can show each of them.

    With `before_cards` also those of the instant before a card is seen, which only a value function is shown.
    """
    seen = _within_bounds(observations, rules)
    for start in range(0, len(seen), _GAMES_AT_ONCE):
        _states_or_error(seen[start : start + _GAMES_AT_ONCE], rules, start, DEFAULT_MAX_TURNS, before_cards)
    return seen


def states_showing(
    observations: Any, rules: Rules, max_turns: int = DEFAULT_MAX_TURNS, *, before_cards: bool = False
) -> States:
    """A game for each observation, with the observer in seat 0.

    The hidden cards lie in order of rank, and so does the pile beneath its top.
    """
    return _states_or_error(_within_bounds(observations, rules), rules, 0, max_turns, before_cards)


def order_pile(states: States, ranks: Sequence[int]) -> None:
    """Put the first game's discards in this order, top last. The top card stays."""
    pile = states["cards"][0, : states["pile_size"][0]]
    held = (pile & RANK_BITS).tolist()
    if sorted(ranks) != sorted(held) or list(ranks[-1:]) != held[-1:]:
        raise InputError("The discards are not those of the observation.")
    pile[np.argsort(ranks, kind="stable")] = pile[np.argsort(held, kind="stable")]


def _within_bounds(observations: Any, rules: Rules) -> Int8s:
    width = observation_size(rules.players)
    try:
        seen = np.array(np.asarray(observations), copy=None, ndmin=2)
    except (ValueError, TypeError, RuntimeError):
        seen = np.empty(0, object)
    if seen.shape[1:] != (width,) or seen.dtype.kind not in "iuf":
        what = f"{seen.dtype} of shape {np.shape(observations)}" if seen.dtype != object else "this"
        hint = ' Give its "observation".' if isinstance(observations, dict) else ""
        raise InputError(
            f"A raw observation of {rules.players} players is {width} whole numbers, and {what} is neither "
            f"one nor rows of them.{hint}"
        )
    return whole_up_to(observation_high(rules.players), seen, "Observation")


def _states_or_error(seen: Int8s, rules: Rules, first_row: int, max_turns: int, before_cards: bool) -> States:
    states = np.repeat(new_states(1, rules, max_turns), len(seen))
    row, fault = _rebuild_all(states, seen, np.array(rules.copies), before_cards)
    if fault:
        raise InputError(f"Observation {first_row + row} is impossible under {rules}: {_FAULTS[fault]}.")
    return states


@kernel
def _rebuild_all(states: States, seen: Int8s, copies: Ints, before_cards: bool) -> tuple[int, int]:
    left = np.empty(N_RANKS, np.int64)
    for row in range(len(states)):
        game = states[row]
        for rank in range(N_RANKS):
            left[rank] = copies[rank]
        fault = _read_entries(game, seen, row) or _read_layouts(game) or _read_finishers(game)
        fault = fault or _check_phase(game, before_cards) or _check_flips(game)
        lifted = game.phase in (LIFTED, LIFTED_RESTOCK)
        fault = fault or (_lift_a_card(game) if lifted else _POSSIBLE)
        fault = fault or _lay_out_cards(game, seen[row, AT_TOP] - 1, left)
        if fault:
            return row, fault
        if lifted:  # nobody has seen it yet
            game.counts[engine.chance_row(game), game.hand & RANK_BITS] += 1
            game.reshuffles |= game.phase == LIFTED_RESTOCK
    return 0, _POSSIBLE


@subroutine
def _read_entries(game: State, seen: Int8s, row: int) -> int:
    game.phase, game.seat, game.first = seen[row, AT_PHASE], seen[row, AT_TO_MOVE], seen[row, AT_FIRST]
    game.winner, game.hand, game.offender = seen[row, AT_WINNER] - 1, seen[row, AT_HAND] - 1, NOBODY
    game.stock_at = game.n_cards - 10 * seen[row, AT_STOCK_TENS] - seen[row, AT_STOCK_UNITS]
    for pool in range(3):
        for rank in range(N_RANKS):
            game.counts[pool, rank] = seen[row, AT_UNSEEN + pool * N_RANKS + rank]
    for seat in range(game.players):
        for at in range(SEAT_WIDTH):
            game.seats[seat, at] = seen[row, AT_SEATS + seat * SEAT_WIDTH + at]
    return _SEAT if max(game.seat, game.first) >= game.players else _POSSIBLE


@inlined
def _reveal_has_reached(game: State, seat: int) -> bool:
    if game.reveal == NO_REVEAL or game.winner == NOBODY or seat == game.winner:
        return False
    if game.phase == REVEAL:
        return counted_from(game.winner, seat, game.players) <= counted_from(
            game.winner, game.seat, game.players
        )
    return game.phase in (ROUND_OVER, OVER)


@subroutine
def _read_layouts(game: State) -> int:
    for seat in range(game.players):
        size, standing = game.seats[seat, SIZE], game.seats[seat, STANDING]
        wilds = 0 if game.ace_finish and size == 1 else game.wilds
        usable, face_down, empty, n_open = wilds, 0, 0, 0
        for slot in range(MAX_SLOTS):
            code = game.seats[seat, slot]
            if (code == ABSENT) != (slot >= size):
                return _SLOTS
            if code >= HOLDS_WILD and not wilds >> (JACK + code - HOLDS_WILD) & 1:
                return _SLOTS
            usable |= can_use_slot(code, game.locked_wilds) << slot
            face_down |= (code == FACE_DOWN) << slot
            empty |= (code == EMPTY) << slot
            n_open += (code == FACE_DOWN) | (code == EMPTY)
        if not 1 <= size <= game.layout or empty & (empty - 1) or (empty and not game.flip_opening):
            return _SLOTS
        # A revealed card that fits lowers the count of open slots, though its slot may still read face down.
        if _reveal_has_reached(game, seat):
            fits = game.seats[seat, OPEN] <= n_open
        else:
            fits = game.seats[seat, OPEN] == n_open and standing != FAILED
        if not fits or (standing == FINISHED) != (game.seats[seat, OPEN] == 0):
            return _STANDING
        game.usable[seat], game.face_down[seat], game.open_slots[seat] = usable, face_down, face_down | empty
    return _POSSIBLE


@subroutine
def _read_finishers(game: State) -> int:
    winner = game.winner
    if winner == NOBODY:
        for seat in range(game.players):
            if game.seats[seat, STANDING] == FINISHED:
                return _WINNER
        return _WINNER if game.phase in (REVEAL, ROUND_OVER) else _POSSIBLE
    if game.seats[winner, STANDING] != FINISHED:
        return _WINNER
    # In their order: the winner, those who finished in a last turn, and those who did at the reveal.
    for at_reveal in range(2):
        for places in range(game.players):
            seat = seats_after(winner, places, game.players)
            if game.seats[seat, STANDING] == FINISHED and (game.face_down[seat] != 0) == at_reveal:
                has_moved = game.last_turn and places <= counted_from(winner, game.seat, game.players)
                if places and not (has_moved or _reveal_has_reached(game, seat) or _round_is_played(game)):
                    return _WINNER
                if places and not game.last_turn and game.reveal == NO_REVEAL:
                    return _WINNER
                engine.finish(game, seat)
    if game.phase == OVER:
        return _POSSIBLE if game.champions or game.last_turn else _WINNER
    return _POSSIBLE if game.last_turn or game.seat == winner or _round_is_played(game) else _WINNER


@inlined
def _round_is_played(game: State) -> bool:
    return game.phase in (REVEAL, ROUND_OVER, OVER)


@subroutine
def _check_phase(game: State, before_cards: bool) -> int:
    phase, seat, holds = game.phase, game.seat, game.hand != NO_CARD
    if phase == OVER:
        # Out of turns, or lost by an illegal move: the observation does not say which.
        cut_short = (
            game.last_turn and game.reveal == NO_REVEAL and engine.seat_after(game, seat) != game.winner
        )
        game.truncated = not game.champions or holds or cut_short
        return _POSSIBLE
    if holds != (phase in (WILD, PLACE, DISCARD)):
        return _PHASE
    if holds:
        usable = engine.is_usable(game, game.hand)
        fits = phase == (DISCARD if not usable else WILD if game.hand >= JACK else PLACE)
        fits = fits and not game.seats[seat, FLIP_DUE]
    elif phase in (TURN, FLIP):
        fits = game.seats[seat, STANDING] == PLAYING and game.seats[seat, FLIP_DUE] == (phase == FLIP)
    elif phase == REDRAW:
        fits = game.flip_opening and game.seats[seat, STANDING] == PLAYING and not game.seats[seat, FLIP_DUE]
    elif phase == REVEAL:
        fits = _reveal_has_reached(game, seat) and game.seats[seat, STANDING] != FINISHED
    elif phase == STARTER:
        fits = before_cards and game.starter and seat == game.first and game.stock_at < game.n_cards
    else:
        fits = not is_chance(phase) or (before_cards and not game.seats[seat, FLIP_DUE])
    return _POSSIBLE if fits else _PHASE


@subroutine
def _check_flips(game: State) -> int:
    """Flips fall due from the first player on: nobody opens before someone who has not."""
    waiting = False
    for places in range(game.players):
        seat = seats_after(game.first, places, game.players)
        if game.seats[seat, FLIP_DUE]:
            untouched = game.face_down[seat] == (1 << game.seats[seat, SIZE]) - 1
            if not game.flip_opening or not (untouched or _reveal_has_reached(game, seat)):
                return _FLIPS
            next_to_move = game.seat if game.phase in (FLIP, STARTER) else engine.seat_after(game, game.seat)
            if not waiting and seat != next_to_move and not _round_is_played(game):
                return _FLIPS
            waiting = True
        elif waiting:
            return _FLIPS
    return _POSSIBLE


@subroutine
def _lift_a_card(game: State) -> int:
    """Move any one of the cards that may be about to be seen from their counts to the hand."""
    for rank in range(N_RANKS):
        if game.counts[engine.chance_row(game), rank]:
            game.counts[engine.chance_row(game), rank] -= 1
            game.hand = rank
            return _POSSIBLE
    return _STOCK


@inlined
def _next_copy(rank: int, left: Ints) -> int:
    """A card of this rank. Its copies take the suits in turn; `left` counts them down."""
    left[rank] -= 1
    return rank + SUIT_STEP * (max(left[rank], 0) % (2 if rank == JOKER else _N_SUITS))


@subroutine
def _lay_out_cards(game: State, top: int, left: Ints) -> int:
    """Give every card a place. `left` starts as the copies of each rank."""
    unseen = pile = restock = 0
    for rank in range(N_RANKS):
        unseen += game.counts[UNSEEN, rank]
        pile += game.counts[PILE, rank]
        restock += game.counts[RESTOCK, rank]
    if (top == NO_CARD) != (pile == 0) or (pile and not game.counts[PILE, top]):
        return _TOP
    stock = game.n_cards - game.stock_at
    game.reshuffles, game.pile_size = restock > 0, pile
    if pile > game.stock_at or (restock and restock != stock):
        return _STOCK
    if not _keep_face_down(game, unseen - (0 if restock else stock)):
        return _STOCK

    if game.hand != NO_CARD:
        game.hand = _next_copy(game.hand, left)
    at = 0
    for rank in range(N_RANKS):
        for _ in range(game.counts[PILE, rank] - (rank == top)):
            game.cards[at] = _next_copy(rank, left)
            at += 1
    if pile:
        game.cards[at] = _next_copy(top, left)
    at = game.stock_at
    for rank in range(N_RANKS):
        for _ in range(game.counts[RESTOCK, rank]):
            game.cards[at] = _next_copy(rank, left)
            at += 1
    seat = slot = 0
    for rank in range(N_RANKS):
        for _ in range(game.counts[UNSEEN, rank]):
            if at < game.n_cards:
                game.cards[at] = _next_copy(rank, left)
                at += 1
                continue
            while not game.face_down[seat] >> slot & 1:
                seat, slot = divmod(seat * MAX_SLOTS + slot + 1, MAX_SLOTS)
            game.slot_cards[seat, slot] = _next_copy(rank, left)
            seat, slot = divmod(seat * MAX_SLOTS + slot + 1, MAX_SLOTS)
    return _lay_out_face_up(game, left)


@subroutine
def _keep_face_down(game: State, count: int) -> bool:
    """Leave `count` cards face down, the others having been revealed. False if that cannot be."""
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            count -= game.face_down[seat] >> slot & 1 and not _reveal_has_reached(game, seat)
    if game.phase == REVEAL and count < 1:
        return False
    for seat in range(game.players):
        for slot in range(MAX_SLOTS - 1, -1, -1):
            if _reveal_has_reached(game, seat) and game.face_down[seat] >> slot & 1:
                if count > 0 and game.phase == REVEAL and seat == game.seat:
                    count -= 1
                else:
                    game.face_down[seat] &= ~(1 << slot)
                    game.open_slots[seat] &= ~(1 << slot)
    return count == 0


@subroutine
def _lay_out_face_up(game: State, left: Ints) -> int:
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            code = game.seats[seat, slot]
            if code >= FILLED:
                rank = slot if code == FILLED else JACK + code - HOLDS_WILD
                game.slot_cards[seat, slot] = _next_copy(rank, left)
    # What is left over was turned up at the reveal, and the observation does not say where.
    rank = 0
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            if game.seats[seat, slot] == FACE_DOWN and not game.face_down[seat] >> slot & 1:
                while rank < JOKER and left[rank] <= 0:
                    rank += 1
                game.slot_cards[seat, slot] = _next_copy(rank, left)
    for rank in range(N_RANKS):
        if left[rank]:
            return _CARDS
    return _POSSIBLE

"""What happened in one step of a `Game`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trash_env.cards import NO_CARD, Card, card_from_byte
from trash_env.core import engine
from trash_env.core.moves import CONTINUE_MOVE, MOVE_NAMES, legal_move_bits, make_move
from trash_env.core.state import NOBODY, STATE, State, States
from trash_env.indexes import (
    DRAW,
    FAILED,
    FINISHED,
    FIRST_SLOT,
    FLIP,
    N_ACTIONS,
    OVER,
    REVEAL,
    ROUND_OVER,
    STANDING,
    TAKE,
    TURN,
)
from trash_env.rules import MAX_PLAYERS
from trash_env.support.jit import inlined, kernel, without_dispatch
from trash_env.view import View


@dataclass(frozen=True)
class Event:
    """One thing that everybody saw. docs/game.md lists the kinds."""

    kind: str
    """Such as "draw", "place" or "round_over"."""
    seat: int | None = None
    """Whom it concerns."""
    card: Card | None = None
    """The card that moved or was seen."""
    slot: int | None = None
    """From 1."""


def deal_events(dealt: View) -> list[Event]:
    return [Event("deal", dealt.first), *(Event("starter", card=card) for card in dealt.discards)]


def step_with_events(states: States, move: int) -> list[Event] | None:
    """Make a move in the first of `states`. If it is illegal, nothing changes and the answer is None."""
    facts = _direct_step()(states, move)
    return None if facts < 0 else list(_events(facts))


_STANDINGS = (("finish", "finished"), ("fail", "failed"))
# The kernel tells what it saw in one integer, so that the events of a step can be looked up and not built.
# From the highest bits down, each with its width:
_FACTS = {
    "move": 4, "flips": 1, "reshuffles": 1, "seat": 3, "slot": 4, "card": 6, "picked_up": 6,
    "finished": MAX_PLAYERS, "failed": MAX_PLAYERS, "sequel": 3, "sequel_seat": 3, "starter": 6,
}  # fmt: skip
_WIDTHS = tuple(_FACTS.values())
_SEQUELS = ("", "deal", "last_turn", "round_over", "game_over")
_NO_SEQUEL, _DEAL, _LAST_TURN, _ROUND_OVER, _GAME_OVER = range(len(_SEQUELS))


@functools.lru_cache(maxsize=2**16)
def _events(packed: int) -> tuple[Event, ...]:
    facts = {}
    for name, width in reversed(_FACTS.items()):
        packed, facts[name] = divmod(packed, 1 << width)
    card, picked_up, starter = (
        card_from_byte(facts[name] - 1) if facts[name] else None for name in ("card", "picked_up", "starter")
    )
    move, seat, slot = facts["move"], facts["seat"], facts["slot"] or None
    events = [Event("reshuffle")] * facts["reshuffles"]
    if FIRST_SLOT <= move < N_ACTIONS:
        events.append(Event("flip" if facts["flips"] else "place", seat, card, slot))
    elif card:
        events.append(Event("reveal" if move == CONTINUE_MOVE else MOVE_NAMES[move], seat, card, slot))
    if picked_up:
        events.append(Event("pick_up", seat, picked_up, slot))
    for player in range(MAX_PLAYERS):
        events += [Event(kind, player) for kind, name in _STANDINGS if facts[name] >> player & 1]
    if facts["sequel"]:
        events.append(
            Event(_SEQUELS[facts["sequel"]], None if facts["sequel"] == _GAME_OVER else facts["sequel_seat"])
        )
    return (*events, *[Event("starter", card=starter)] * bool(starter))


@inlined
def _seats_standing(game: State, standing: int) -> int:
    seats = 0
    for seat in range(game.players):
        seats |= (game.seats[seat, STANDING] == standing) << seat
    return seats


@kernel
def _step(states: States, move: int) -> int:
    game = states[0]
    if not legal_move_bits(game) >> move & 1:
        return -1
    phase, seat, round_, card = game.phase, game.seat, game.round, game.hand
    reshuffles = move == DRAW and game.stock_at == game.n_cards
    finished, failed = _seats_standing(game, FINISHED), _seats_standing(game, FAILED)
    slot = move - FIRST_SLOT + 1 if FIRST_SLOT <= move < N_ACTIONS else 0
    if phase == REVEAL:
        slot, card = engine.lowest_bit(game.face_down[seat]) + 1, engine.next_card(game)

    make_move(game, move)

    picked_up = starter = NO_CARD
    if move <= TAKE or phase == FLIP:
        card = game.hand
    elif move < N_ACTIONS:
        picked_up = game.hand
    finished, failed = _seats_standing(game, FINISHED) & ~finished, _seats_standing(game, FAILED) & ~failed
    sequel, sequel_seat = _NO_SEQUEL, 0
    if game.round > round_:
        sequel, sequel_seat, starter = _DEAL, game.first, engine.top_discard(game)
    elif game.phase in (TURN, FLIP) and game.winner != NOBODY:
        sequel, sequel_seat = _LAST_TURN, game.seat
    elif game.phase == ROUND_OVER:
        sequel, sequel_seat = _ROUND_OVER, game.winner
    elif game.phase == OVER:
        sequel = _GAME_OVER
    facts = (
        move, np.int64(phase == FLIP), np.int64(reshuffles), np.int64(seat), slot, card + 1, picked_up + 1,
        finished, failed, sequel, sequel_seat, starter + 1,
    )  # fmt: skip
    packed = 0
    for index, fact in enumerate(facts):
        packed = packed << _WIDTHS[index] | int(fact)  # type: ignore[call-overload]
    return packed


@functools.cache
def _direct_step() -> Callable[[States, int], int]:
    return without_dispatch(_step, np.zeros(1, STATE), 0)

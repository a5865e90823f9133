"""What happened in one step of a `Game`, told from the table before and after it."""

from dataclasses import dataclass

from trash_env.cards import Card
from trash_env.view import View


@dataclass(frozen=True)
class Event:
    """One thing that everybody saw. docs/game.md lists the kinds."""

    kind: str
    seat: int | None = None
    card: Card | None = None
    slot: int | None = None
    """From 1."""


def deal_events(dealt: View) -> list[Event]:
    return [Event("deal", dealt.first), *(Event("starter", card=card) for card in dealt.discards)]


def card_events(before: View, after: View, kind: str, slot: int | None) -> list[Event]:
    """The events of a step of this kind; `slot` is the one that it names."""
    seat = before.seat
    events = []
    if kind == "draw" and not before.stock_size:
        events.append(Event("reshuffle"))
    if kind in ("draw", "take", "flip"):
        events.append(Event(kind, seat, after.hand, slot))
    elif kind == "discard":
        events.append(Event(kind, seat, before.hand))
    elif kind == "place":
        events.append(Event(kind, seat, before.hand, slot))
        if after.hand:
            events.append(Event("pick_up", seat, after.hand, slot))
    elif kind == "reveal":
        position = [each.face_down for each in before.layouts[seat].slots].index(True)
        events.append(Event(kind, seat, after.layouts[seat].slots[position].card, position + 1))
    if after.round > before.round:
        return events + deal_events(after)
    for player, (was, now) in enumerate(zip(before.layouts, after.layouts, strict=True)):
        if now.finished and not was.finished:
            events.append(Event("finish", player))
        if now.failed_reveal and not was.failed_reveal:
            events.append(Event("fail", player))
    if after.phase == "turn" or after.phase == "flip":
        if after.round_winner is not None:
            events.append(Event("last_turn", after.seat))
    elif after.phase == "round_over":
        events.append(Event("round_over", after.round_winner))
    elif after.phase == "over":
        events.append(Event("game_over"))
    return events

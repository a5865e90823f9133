"""The table as plain text."""

from collections.abc import Sequence

from trash_env.cards import Card
from trash_env.view import Slot, View

_DOING = {
    "turn": "draws or takes the discard",
    "flip": "picks up a card to open",
    "wild": "places a wild",
    "place": "places the card",
    "discard": "discards",
    "redraw": "draws again",
    "reveal": "turns up the face-down cards",
}


def seat_names(players: int) -> list[str]:
    return [f"player_{seat}" for seat in range(players)]


def status_line(view: View, names: Sequence[str]) -> str:
    """What is happening, in a few words."""
    if view.phase == "over" and view.winners:
        return f"Game over: won by {' and '.join(names[seat] for seat in view.winners)}"
    if view.phase == "over":
        return "Game over: the turn limit was reached" if view.truncated else "Game over"
    if view.phase == "round_over":
        finishers = [name for name, layout in zip(names, view.layouts, strict=True) if layout.finished]
        return f"Round {view.round}: finished by {' and '.join(finishers)}"
    return f"Round {view.round}: {names[view.seat]} {_DOING[view.phase]}"


def table_text(view: View, names: Sequence[str] | None = None) -> str:
    """The table in ASCII: `##` is face down, `__` empty, and `*` marks a wild."""
    names = names or seat_names(len(view.layouts))
    width = max(map(len, names))
    longest = max(len(layout.slots) for layout in view.layouts)
    lines = [
        status_line(view, names),
        f"  {'slot':<{width}}" + "".join(f"{n + 1:>4}" for n in range(longest)),
    ]
    for seat, layout in enumerate(view.layouts):
        pointer = ">" if seat == view.seat and view.phase in _DOING else " "
        lines.append(f"{pointer} {names[seat]:<{width}}" + "".join(f"{_slot(s):>4}" for s in layout.slots))
    top = view.discards[-1] if view.discards else None
    lines.append(f"  stock: {view.stock_size}   discard: {_rank(top)}   in hand: {_rank(view.hand)}")
    return "\n".join(lines)


def _rank(card: Card | None) -> str:
    return card.rank.replace("JOKER", "Jo") if card else "-"


def _slot(slot: Slot) -> str:
    if slot.card is None:
        return "##" if slot.face_down else "__"
    return "*" * slot.wild + _rank(slot.card)

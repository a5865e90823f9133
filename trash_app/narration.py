"""Events in words. The past tense suits any name, "You" included."""

from collections.abc import Sequence

from trash_env.cards import Card
from trash_env.events import Event
from trash_env.rules import Rules

_SENTENCES = {
    "draw": "{name} drew {card}.",
    "take": "{name} took {card} from the discard pile.",
    "flip": "{name} opened by picking up {card} from slot {slot}.",
    "place": "{name} put {card} in slot {slot}.",
    "pick_up": "{name} picked up {card} from slot {slot}.",
    "discard": "{name} discarded {card}.",
    "reshuffle": "The discard pile was shuffled into a new stock.",
    "finish": "{name} finished the layout.",
    "last_turn": "{name} got one last turn.",
    "reveal": "{name} turned up {card} in slot {slot}.",
    "fail": "{name} failed to finish at the reveal.",
    "round_over": "{name} won the round.",
    "deal": "The cards were dealt. {name} got the first turn.",
    "starter": "The discard pile was started with {card}.",
    "game_over": "The game is over.",
}
_RANK_WORDS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king", "JOKER": "joker"}


def card_words(card: Card) -> str:
    """Such as "an ace" or "a 7". Suits never matter, so they go unsaid."""
    return f"{'an' if card.rank in ('A', '8') else 'a'} {_RANK_WORDS.get(card.rank, card.rank)}"


def tell(event: Event, names: Sequence[str], rules: Rules | None = None) -> str:
    """The event as plain text. Names go in as they are: escaping them is the caller's job.

    With `rules`, the first to finish a game that may be tied is not called its winner.
    """
    may_tie = event.kind == "round_over" and rules is not None and rules.can_tie and not rules.shrink
    return ("{name} finished first." if may_tie else _SENTENCES[event.kind]).format(
        name=None if event.seat is None else names[event.seat],
        card=event.card and card_words(event.card),
        slot=event.slot,
    )

"""Events and endings in words. The past tense suits any name, "You" included."""

from collections.abc import Sequence

from trash_app.rulebook import counted, listed
from trash_env.cards import Card
from trash_env.events import Event
from trash_env.game import Game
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


def is_you(name: str) -> bool:
    return name.casefold() == "you"


def mid_sentence(name: str) -> str:
    return "you" if is_you(name) else name


def whose(name: str) -> str:
    """In mid-sentence: "your" or "Ann’s"."""
    return "your" if is_you(name) else f"{name}’s"


def together(names: Sequence[str]) -> str:
    """At the start of a sentence: "You and Ann" or "Ann and you"."""
    return listed([names[0], *map(mid_sentence, names[1:])])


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


def ending(game: Game, names: Sequence[str]) -> str:
    """How a game that is over was decided, or else how long it took."""
    view, rules = game.view(), game.rules
    if view.round_winner is None or view.truncated:
        return "The round reached the limit of turns."
    first = names[view.round_winner]
    if late := [seat for seat in view.winners if seat != view.round_winner]:
        before = _before_the_reveal(game).view().layouts
        ways = {
            "in the last turn": [mid_sentence(names[seat]) for seat in late if before[seat].finished],
            "at the reveal": [mid_sentence(names[seat]) for seat in late if not before[seat].finished],
        }
        what = "the last layout" if rules.shrink else "too"
        how = listed([f"{listed(who)} finished {what} {way}" for way, who in ways.items() if who])
        return f"{first} won the round, but {how}." if rules.shrink else f"{first} finished first; {how}."
    beaten = [
        mid_sentence(names[seat])
        for seat, layout in enumerate(view.layouts)
        if layout.finished and len(layout.slots) <= rules.last_layout and seat not in view.winners
    ]
    if beaten:
        return f"{first} finished the last round before {listed(beaten)}."
    return f"It took {counted(view.round, 'round') if rules.shrink else counted(view.turns, 'turn')}."


def _before_the_reveal(game: Game) -> Game:
    """From the reveal to the end, every move is CONTINUE."""
    played = bytes(game.moves).rstrip(bytes([Game.CONTINUE]))
    return Game.load(game.record(), moves=len(played))

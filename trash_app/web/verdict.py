"""Why a match went as it did: one sentence, and for each seat figures that add up."""

from typing import NamedTuple

from trash_agents.evaluation.review import Review
from trash_app.narration import mid_sentence, together, whose
from trash_app.rulebook import counted, listed
from trash_env import Game

NOTABLE_POINTS = 5
"""Slips that change a chance of winning by fewer percentage points go unmentioned."""


class Row(NamedTuple):
    """In percentage points of the chance of winning, or in turns for a lone player; to one decimal."""

    start: float
    cards: float
    own: float
    others: float
    end: float


def rows(game: Game, review: Review) -> list[Row]:
    """The cards get all that no choice explains, so also the rounding and any error of an estimate."""
    alone = game.rules.players == 1
    ends = review.moves[-1].chances if review.moves else review.start

    def tenths(value: float, uncertain: bool = False) -> int:
        if alone:
            return round(-10 * value)
        return min(max(round(1000 * value), 1), 999) if uncertain else round(1000 * value)

    found = []
    for seat in range(game.rules.players):
        start, end = tenths(review.start[seat], uncertain=True), tenths(ends[seat], uncertain=not game.over)
        own, others = tenths(review.play[seat]), tenths(review.play_of_others[seat])
        found.append(Row(*(each / 10 for each in (start, end - start - own - others, own, others, end))))
    return found


def verdict(game: Game, figures: list[Row]) -> str:
    view, names = game.view(), game.names
    if view.truncated:
        return "Nobody finished before the limit of turns."
    if game.rules.players == 1:
        return _alone(figures[0], view.turns if game.over else None)
    if not game.over:
        luckiest = max(range(len(names)), key=lambda seat: figures[seat].cards)
        so_far = (
            f"the cards have been kindest to {mid_sentence(names[luckiest])}"
            if figures[luckiest].cards > 0
            else "luck is even"
        )
        return f"This match is not over, and so far {so_far}."
    winners = [figures[seat] for seat in view.winners]
    who = together([names[seat] for seat in view.winners])
    if len(winners) > 1:
        return f"{who} tied, because the cards let each of them finish in the same round."
    [row] = winners
    rivals = [name for seat, name in enumerate(names) if seat not in view.winners]
    slips = f"{whose(rivals[0]) if len(rivals) == 1 else 'the others’'} slips"
    choices = row.own + row.others
    if choices > row.cards:
        return f"{who} won mainly through {slips}."
    if choices >= NOTABLE_POINTS:
        return f"{who} won through the luck of the cards, helped by {slips}."
    if choices <= -NOTABLE_POINTS:
        return f"{who} won through the luck of the cards, in spite of some slips."
    return f"{who} won through the luck of the cards."


def note(game: Game, exact: bool) -> str:
    """What the columns mean."""
    alone = game.rules.players == 1
    ends = "Start is the turns that good play needs" if alone else "Start and End are the chance to win"
    text = f"{ends}. Cards is what luck added or took away. A slip is a choice that was not the best."
    if game.rules.can_tie and not game.rules.shrink:
        text += " A tie shares the win."
    return text if exact else f"{text} The figures are estimates."


def _alone(row: Row, turns: int | None) -> str:
    cards = f"{'unlucky cards added' if row.cards > 0 else 'lucky cards saved'} {abs(row.cards):.1f}"
    causes = [cards] * bool(row.cards) + [f"slips added {row.own:.1f}"] * bool(row.own)
    took = "This game is not over" if turns is None else f"It took {counted(turns, 'turn')}"
    return f"{took}: {listed([f'good play needs {row.start:.1f} turns on average', *causes])}."

"""Which rules the solver covers, and what it needs to know of them."""

from typing import NamedTuple

from trash_env.cards import JACK
from trash_env.errors import InputError
from trash_env.rules import Rules, assignments, make_rules

# An option that is missing here is refused, until the solver has been taught it.
_KNOWN_OPTIONS = {
    *("players", "decks", "layout", "shrink", "next_first", "wilds", "jokers", "locked_wilds", "ace_finish"),
    *("rounds_to_win", "opening", "starter", "keep_top", "last_turn", "reveal"),
}


class RoundRules(NamedTuple):
    """All that a round's values owe to the rules, in a form that compiled code takes."""

    wilds: int
    """How many wild cards the pack has."""
    blanks: int
    """How many face cards are not wild."""
    locked: int
    flip: int
    starter: int
    last_turn: int
    reveal: int
    lone: int
    wild_users: int
    """A bit for each side that may place a wild."""

    @classmethod
    def of(cls, rules: Rules, sizes: tuple[int, int]) -> "RoundRules":
        wilds, lone = sum(rules.copies[rank] for rank in rules.wild_ranks), rules.players == 1
        users = [size > rules.ace_finish for size in sizes]
        return cls(
            wilds=wilds,
            blanks=sum(rules.copies[JACK:]) - wilds,
            locked=int(rules.locked_wilds and wilds > 0),
            flip=int(rules.opening == "flip"),
            starter=int(rules.starter),
            last_turn=int(rules.last_turn and not lone),
            reveal=int(rules.reveal != "none" and not lone),
            lone=int(lone),
            wild_users=users[0] + 2 * users[1],
        )


def is_solved(rules: Rules) -> bool:
    """Whether the solver gives exact values under these rules."""
    return _obstacle(rules) is None


def require_solved(rules: Rules) -> None:
    if obstacle := _obstacle(rules):
        raise InputError(f"Trash is not solved for these rules, because of {obstacle}.")


def _obstacle(rules: Rules) -> str | None:
    """The options at fault, and why."""
    if rules.players > 2:
        return f"players={rules.players}: the solver covers one or two players"
    if rules.decks > 1:
        return f"decks={rules.decks}: the solver covers one pack"
    changes = rules.differences(make_rules("classic"))
    if unknown := {option: value for option, value in changes.items() if option not in _KNOWN_OPTIONS}:
        return f"{', '.join(assignments(unknown))}: the solver does not model that"
    if rules.players == 1:
        return None
    if rules.reveal == "in_place":
        return "reveal=in_place: it matters there which slot a card lies in, and the solver only counts slots"
    if rules.opening == "flip" and rules.reveal != "none":
        return (
            f"opening=flip with reveal={rules.reveal}: an empty slot fails the reveal, and the solver does "
            "not tell empty slots from face-down ones"
        )
    if rules.opening == "flip" and rules.last_turn:
        return (
            "opening=flip with last_turn=true: whoever finishes in an empty slot leaves no discard for the "
            "last turn, and the solver does not tell empty slots from face-down ones"
        )
    return None

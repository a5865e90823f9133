"""Which tables the solver covers, and which ways of playing."""

from typing import NamedTuple

from trash_agents.bots import BOTS
from trash_env.cards import JACK
from trash_env.errors import InputError
from trash_env.rules import Rules, assignments, make_rules
from trash_env.support.settings import choose

_FREE_OPTIONS = ("layout", "shrink", "wilds", "jokers", "locked_wilds", "next_first")

BEST, AT_RANDOM, SCARCEST = -1, -2, -3


class Style(NamedTuple):
    takes: float
    """The chance of taking a usable discard, or BEST."""
    wilds: int
    """Where a locked wild goes: BEST, AT_RANDOM or SCARCEST."""


STEADY = Style(1.0, BEST)
PERFECT = Style(float(BEST), BEST)

PLAYS = {"steady": (STEADY, STEADY), "reply": (PERFECT, STEADY), "perfect": (PERFECT, PERFECT)}

RANDOM_WILDS = "greedy-random-wilds"
# These two favour low slots, which matters under locked wilds and is lost once ranks are interchangeable.
_LOWEST_SLOT = ("greedy", "draw-only")
OPPONENTS = {
    name: Style(habits.takes / 4, SCARCEST if name == "counter" else AT_RANDOM)
    for name, habits in BOTS.items()
} | {RANDOM_WILDS: Style(1.0, AT_RANDOM)}


class Pack(NamedTuple):
    """All that a round's chances owe to the rules."""

    wilds: int
    blanks: int
    """Face cards that are not wild."""
    locked: bool

    @classmethod
    def of(cls, rules: Rules) -> "Pack":
        wilds = sum(rules.copies[rank] for rank in rules.wild_ranks)
        return cls(wilds, sum(rules.copies[JACK:]) - wilds, rules.locked_wilds)


def is_solved(rules: Rules) -> bool:
    return not _obstacles(rules)


def require_solved(rules: Rules) -> None:
    if obstacles := _obstacles(rules):
        raise InputError(
            f"Trash is not solved for these rules, because of {', '.join(obstacles)}. It is solved for two "
            "players under classic and locked, with any layout, shrink, wilds, jokers and next_first."
        )


def opponent_style(name: str, rules: Rules) -> Style:
    bot = choose(name, OPPONENTS, "opponent")
    if bot in _LOWEST_SLOT and rules.locked_wilds and rules.wild_ranks:
        raise InputError(
            f"Play against {bot} is not solved for these rules: it locks its lowest slot, and the solver "
            f"treats all ranks alike. The nearest solved opponent is {RANDOM_WILDS}."
        )
    return OPPONENTS[bot]


def _obstacles(rules: Rules) -> list[str]:
    changes = rules.differences(make_rules("classic"))
    return assignments({option: value for option, value in changes.items() if option not in _FREE_OPTIONS})

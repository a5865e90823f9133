"""The ways of playing that the solver can model."""

from typing import NamedTuple

from trash_agents.bots import BOTS
from trash_agents.solver.scope import require_solved
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.settings import choose

BEST, AT_RANDOM, SCARCEST = -1, -2, -3


class Style(NamedTuple):
    """A policy, as far as it can change the result."""

    takes: float
    """The chance of taking a usable discard, or BEST: whenever that is best."""
    wilds: int
    """Where a locked wild goes: BEST, AT_RANDOM or SCARCEST."""
    finishes: bool = False
    """Whether it always takes a discard that finishes its layout."""


TAKES, WILDS, FINISHES = range(3)
"""The columns of an array of styles."""

Styles = tuple[Style, Style]
"""The hero's and the rival's."""

STEADY = Style(1.0, BEST)
PERFECT = Style(float(BEST), BEST)

PLAYS = {"steady": (STEADY, STEADY), "reply": (PERFECT, STEADY), "perfect": (PERFECT, PERFECT)}

RANDOM_WILDS = "greedy-random-wilds"
"""An opponent that takes every usable discard and puts wilds in random slots."""
OPPONENTS = {
    name: Style(habits.takes / 4, SCARCEST if name == "counter" else AT_RANDOM)
    for name, habits in BOTS.items()
} | {RANDOM_WILDS: Style(1.0, AT_RANDOM)}
# These two favour low slots, which matters under locked wilds and is lost once ranks are interchangeable.
_LOWEST_SLOT = ("greedy", "draw-only")


def checked_styles(rules: Rules, play: str, against: str | None) -> tuple[str, Styles]:
    """The name in PLAYS that `play` stands for, and both sides' styles. `against` makes the rival a bot."""
    require_solved(rules)
    play = choose(play, PLAYS, "way to play")
    if against is None:
        return play, PLAYS[play]
    if rules.players == 1:
        raise InputError(f"A lone player has no opponent. To face {against}, set players=2.")
    if play == "perfect":
        raise InputError(f"In perfect play both sides are perfect. To face {against}, play reply or steady.")
    bot = choose(against, OPPONENTS, "opponent")
    if bot in _LOWEST_SLOT and rules.locked_wilds and rules.wild_ranks:
        raise InputError(
            f"Play against {bot} is not solved for these rules: it locks its lowest slot, and the solver "
            f"treats all ranks alike. The nearest solved opponent is {RANDOM_WILDS}."
        )
    return play, (PLAYS[play][0], OPPONENTS[bot])

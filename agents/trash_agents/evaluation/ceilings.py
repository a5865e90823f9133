"""The most that perfect play wins against a bot, from the solver."""

import functools
from typing import NamedTuple

from trash_agents.solver import RANDOM_WILDS, ceiling, is_solved
from trash_env.rules import Rules


class Ceiling(NamedTuple):
    """The most that anyone can win against a bot, the seats alternating."""

    against: str
    win_rate: float

    def __str__(self) -> str:
        if self.against == RANDOM_WILDS:
            return f"Perfect play wins {self.win_rate:.2%} against a greedy that places its wilds at random."
        return f"The ceiling is {self.win_rate:.3%}: even perfect play wins no more against {self.against}."


@functools.lru_cache(maxsize=32)
def ceiling_against(bot: str | None, rules: Rules) -> Ceiling | None:
    """Known against greedy and counter where the game is solved. Takes about a second the first time."""
    if bot not in ("greedy", "counter") or rules.players != 2 or not is_solved(rules):
        return None
    locks_lowest = bot == "greedy" and rules.locked_wilds and rules.wild_ranks
    against = RANDOM_WILDS if locks_lowest else bot
    return Ceiling(against, ceiling(against, rules))

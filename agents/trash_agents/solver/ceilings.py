"""Single figures about a whole match, the seats alternating. They take less work than `solve`."""

import contextlib
import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from trash_agents.solver.deals import depends_on_score, solve_deals
from trash_agents.solver.positions import RIVAL
from trash_agents.solver.scope import is_solved
from trash_agents.solver.styles import BEST, RANDOM_WILDS, Style, Styles, checked_styles
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.files import read_json, write_atomically
from trash_env.support.jit import cache_folder


@functools.lru_cache(maxsize=32)
def ceiling(bot_name: str, rules: Rules) -> float:
    """The share of the matches that the best reply wins against a heuristic bot, the seats alternating.

    Raises InputError where the rules are not solved, or the solver cannot model that bot.
    """
    _, styles = checked_styles(rules, "reply", bot_name)
    # Solving each score on its own takes seconds, so that result is kept beside the compiled kernels.
    # The folder's name changes with any change to the source.
    if not depends_on_score(rules, styles):
        return _alternating_share(rules, styles)
    name = hashlib.sha256(repr((rules, styles)).encode()).hexdigest()[:16]
    path = cache_folder(Path(__file__)) / f"ceiling-{name}.json"
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return float(read_json(path)["share"])
    share = _alternating_share(rules, styles)
    with contextlib.suppress(InputError, OSError):
        write_atomically(path, f'{{"share": {share!r}}}'.encode())
    return share


def counter_against_overlooker(rules: Rules, overlooks: float) -> float:
    """The share of the matches that `counter` wins, the seats alternating.

    Its opponent misses each usable discard with the chance `overlooks`, unless that would finish its layout,
    and otherwise plays steadily.
    """
    counter = checked_styles(rules, "steady", "counter")[1][RIVAL]
    return _alternating_share(rules, (counter, Style(1.0 - overlooks, BEST, finishes=True)))


def _alternating_share(rules: Rules, styles: Styles) -> float:
    """An empty stock counts as a half. It is very rare, because one side takes every usable discard."""
    return float(solve_deals(rules, styles, [0.5]).values[..., rules.layout, rules.layout].mean())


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

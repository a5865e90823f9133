"""The shipped `hard` policies: one for each preset and number of players."""

import functools
import logging
from pathlib import Path

from trash_agents.network.policy_file import PolicyFile
from trash_env.rules import PRESETS, Rules, make_rules

WEIGHTS = Path(__file__).parent.parent / "weights"
_OWN_RECIPES = {("locked", 4): "hard-wide", ("locked", 6): "hard-long", ("family", 4): "hard-ties"}
_MATCH_OPTIONS = {"layout", "shrink", "rounds_to_win", "next_first"}


def hard_file(rules: Rules, *, for_values: bool = False) -> PolicyFile:
    """The policy for these rules, or for the nearest preset."""
    return _read(nearest_preset(rules, for_values=for_values), rules.players)


def hard_path(preset: str, players: int) -> Path:
    return WEIGHTS / f"{preset}-{players}.safetensors"


def hard_recipe(preset: str, players: int) -> str:
    """The name of the recipe that trains those weights."""
    if own := _OWN_RECIPES.get((preset, players)):
        return own
    if players in (3, 4) and make_rules(preset).shrink:
        return "hard-score"
    return "hard-duel" if players == 2 else "hard"


def nearest_preset(rules: Rules, *, for_values: bool = False) -> str:
    """Nearest first in what changes the right move, then in what changes the value of a position."""

    def distance(name: str) -> tuple[bool, bool, bool, bool, int]:
        preset = make_rules(name, players=rules.players)
        return (
            # Only a network that has seen ties can foresee them.
            for_values and rules.can_tie and not preset.can_tie,
            preset.locked_wilds != (rules.locked_wilds and bool(rules.wild_ranks)),
            rules.shrink and not preset.shrink,
            preset.can_tie != rules.can_tie,
            len(rules.differences(preset)),
        )

    return min(PRESETS, key=distance)


def hard_knows_the_round(rules: Rules) -> bool:
    """Whether the network that judges these rules was trained on rounds that are played as theirs are."""
    trained_on = make_rules(nearest_preset(rules, for_values=True), players=rules.players)
    return set(rules.differences(trained_on)) <= _MATCH_OPTIONS


@functools.lru_cache(maxsize=1024)
def mention_stand_in(rules: Rules) -> None:
    """Say, once for these rules, if `hard` was trained on others."""
    trained_on = make_rules(nearest_preset(rules), players=rules.players)
    # The network plays a round, so the length of the match is nothing to it.
    if set(rules.differences(trained_on)) - {"rounds_to_win"}:
        logging.getLogger(__name__).warning(
            "hard has no weights for %s, so it uses those for %s.", rules, trained_on
        )


@functools.cache
def _read(preset: str, players: int) -> PolicyFile:
    return PolicyFile.read(hard_path(preset, players))

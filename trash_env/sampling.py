"""Random house rules, and the few that are kept out of every sample."""

from typing import Any

import numpy as np

from trash_env.core.rule_list import MAX_RULE_SETS
from trash_env.core.seeds import checked_seed
from trash_env.errors import InputError
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, MAX_SLOTS, Rules, make_rules
from trash_env.support.settings import count_between, keywords

MAX_SAMPLE = MAX_RULE_SETS
HELD_OUT = (
    {"wilds": "J Q", "locked_wilds": True},
    {"wilds": "J Q K", "starter": True},
    {"wilds": "K", "jokers": True, "locked_wilds": True, "opening": "flip"},
    {"wilds": "J Q K", "jokers": True, "locked_wilds": True, "ace_finish": True},
    {"wilds": "Q K", "jokers": True, "last_turn": True},
    {"wilds": "K", "locked_wilds": True, "last_turn": True, "reveal": "rearrange"},
)
"""Solved rules for two players. No sample has rounds like theirs, so they test a learner on unseen rules."""

# Each option's values, as often as they are drawn. Stored recipes name a sample by its seed, so neither these
# nor the order of the draws may change.
_CHOICES: dict[str, tuple[Any, ...]] = {
    "players": tuple(range(1, MAX_PLAYERS + 1)),
    "decks": (None, None, None, *range(1, MAX_DECKS + 1)),
    "layout": (*[MAX_SLOTS] * MAX_SLOTS, *range(1, MAX_SLOTS + 1)),
    "shrink": (True, True, True, False),
    "rounds_to_win": (*[None] * 9, 1, 2, 3, 5),
    "wilds": ("", "", "", "J", "Q", "K", "J Q", "J K", "Q K", "J Q K"),
    "jokers": (False, False, True),
    "locked_wilds": (False, True),
    "ace_finish": (False, False, True),
    "opening": ("draw", "draw", "flip"),
    "starter": (False, False, True),
    "keep_top": (False, True),
    "last_turn": (False, False, True),
    "reveal": ("none", "none", "none", "in_place", "rearrange"),
    "next_first": ("winner", "loser", "rotate"),
}
# So many draws in a row without new rules show that there are no more.
_PATIENCE = 2000


def sample_rules(count: int, seed: int | None = None, **fixed: Any) -> list[Rules]:
    """That many distinct `Rules`, with every option drawn at random but those that a keyword fixes.

    The same seed gives the same list in every release, and a longer list begins with the shorter one.
    """
    count, fixed = count_between(count, 1, MAX_SAMPLE, "count"), keywords(fixed, Rules.model_fields)
    draws = np.random.PCG64(checked_seed(seed))
    held_out = {_round_of(make_rules(each)) for each in HELD_OUT}
    found: dict[Rules, None] = {}
    tries, refusal, kept_out = 0, None, None
    while len(found) < count:
        if tries == _PATIENCE:
            too_few = (
                f"With those options fixed, only {len(found):,} distinct rules were found, not {count:,}."
            )
            raise (None if found else kept_out or refusal) or InputError(too_few)
        bits = draws.random_raw(len(_CHOICES)).tolist()
        drawn = {
            key: values[each % len(values)]
            for (key, values), each in zip(_CHOICES.items(), bits, strict=True)
        }
        tries += 1
        try:
            rules = make_rules({key: value for key, value in drawn.items() if value is not None}, **fixed)
        except InputError as error:
            refusal = error
            continue
        if _round_of(rules) in held_out:
            kept_out = InputError("With those options fixed, all rules are held out for the benchmark.")
        elif rules not in found:
            found[rules], tries = None, 0
    return list(found)


def _round_of(rules: Rules) -> tuple[object, ...]:
    """What sets these rules' rounds apart, whatever the match and the names of the wilds."""
    cards = rules.players, rules.decks, len(rules.wilds), rules.jokers
    return *cards, rules.locked_wilds, rules.opening, rules.last_turn, rules.reveal

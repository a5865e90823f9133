"""A list of rules for one number of players. Each game draws its entry from its own seed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trash_env.core import engine
from trash_env.core.dealing import checked_options, following_seeds, start_games
from trash_env.core.seeds import NEXT_GAME, RULE_SET, derive
from trash_env.core.state import States, new_states
from trash_env.core.weighted import Weights, drawn_place, thresholds_of
from trash_env.errors import InputError
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.arrays import Ints, Seeds
from trash_env.support.jit import inlined, kernel
from trash_env.support.settings import count_between

MAX_RULE_SETS = 10_000

RulesOrList = RulesLike | Sequence[RulesLike]


class RuleList:
    """What `rules=` stands for, with `options` on top of every entry. One set of rules is a list of one."""

    def __init__(self, rules: RulesOrList, weights: Weights, max_turns: int, options: dict[str, Any]) -> None:
        self.is_list = isinstance(rules, list | tuple)
        listed: Any = rules if self.is_list else [rules]
        count_between(len(listed), 1, MAX_RULE_SETS, "The length of a list of rules")
        self.rule_sets = tuple(self._entry(each, index, options) for index, each in enumerate(listed))
        self.players = self.rule_sets[0].players
        for index, each in enumerate(self.rule_sets):
            if each.players != self.players:
                raise InputError(
                    f"A list of rules has one number of players, but entry 0 has {self.players} and entry "
                    f"{index} has {each.players}. Give sample_rules players={self.players}."
                )
        self.thresholds = thresholds_of(weights, len(listed), "rule_weights", "set of rules")
        self.blanks = np.concatenate([new_states(1, each, max_turns) for each in self.rule_sets])

    @property
    def as_given(self) -> Any:
        """A `Rules`, or for a list a tuple of them."""
        return self.rule_sets if self.is_list else self.rule_sets[0]

    def new_states(self, count: int) -> States:
        return new_states(count, self.rule_sets[0], int(self.blanks["max_turns"][0]))

    def start_games(
        self,
        states: States,
        seeds: Seeds | None,
        options: Mapping[str, Any] | None,
        mixed_layouts: bool | str = False,
    ) -> Ints:
        """As `dealing.start_games`. Returns each game's entry. The options must fit every entry."""
        entries = np.zeros(len(states), np.int64)
        if len(self.rule_sets) > 1:
            chosen = checked_options(self.rule_sets[0], options)
            for rules in self.rule_sets if chosen else ():
                checked_options(rules, chosen)
            seeds = following_seeds(states) if seeds is None else seeds
            _take_all_rules(states, seeds, self.blanks, self.thresholds, entries)
            options = chosen
        start_games(states, self.rule_sets[0], seeds, options, mixed_layouts=mixed_layouts)
        return entries

    def _entry(self, rules: RulesLike, index: int, options: dict[str, Any]) -> Rules:
        try:
            return make_rules(rules, **options)
        except InputError as error:
            if not self.is_list:
                raise
            raise InputError(f"rules[{index}]: {error}") from None


def by_entry(entries: Ints) -> Iterator[tuple[int, Ints | slice]]:
    """Each entry that occurs, with its rows."""
    if len(entries) and not entries.any():
        yield 0, slice(None)
    elif len(entries):
        order = np.argsort(entries, kind="stable")
        for rows in np.split(order, 1 + np.flatnonzero(np.diff(entries[order]))):
            yield int(entries[rows[0]]), rows


@inlined
def _take_rules(
    states: States, index: int, seed: np.uint64, blanks: States, thresholds: Ints, entries: Ints
) -> None:
    entries[index] = drawn_place(derive(seed, RULE_SET), thresholds)
    states[index] = blanks[entries[index]]


@kernel
def _take_all_rules(states: States, seeds: Seeds, blanks: States, thresholds: Ints, entries: Ints) -> None:
    for index in range(len(states)):
        _take_rules(states, index, seeds[index], blanks, thresholds, entries)


@inlined
def deal_next_game(states: States, index: int, blanks: States, thresholds: Ints, entries: Ints) -> None:
    """Deal the game that follows `states[index]`, under the rules that it draws, up to its first decision."""
    seed = derive(states[index].seed, NEXT_GAME)
    if len(blanks) > 1:
        _take_rules(states, index, seed, blanks, thresholds, entries)
    engine.start_game(states[index], seed)
    engine.settle(states[index])

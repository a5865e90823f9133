"""Starting games: from seeds, and with the `deck`, `sizes` and `first` that `reset` takes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from trash_env.cards import RANK_BITS, RANKS, fresh_deck, parse_rank
from trash_env.core import engine
from trash_env.core.seeds import LAYOUT_SIZE, NEXT_GAME, below, derive
from trash_env.core.state import State, States
from trash_env.errors import InputError
from trash_env.indexes import OVER, SIZE, STARTER
from trash_env.rules import Rules
from trash_env.support.arrays import Int8s, Seeds
from trash_env.support.jit import kernel, subroutine
from trash_env.support.settings import choose, count_between

OPTIONS = ("deck", "sizes", "first")
BY_SEAT = "by_seat"


def checked_options(rules: Rules, options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The options for the first round, as plain data.

    An unknown key is refused, except "options", which PettingZoo's own checker passes.
    """
    if not isinstance(options, Mapping | None):
        raise InputError(f"options must be a dict with any of the keys {', '.join(OPTIONS)}.")
    given = {
        choose(key, OPTIONS, "reset option"): value
        for key, value in (options or {}).items()
        if key != "options" and value is not None
    }
    if "first" in given:
        given["first"] = count_between(given["first"], 0, rules.players - 1, "first")
    if "sizes" in given:
        sizes = _items(given["sizes"], "sizes")
        if len(sizes) != rules.players:
            raise InputError(f"sizes needs one number for each of {rules.players} players, not {len(sizes)}.")
        given["sizes"] = [count_between(size, 1, rules.layout, "Each of sizes") for size in sizes]
    if "deck" in given:
        ranks = [parse_rank(card) for card in _items(given["deck"], "deck")]
        counts = Counter(ranks)
        for rank, copies in enumerate(rules.copies):
            if counts[rank] != copies:
                raise InputError(
                    f"deck must list all {sum(rules.copies)} cards of the game, top first. It has "
                    f"{len(ranks)}, with {counts[rank]} of {RANKS[rank]} instead of {copies}."
                )
        given["deck"] = [RANKS[rank] for rank in ranks]
    return given


def start_games(
    states: States,
    rules: Rules,
    seeds: Seeds | None,
    options: Mapping[str, Any] | None = None,
    *,
    mixed_layouts: bool | str = False,
) -> None:
    """Deal every game up to its first decision. Without `seeds`, each follows on from its last game.

    With `mixed_layouts` and no `sizes`, each game draws one size for all its layouts, or one BY_SEAT.
    """
    chosen = checked_options(rules, options)
    sizes = np.tile(np.array(chosen.get("sizes", []), np.int8), (len(states), 1))
    if mixed_layouts and "sizes" not in chosen:
        seeds = following_seeds(states) if seeds is None else seeds
        sizes = _drawn_sizes(states, seeds, rules.players, mixed_layouts == BY_SEAT)
    deck = np.array(with_suits(map(RANKS.index, chosen["deck"]), rules) if "deck" in chosen else [], np.int8)
    deal_games(
        states, np.empty(0, np.uint64) if seeds is None else seeds, sizes, chosen.get("first", 0), deck
    )


def deal_rounds(states: States, seeds: Seeds, sizes: Int8s, first: int, *, turn_up_starter: bool) -> None:
    """Deal a round of these sizes in each game, for analysis. It may stop before the starter is seen."""
    waits = (states["starter"] != 0) & (not turn_up_starter)
    states["starter"][waits] = False
    deal_games(states, seeds, sizes, first, np.empty(0, np.int8))
    states["starter"][waits], states["phase"][waits] = True, STARTER


def with_suits(ranks: Iterable[int], rules: Rules) -> list[int]:
    """Cards of these ranks. The copies of a rank get the suits in turn."""
    deck = fresh_deck(rules.decks, rules.jokers)
    copies = [iter([card for card in deck if card & RANK_BITS == rank]) for rank in range(len(RANKS))]
    return [next(copies[rank]) for rank in ranks]


@kernel
def deal_games(states: States, seeds: Seeds, sizes: Int8s, first: int, deck: Int8s) -> None:
    """`start_games` on checked input. Empty seeds, rows of sizes and deck mean the usual ones."""
    for index in range(len(states)):
        game = states[index]
        if len(seeds):
            engine.start_game(game, seeds[index])
        else:
            engine.start_next_game(game)
        if sizes.shape[1] or first or len(deck):
            game.first = first
            for seat in range(sizes.shape[1]):
                game.seats[seat, SIZE] = sizes[index, seat]
            for position in range(len(deck)):
                game.cards[position] = deck[position]
            engine.deal(game)
        engine.settle(game)


@kernel
def following_seeds(states: States) -> Seeds:
    """The seed that each game's next game would have."""
    seeds = np.empty(len(states), np.uint64)
    for index in range(len(states)):
        seeds[index] = derive(states[index].seed, NEXT_GAME)
    return seeds


@kernel
def _drawn_sizes(states: States, seeds: Seeds, players: int, by_seat: bool) -> Int8s:
    sizes = np.empty((len(seeds), players), np.int8)
    for index in range(len(seeds)):
        key = derive(seeds[index], LAYOUT_SIZE)
        for seat in range(players):
            sizes[index, seat] = 1 + below(derive(key, seat) if by_seat else key, states[index].layout)
    return sizes


@subroutine
def skip_to_first_choice(game: State, spare: States) -> None:
    """`play_to_choice` after a deal. A game that would end with no choice at all stays where it is."""
    spare[0] = game
    engine.play_to_choice(spare[0])
    if spare[0].phase != OVER:
        engine.play_to_choice(game)


@kernel
def skip_to_first_choices(states: States) -> None:
    spare = states[:1].copy()
    for index in range(len(states)):
        skip_to_first_choice(states[index], spare)


def _items(value: object, what: str) -> list[Any]:
    if isinstance(value, str | Mapping) or not np.iterable(value):
        raise InputError(f"{what} must be a list, not {type(value).__name__}.")
    return list(value)

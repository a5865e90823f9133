"""From a position to the engine's observation, and from a game to its position."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trash_env.cards import JACK, N_RANKS, NO_CARD, RANKS
from trash_env.core import engine
from trash_env.core.observation import observe_seat
from trash_env.core.state import NOBODY, PILE, RESTOCK, UNSEEN, States, new_states
from trash_env.errors import InputError
from trash_env.formats.position_file import (
    EMPTY_MARK,
    EMPTY_SLOT,
    FACE_DOWN_MARK,
    FACE_DOWN_SLOT,
    POSITION_FORMAT,
    UNKNOWN_CARD,
    Position,
)
from trash_env.indexes import FINISHED, FIRST_SLOT, FLIP, FLIP_DUE, LIFTED, PLACE, SIZE, STANDING, TURN, WILD
from trash_env.render.text import table_text
from trash_env.rules import MAX_SLOTS, PRESETS, Rules, RulesLike, on_top_of
from trash_env.support.arrays import Int8s
from trash_env.support.files import PathLike, is_file, names_a_file, read_json, read_toml, user_path
from trash_env.support.jit import kernel
from trash_env.support.settings import canonical, count_between
from trash_env.support.versions import POSITION
from trash_env.view import Slot, view_of

PositionLike = Position | Mapping[str, Any] | PathLike

_ALL_FIT = -1
BURIED_WEIGHT = 10
"""How much likelier an unknown discard is of a rank that neighbours cannot use: see `_estimate_pile`."""


def observe_position(position: PositionLike) -> dict[str, Int8s]:
    """The observation and mask of the player to move, from a position or its JSON file.

    Discards that the position leaves unknown are estimated.
    """
    return read_position(position, estimate=True)[1]


def read_position(
    position: PositionLike,
    source: str = "the position",
    *,
    rules: RulesLike | None = None,
    estimate: bool = False,
) -> tuple[Position, dict[str, Int8s]]:
    """The position, and what the player to move observes in it.

    Args:
        position: Plain data or a JSON file.
        source: What errors call plain data.
        rules: What to go by if the position names none, or only some options.
        estimate: Whether to estimate unknown discards. If not, they are refused.
    """
    folder = Path()
    if not isinstance(position, Position | Mapping):
        source, folder = str(position), user_path(position).parent
        position = read_json(position)
    try:
        typed = (
            position
            if isinstance(position, Position)
            else Position.parse(_with_rules(position, rules, folder))
        )
        if typed.unknown_discards and not estimate:
            raise InputError("discards: this needs every card of the pile. Only advice can do without.")
        return typed, observe_seat(_set_table(typed), typed.to_move, typed.rules.players)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def position_text(position: Position) -> str:
    """The table as it was read, for its writer to check."""
    names = [f"seat {seat}" for seat in range(position.rules.players)]
    # Without the status line, because a position has no round number.
    table = table_text(view_of(_set_table(position)), names).splitlines()[1:]
    pile = " ".join(FACE_DOWN_MARK if rank == UNKNOWN_CARD else RANKS[rank] for rank in position.pile)
    return "\n".join([f"  rules: {position.rules}", *table, f"  pile, top last: {pile or '-'}"])


def position_of(states: States, rules: Rules, index: int = 0) -> dict[str, Any]:
    """The position of a game in which a player is deciding."""
    view = view_of(states, index)
    return {
        "format": POSITION_FORMAT,
        "version": POSITION.version,
        "rules": rules.model_dump(mode="json"),
        "layouts": [[_mark(slot) for slot in layout.slots] for layout in view.layouts],
        "to_move": view.seat,
        "first": view.first,
        "hand": view.hand and view.hand.rank,
        "discards": [card.rank for card in view.discards],
        "reshuffled_stock": np.repeat(RANKS, states["counts"][index, RESTOCK]).tolist(),
    }


def _mark(slot: Slot) -> str:
    return slot.card.rank if slot.card else FACE_DOWN_MARK if slot.face_down else EMPTY_MARK


def _with_rules(position: Mapping[str, Any], default: RulesLike | None, folder: Path) -> dict[str, Any]:
    """The data with `default` where it names no rules, and with the options of a rules file that it names."""
    key = next((key for key in position if canonical(str(key)) == "rules"), "rules")
    rules = position.get(key)
    if rules is None:
        rules, folder = default or "classic", Path()
    elif default and isinstance(rules, Mapping):
        rules = on_top_of(default, rules)
    if isinstance(rules, str | os.PathLike) and names_a_file(rules, PRESETS):
        beside = folder / user_path(rules)
        rules = read_toml(beside if is_file(beside) else rules)
    return {**position, key: rules}


def _set_table(position: Position) -> States:
    """The engine's state, complete but for the hidden cards."""
    rules = position.rules
    _check_layouts(position)
    unseen, stock_size = _hidden_cards(position)
    states = new_states(1, rules)
    game, slots = states[0], np.zeros((rules.players, MAX_SLOTS), np.int8)
    game["first"] = position.first
    for seat, layout in enumerate(position.layouts):
        game["seats"][seat, SIZE] = len(layout)
        slots[seat, : len(layout)] = layout
    misfit = _lay_out(states, slots, position.to_move, NO_CARD if position.hand is None else position.hand)
    if misfit != _ALL_FIT:
        seat, slot = divmod(misfit, MAX_SLOTS)
        raise InputError(
            f"layouts.{seat}: under these rules slot {slot + 1} cannot hold {RANKS[slots[seat, slot]]}."
        )
    _check_turn(position, game)
    guesses = iter(_estimate_pile(position, game["usable"].tolist(), unseen))
    pile = [next(guesses) if rank == UNKNOWN_CARD else rank for rank in position.pile]
    game["counts"][UNSEEN] = unseen
    game["counts"][PILE] = np.bincount(np.array(pile, int), minlength=N_RANKS)
    game["counts"][RESTOCK] = np.bincount(np.array(position.reshuffled_stock, int), minlength=N_RANKS)
    game["cards"][: len(pile)] = pile
    game["pile_size"] = len(pile)
    game["stock_at"] = game["n_cards"] - stock_size
    return states


def _check_layouts(position: Position) -> None:
    rules = position.rules
    if len(position.layouts) != rules.players:
        raise InputError(f"layouts: the rules are for {rules.players} players, not {len(position.layouts)}.")
    count_between(position.to_move, 0, rules.players - 1, "to_move")
    count_between(position.first, 0, rules.players - 1, "first")
    for seat, layout in enumerate(position.layouts):
        if len(layout) > rules.layout:
            raise InputError(f"layouts.{seat}: the rules allow {rules.layout} slots, not {len(layout)}.")
        if layout.count(EMPTY_SLOT) > (rules.opening == "flip"):
            raise InputError(f'layouts.{seat}: only the flip of opening="flip" empties a slot, and only one.')


def _hidden_cards(position: Position) -> tuple[list[int], int]:
    """The copies of each rank that the position does not list, and the size of the stock."""
    slots = [card for layout in position.layouts for card in layout]
    listed = Counter([*slots, position.hand, *position.discards, *position.reshuffled_stock])
    for rank, copies in enumerate(position.rules.copies):
        if listed[rank] > copies:
            raise InputError(f"it lists {listed[rank]} of {RANKS[rank]}, but this table has {copies}.")
    unseen = [copies - listed[rank] for rank, copies in enumerate(position.rules.copies)]
    left, face_down = sum(unseen) - position.unknown_discards, slots.count(FACE_DOWN_SLOT)
    if left < face_down or (position.reshuffled_stock and left > face_down):
        rule = (
            "After a reshuffle every other card must be listed."
            if left > face_down
            else "Too many are listed."
        )
        raise InputError(f"it leaves {max(left, 0)} cards unlisted for {face_down} face-down slots. {rule}")
    return unseen, len(position.reshuffled_stock) or left - face_down


def _estimate_pile(position: Position, usable: list[int], unseen: list[int]) -> list[int]:
    """Likely ranks for the unknown discards, which are taken out of `unseen`.

    A buried card was thrown away by one player and left by the next, so it is most likely of a rank that two
    neighbours cannot use, and more so if they never could. The cards are shared out by Sainte-Laguë's method.
    """
    if not position.unknown_discards:
        return []
    weights = []
    for rank in range(N_RANKS):
        unwanted = [
            0 if usable[seat] >> rank & 1 else 1 if rank < len(layout) else 2
            for seat, layout in enumerate(position.layouts)
        ]
        by_neighbours = sum(min(unwanted[seat - 1], each) for seat, each in enumerate(unwanted))
        weights.append(unseen[rank] * (1 + BURIED_WEIGHT * by_neighbours))
    guesses: list[int] = []
    for _ in range(position.unknown_discards):
        left = (rank for rank in range(N_RANKS) if unseen[rank])
        guesses.append(max(left, key=lambda rank: weights[rank] / (2 * guesses.count(rank) + 1)))
        unseen[guesses[-1]] -= 1
    return guesses


def _check_turn(position: Position, game: np.void) -> None:
    """Refuse a position in which the player to move has nothing to decide."""
    rules, mover = position.rules, position.to_move
    if game["seats"][mover, STANDING] == FINISHED:
        raise InputError(f"to_move: seat {mover} has finished, so it has no move.")
    if game["winner"] != NOBODY and not rules.last_turn:
        raise InputError(f"the round is over: seat {game['winner']} has finished, and there is no last turn.")
    if position.hand is not None and game["phase"] != WILD:
        forced = f"goes to slot {position.hand + 1}" if game["phase"] == PLACE else "must be discarded"
        raise InputError(f"hand: there is nothing to decide, because {RANKS[position.hand]} {forced}.")
    # From the first player on: those who have opened, then the mover if it has not, then the rest.
    due = np.roll(game["seats"][: rules.players, FLIP_DUE], -position.first).tolist()
    opened = (mover - position.first) % rules.players + (position.hand is not None)
    if any(due) and due != [0] * opened + [1] * (rules.players - opened):
        raise InputError(
            f"with first={position.first} and to_move={mover}, the layouts that are still all face down "
            "are not those whose opening flip is still to come."
        )


@kernel
def _lay_out(states: States, slots: Int8s, mover: int, hand: int) -> int:
    """Have the engine deal, then put each card in its slot. Returns the first slot that refuses its card."""
    game = states[0]
    engine.deal(game)
    seat = mover
    # Starting after the mover meets the finishers in the order in which they finished.
    for _ in range(game.players):
        seat = game.seat = engine.seat_after(game, seat)
        for slot in range(game.seats[seat, SIZE]):
            card = game.hand = slots[seat, slot]
            if card == FACE_DOWN_SLOT:
                continue
            if card != EMPTY_SLOT and not (engine.is_usable(game, card) and (card == slot or card >= JACK)):
                return seat * MAX_SLOTS + slot
            game.phase = FLIP if card == EMPTY_SLOT else WILD
            engine.decide(game, FIRST_SLOT + slot)
            game.seats[seat, FLIP_DUE] = False
    game.hand = NO_CARD
    game.phase = FLIP if game.seats[mover, FLIP_DUE] else TURN
    if hand != NO_CARD:
        game.phase = LIFTED
        engine.turn_up(game, hand)
    return _ALL_FIT

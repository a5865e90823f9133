"""The rewards that an oracle's values give: the regret of a move, and the luck of the cards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trash_env.core import engine
from trash_env.core.games import movers, phases
from trash_env.core.rule_list import by_entry
from trash_env.core.state import STATE, State, States, is_decision
from trash_env.core.tree import Nodes, follow, write_node
from trash_env.core.values import (
    SolvedValues,
    ValueFunction,
    action_values_of,
    card_luck,
    control_variate,
    node_values,
    regret,
)
from trash_env.indexes import OVER
from trash_env.opponents.seating import CALLER, NO_ACTION, decisions_in, who_skips
from trash_env.policy import Policy, ask
from trash_env.support.arrays import Bools, Doubles, Ints
from trash_env.support.jit import inlined, kernel

POINTS = 100.0
"""In a sure win."""
_MOST_NOTES = 8192  # few enough to stay in the processor's cache


def regret_penalties(
    states: States,
    legal_bits: Ints,
    actions: Ints,
    values: Sequence[ValueFunction],
    entries: Ints,
    players: int,
) -> Doubles:
    """The regret of each mover's action: in points, or in a lone player's turns.

    That of an illegal action is the whole chance of winning, or `max_turns`. `entries` has each game's
    place in `values`.
    """
    found = np.zeros(len(states))
    choosing = np.flatnonzero(is_decision(phases(states)) & (legal_bits != 1 << actions))
    for entry, rows in by_entry(entries[choosing]):
        games = choosing[rows]
        action_values = action_values_of(states.take(games), values[entry], players)
        lost = regret(action_values, actions[games])
        forfeit = states["max_turns"][games] if players == 1 else np.fmax.reduce(action_values, axis=1)
        found[games] = np.where(np.isnan(lost), forfeit, lost) * (1 if players == 1 else POINTS)
    return found


def play_with_luck(
    states: States,
    actions: Ints,
    seating: Ints,
    opponents: Sequence[Policy],
    skip_forced: bool,
    values: Sequence[ValueFunction],
    entries: Ints,
) -> Doubles:
    """Play `actions`, but for NO_ACTION, and go on as `play_policies` does, noting the luck of the cards.

    Returns that of the caller's seat in each game, in the units of the outcome's reward. Under solved values
    the luck of a run of cards with no choice between them is the value after it less the value before.
    """
    players, skips = seating.shape[1], who_skips(opponents, skip_forced)
    by_runs = np.array([isinstance(each, SolvedValues) for each in values])[entries]
    games, actions, totals = np.arange(len(states)), actions.copy(), np.zeros(len(states))
    notes, seats = _Notes.empty(len(states), players), (seating == CALLER) @ np.arange(players)
    while len(games):
        done = _play_and_note(states, seating, skips, by_runs, games, actions, notes)
        if done < len(games):
            totals += _take_luck(notes, seats, values, entries)
        waiting, games = games[:done], games[done:]
        waiting = waiting[phases(states)[waiting] != OVER]
        deciders = seating[waiting, movers(states)[waiting]]
        for index in np.flatnonzero(np.bincount(deciders + 1)[1:]).tolist():
            asked = waiting[deciders == index]
            actions[asked] = ask(opponents[index], *decisions_in(states, asked, players), "the opponent")
        games = np.concatenate([games, waiting[deciders != CALLER]])
    totals += _take_luck(notes, seats, values, entries)
    return totals * (players / (players - 1) if players > 1 else 1)


class _Notes(NamedTuple):
    """What is to be evaluated together, since a call of the value function costs far more than a row."""

    counts: Ints
    """Of the nodes and of the cards."""
    nodes: Nodes
    """Where runs begin and end."""
    signs: Ints
    games_of_nodes: Ints
    cards: States
    """Before single cards."""
    games_of_cards: Ints

    @staticmethod
    def empty(games: int, players: int) -> "_Notes":
        room = min(4 * games + 100, _MOST_NOTES)
        signs, of_nodes, of_cards = np.empty((3, room), np.int64)
        return _Notes(
            np.zeros(2, np.int64),
            Nodes.empty(room, players),
            signs,
            of_nodes,
            np.empty(room, STATE),
            of_cards,
        )


def _take_luck(notes: _Notes, seats: Ints, values: Sequence[ValueFunction], entries: Ints) -> Doubles:
    """The luck of each game's seat. The notes are then empty."""
    of_nodes, of_cards = notes.games_of_nodes[: notes.counts[0]], notes.games_of_cards[: notes.counts[1]]
    nodes, signs, cards = (
        notes.nodes.take(slice(len(of_nodes))),
        notes.signs[: len(of_nodes)],
        notes.cards[: len(of_cards)],
    )
    notes.counts[:] = 0
    totals, players = np.zeros(len(seats)), nodes.shares.shape[1]

    def add(games: Ints, luck: Doubles, weights: Ints | int) -> None:
        totals[:] += np.bincount(games, weights * luck[np.arange(len(games)), seats[games]], len(totals))

    for entry, rows in by_entry(entries[of_nodes]):
        add(of_nodes[rows], node_values(nodes.take(rows), control_variate(values[entry])), signs[rows])
    for entry, rows in by_entry(entries[of_cards]):
        add(of_cards[rows], card_luck(cards[rows], control_variate(values[entry]), players), 1)
    return totals


@inlined
def _note_node(game: State, index: int, sign: int, notes: _Notes) -> None:
    row = notes.counts[0]
    write_node(game, notes.nodes, row)
    notes.signs[row], notes.games_of_nodes[row], notes.counts[0] = sign, index, row + 1


@kernel
def _play_and_note(
    states: States, seating: Ints, skips: Bools, by_runs: Bools, games: Ints, actions: Ints, notes: _Notes
) -> int:
    """Play each game until someone is to be asked, or the notes are full. Counts the games that got there."""
    counts, cards, of_cards = notes.counts, notes.cards, notes.games_of_cards
    for done in range(len(games)):
        index, in_run = games[done], False
        game = states[index]
        while True:
            legal, is_full = engine.legal_bits(game), max(counts[0], counts[1]) + 2 > len(cards)
            is_asked = engine.is_choice(legal) or (legal != 0 and not skips[seating[index, game.seat]])
            stops = game.phase == OVER or (is_asked and actions[index] == NO_ACTION)
            # Solved values know nothing of a reshuffle, nor of the limit of turns.
            runs = by_runs[index] and not game.reshuffles and game.stock_at < game.n_cards
            runs = runs and game.round_turns + 1 < game.max_turns
            if in_run and (stops or is_full or not runs):
                _note_node(game, index, 1, notes)
                in_run = False
            if stops:
                break
            if is_full:
                return done
            if legal:
                child = engine.lowest_bit(legal) if actions[index] == NO_ACTION else actions[index]
                actions[index] = NO_ACTION
            else:
                child = engine.next_card(game)
                if not runs:
                    cards[counts[1]], of_cards[counts[1]] = game, index
                    counts[1] += 1
                elif not in_run:
                    _note_node(game, index, -1, notes)
                    in_run = True
            follow(game, child, False)
    return len(games)

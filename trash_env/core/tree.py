"""The game tree. A node is a decision or a chance event; its children follow each action or each next rank.

Learning from lookahead, removing luck and marking mistakes are all built on this.
"""

from typing import NamedTuple

import numpy as np

from trash_env.cards import JACK, N_RANKS, RANK_BITS
from trash_env.core import engine
from trash_env.core.moves import move_up_to_card
from trash_env.core.observation import observation_size, write_observation
from trash_env.core.state import IN_PLACE, UNSEEN, State, States, is_chance, is_decision, is_forced
from trash_env.indexes import ROUND_OVER, TAKE, WILD
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints
from trash_env.support.jit import inlined, kernel, subroutine

NO_CHILD = -1


class Nodes(NamedTuple):
    """What it takes to evaluate some nodes, in a fifth of the memory of their states."""

    observations: Int8s
    """Seen by the seat to move."""
    seats: Int8s
    turns: Ints
    """Finished in the game so far."""
    has_result: Bools
    """Where the result is known. An observation may not tell: it lacks the order of the later finishers."""
    shares: Doubles
    """Rows by seats: who won, only where that is known."""

    @staticmethod
    def empty(rows: int, players: int) -> "Nodes":
        seen, shares = np.empty((rows, observation_size(players)), np.int8), np.empty((rows, players))
        return Nodes(
            seen, np.empty(rows, np.int8), np.empty(rows, np.int64), np.empty(rows, np.bool_), shares
        )

    def take(self, rows: Ints | slice) -> "Nodes":
        return Nodes._make(part[rows] for part in self)


class Children(NamedTuple):
    """Each game's possible next nodes. A child is named by an action at a decision, and else by a rank."""

    rows: Ints
    """Games by 14 children: the row of `nodes`, or NO_CHILD."""
    chances: Doubles
    """Games by 14 ranks. All zero at a decision."""
    coming: Ints
    """The rank of the card that will really be seen, or NO_CHILD at a decision."""
    nodes: Nodes


def children(
    states: States, players: int, *, stop_at_round_end: bool = False, skip_obvious: bool = False
) -> Children:
    """Look one node ahead in every game that is not over.

    Ranks that differ in name alone share a row, so a value function must treat them alike to be exact here.
    With `skip_obvious` each child goes on as `play_obvious` does.
    """
    games, nodes = len(states), Nodes.empty(len(states) * N_RANKS, players)
    found = np.full((games, N_RANKS), NO_CHILD), np.zeros((games, N_RANKS)), np.full(games, NO_CHILD)
    count = _expand(states, states[:1].copy(), stop_at_round_end, skip_obvious, *found, nodes)
    return Children(*found, nodes.take(slice(count)))


def nodes_of(states: States, players: int) -> Nodes:
    """For games that are at a node, or over."""
    nodes = Nodes.empty(len(states), players)
    _write_nodes(states, nodes)
    return nodes


@kernel
def _write_nodes(states: States, nodes: Nodes) -> None:
    for row in range(len(states)):
        write_node(states[row], nodes, row)


@inlined
def write_node(game: State, nodes: Nodes, row: int) -> None:
    write_observation(game, game.seat, nodes.observations, row)
    nodes.seats[row], nodes.turns[row], nodes.has_result[row] = game.seat, game.turns, engine.has_result(game)
    for seat in range(game.players * nodes.has_result[row]):
        nodes.shares[row, seat] = engine.share(game, seat)


@kernel
def step_to_node(states: States, actions: Ints, stop_at_round_end: bool) -> None:
    """Move every game to its next node: by its legal action at a decision, and else by the real card."""
    for index in range(len(states)):
        game = states[index]
        if is_decision(game.phase):
            follow(game, actions[index], stop_at_round_end)
        elif is_chance(game.phase):
            follow(game, engine.next_card(game), stop_at_round_end)


def at_nodes(states: States) -> States:
    """A copy, played on through the forced steps that show no card."""
    nodes = states.copy()
    _play_to_node(nodes)
    return nodes


def before_card(states: States, moves: Ints) -> States:
    """A copy in which each game has made its move as `Game.step` does, but has not yet seen the card."""
    moved = states.copy()
    _move_without_looking(moved, moves)
    return moved


@kernel
def _play_to_node(states: States) -> None:
    for index in range(len(states)):
        while is_forced(states[index].phase) and not is_chance(states[index].phase):
            engine.step_forced(states[index])


@kernel
def _move_without_looking(states: States, moves: Ints) -> None:
    for index in range(len(states)):
        move_up_to_card(states[index], moves[index])


@subroutine
def follow(game: State, child: int, stop_at_round_end: bool) -> None:
    """Move to the next node: by an action at a decision, and else by a card."""
    if is_decision(game.phase):
        engine.decide(game, child)
    else:
        engine.turn_up(game, child)
    while is_forced(game.phase) and not is_chance(game.phase):
        if stop_at_round_end and game.phase == ROUND_OVER:
            break
        engine.step_forced(game)


@inlined
def obvious_action(game: State) -> int:
    """An action that is hardly ever worse than another, or NO_CHILD."""
    legal = engine.legal_bits(game)
    if not legal or (game.phase == WILD and game.locked_wilds and engine.is_choice(legal)):
        return NO_CHILD
    return TAKE if legal >> TAKE & 1 else engine.lowest_bit(legal)


@subroutine
def play_obvious(game: State) -> None:
    """From a node, play on until a card is to be seen, or a locked wild to be placed."""
    while obvious_action(game) != NO_CHILD:
        follow(game, obvious_action(game), False)


@inlined
def _equivalence_key(game: State, rank: int) -> int:
    """Equal for two ranks whose children differ only in the rank's name."""
    users = 0
    for seat in range(game.players):
        users = users * 2 + (game.usable[seat] >> rank & 1)
    if rank >= JACK or not users:
        return users * 2
    # Whoever finishes on an empty slot discards nothing, so in a last turn the pile's old cards may matter.
    if game.reveal == IN_PLACE or game.reshuffles or (game.flip_opening and game.last_turn):
        return -1 - rank
    slots = 0
    for seat in range(game.players):
        slots = slots * 8 + game.seats[seat, rank]
    return ((slots * 16 + game.counts[UNSEEN, rank]) * 64 + users) * 2 + 1


@kernel
def _expand(
    states: States,
    scratch: States,
    stop_at_round_end: bool,
    skip_obvious: bool,
    rows: Ints,
    chances: Doubles,
    coming: Ints,
    nodes: Nodes,
) -> int:
    count = 0
    keys = np.empty(N_RANKS, np.int64)
    for index in range(len(states)):
        game = states[index]
        possible = engine.legal_bits(game)
        if is_chance(game.phase):
            coming[index] = engine.next_card(game) & RANK_BITS
            pool, total = engine.chance_row(game), 0
            for rank in range(N_RANKS):
                total += game.counts[pool, rank]
            for rank in range(N_RANKS):
                chances[index, rank] = game.counts[pool, rank] / total
                possible |= (game.counts[pool, rank] > 0) << rank
        for child in range(N_RANKS):
            if not possible >> child & 1:
                continue
            if is_chance(game.phase):
                keys[child] = _equivalence_key(game, child)
                for earlier in range(child):
                    if possible >> earlier & 1 and keys[earlier] == keys[child]:
                        rows[index, child] = rows[index, earlier]
                        break
                if rows[index, child] != NO_CHILD:
                    continue
            scratch[0] = game
            moved = scratch[0]
            follow(moved, child, stop_at_round_end)
            if skip_obvious:
                play_obvious(moved)
            write_node(moved, nodes, count)
            rows[index, child] = count
            count += 1
    return count

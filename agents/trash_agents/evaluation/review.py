"""Judging one `Game`: the chances now, what each action is worth, and luck against play, move by move.

A chance is that of winning the game. For a lone player it is minus the turns of the whole game.
"""

from dataclasses import dataclass

import numpy as np

from trash_env.core.branches import NO_BRANCH, before_card, branches
from trash_env.core.games import movers, phases, round_numbers
from trash_env.core.state import States, is_chance, is_decision
from trash_env.core.values import ValueFunction, branch_outlooks, card_luck, state_values
from trash_env.game import Game, states_of
from trash_env.indexes import REVEAL

_NO_COST = 1e-11


@dataclass(frozen=True)
class MoveReview:
    seat: int
    move: int
    round: int
    """From 1."""
    chances: tuple[float, ...]
    """Each seat's, after the move."""
    luck: tuple[float, ...]
    """What the card seen in this move gave each seat, beyond the average card."""
    cost: float
    """What the mover gave away, against the best action. Zero for a forced move."""
    best: int
    """The move itself, unless another was better."""


@dataclass(frozen=True)
class Review:
    values: str
    start: tuple[float, ...]
    """Each seat's chance before the first move."""
    moves: tuple[MoveReview, ...]
    luck: tuple[float, ...]
    """Each seat's total, from everybody's cards."""
    play: tuple[float, ...]
    """Minus the total cost of each seat's own moves."""
    play_of_others: tuple[float, ...]
    """What the other seats' moves gave each seat, against their best ones.

    Start, luck and both kinds of play add up to the result, if the values are exact for the best moves.
    """


def chances_now(game: Game, values: ValueFunction) -> list[float]:
    """Each seat's chance, in any phase. No hidden card affects it."""
    chances: list[float] = state_values(states_of(game), values, game.rules.players)[0].tolist()
    return chances


def action_values(game: Game, values: ValueFunction) -> dict[int, float]:
    """The mover's chance after each legal move, in any phase."""
    if not game.deciding:
        return dict.fromkeys(game.legal_moves(), chances_now(game, values)[game.seat])
    ahead = branches(states_of(game), game.rules.players)
    worth = branch_outlooks(ahead, values, game.rules.players)[:, game.seat]
    return {move: float(worth[ahead.rows[0, move]]) for move in game.legal_moves()}


def review_game(game: Game, values: ValueFunction) -> Review:
    """Every move so far of a finished or running game."""
    players, moves = game.rules.players, np.array(game.moves, np.int64)
    history = _history(game)
    chances = state_values(history, values, players)
    before = history[:-1]
    seats = movers(before)
    costs, best, luck = np.zeros(len(moves)), moves.copy(), np.zeros((len(moves), players))

    decided = np.flatnonzero(is_decision(phases(before)))
    ahead = branches(before[decided], players)
    after = branch_outlooks(ahead, values, players)
    worth = after[ahead.rows, seats[decided, None]]
    worth[ahead.rows == NO_BRANCH] = -np.inf
    costs[decided] = worth.max(axis=1) - worth[np.arange(len(decided)), moves[decided]]
    costs[costs < _NO_COST] = 0
    best[decided] = np.where(costs[decided], worth.argmax(axis=1), moves[decided])
    chosen_row, best_row = (ahead.rows[np.arange(len(decided)), each[decided]] for each in (moves, best))
    gifts = (after[chosen_row] - after[best_row]) * (seats[decided, None] != np.arange(players))

    midway = before_card(before, moves)
    # A move that leads to a reveal leaves its first card to the next move.
    saw_a_card = is_chance(phases(midway)) & ((phases(midway) != REVEAL) | (phases(before) == REVEAL))
    luck[saw_a_card] = card_luck(midway[saw_a_card], values, players)

    columns = (seats, moves, round_numbers(before), chances[1:], luck, costs, best)
    return Review(
        values=values.description,
        start=tuple(chances[0].tolist()),
        moves=tuple(
            MoveReview(seat, move, round_, tuple(now), tuple(gain), cost, better)
            for seat, move, round_, now, gain, cost, better in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ),
        luck=tuple(luck.sum(axis=0).tolist()),
        play=tuple((0.0 - np.bincount(seats, costs, players)).tolist()),
        play_of_others=tuple(gifts.sum(axis=0).tolist()),
    )


def _history(game: Game) -> States:
    """The state before each move, and now."""
    record = game.record()
    redealt = {reshuffle["before_move"] for reshuffle in record["reshuffles"]}
    replay = Game.load(record, moves=0)
    history = [states_of(replay)]
    for count, move in enumerate(game.moves, 1):
        if count in redealt:
            replay = Game.load(record, moves=count)
        else:
            replay.step(move)
        history.append(states_of(replay))
    return np.concatenate(history)

"""The best move and the reason for it, in the browser and in the terminal."""

import math
from typing import NamedTuple

from trash_agents.advice import ROUNDING_ERROR, reason
from trash_agents.evaluation.review import action_values
from trash_env import Game, InputError
from trash_env.core.values import ValueFunction
from trash_env.indexes import FIRST_SLOT


class Hint(NamedTuple):
    move: int
    advice: str
    reason: str


def hint_for(game: Game, values: ValueFunction) -> Hint:
    if not game.deciding:
        raise InputError("There is nothing to choose now.")
    worth, seen = action_values(game, values), game.observe()
    best = [move for move, value in worth.items() if value > max(worth.values()) - ROUNDING_ERROR]
    # Of equal moves, the one that a player would expect.
    move = Game.TAKE if Game.TAKE in best else best[0]
    row = [worth.get(action, math.nan) for action in range(len(seen["action_mask"]))]
    return Hint(
        move, _advice(game, move), reason(game.rules, seen["observation"], seen["action_mask"], move, row)
    )


def _advice(game: Game, move: int) -> str:
    if move < FIRST_SLOT:
        return "Take the discard" if move == Game.TAKE else "Draw from the stock"
    return f"{'Put the wild in' if game.view().hand else 'Pick up'} slot {move - FIRST_SLOT + 1}"

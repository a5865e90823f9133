"""Where a game would stand after each way that its round can end. It teaches the network the match."""

from typing import NamedTuple

import numpy as np

from trash_env import engine
from trash_env.jit import kernel
from trash_env.observation import observation_size, write_observation
from trash_env.state import NOBODY, OVER, PLAYING, STANDING, Bools, Floats, Int8s, Ints, States


class RoundEnds(NamedTuple):
    """One row for each game and each winner of its round, counted from the game's mover."""

    observations: Int8s
    """Of the next deal, as the seat to move there sees it."""
    movers: Ints
    over: Bools
    shares: Floats


def round_ends(states: States, also_finish: Bools) -> RoundEnds:
    """`also_finish` is games by winners by seats, counted from the mover: who else finishes."""
    games, players, _ = also_finish.shape
    rows = games * players
    ends = RoundEnds(
        np.empty((rows, observation_size(players)), np.int8),
        np.empty(rows, np.int64),
        np.empty(rows, np.bool_),
        np.empty((rows, players), np.float32),
    )
    _end_rounds(np.repeat(states, players), also_finish, *ends)
    return ends


@kernel
def _end_rounds(
    copies: States, also_finish: Bools, observations: Int8s, movers: Ints, over: Bools, shares: Floats
) -> None:
    players = also_finish.shape[1]
    for row in range(len(copies)):
        game, winner = copies[row], row % players
        mover = game.seat
        game.winner, game.champions = NOBODY, 0
        for seat in range(players):
            game.seats[seat, STANDING] = PLAYING
        for after_winner in range(players):
            seat = (winner + after_winner) % players
            if not after_winner or also_finish[row // players, winner, seat]:
                engine.finish(game, (mover + seat) % players)
        engine.end_round(game)
        write_observation(game, game.seat, observations, row)
        movers[row], over[row] = (game.seat - mover) % players, game.phase == OVER
        for seat in range(players):
            shares[row, seat] = engine.share(game, (mover + seat) % players)

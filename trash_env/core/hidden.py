"""Determinisation: dealing the hidden cards anew, so that a game looks the same but holds no secret."""

import numpy as np

from trash_env.core.seeds import HIDDEN_CARDS, derive, shuffle
from trash_env.core.state import MAX_CARDS, State, States
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Int8s, Seeds
from trash_env.support.jit import kernel, subroutine


@kernel
def determinise_games(states: States, seeds: Seeds) -> None:
    hidden = np.empty(MAX_CARDS, np.int8)
    for index in range(len(states)):
        determinise(states[index], seeds[index], hidden)


@subroutine
def determinise(game: State, seed: np.uint64, hidden: Int8s) -> None:
    """Shuffle the face-down cards and the stock, and draw later deals from `seed`. `hidden` is scratch."""
    game.seed = seed
    in_slots = 0
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            if game.face_down[seat] >> slot & 1:
                hidden[in_slots] = game.slot_cards[seat, slot]
                in_slots += 1
    count = in_slots
    for position in range(game.stock_at, game.n_cards):
        hidden[count] = game.cards[position]
        count += 1
    # Everybody knows which cards a reshuffled stock holds, so they stay in it.
    split = in_slots if game.reshuffles else count
    key = derive(derive(seed, HIDDEN_CARDS), game.turns)
    shuffle(hidden, 0, split, derive(key, 0))
    shuffle(hidden, split, count, derive(key, 1))
    count = 0
    for seat in range(game.players):
        for slot in range(MAX_SLOTS):
            if game.face_down[seat] >> slot & 1:
                game.slot_cards[seat, slot] = hidden[count]
                count += 1
    for position in range(game.stock_at, game.n_cards):
        game.cards[position] = hidden[count]
        count += 1

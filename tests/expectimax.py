"""A round's value by brute force over the real engine, to check the solver against.

It keeps every rank and slot apart. Its one shortcut is that cards which nobody can use are alike.
"""

import numpy as np

from trash_env.core.branches import step_to_stop
from trash_env.core.state import NOBODY, UNSEEN
from trash_env.indexes import DRAW, FIRST_SLOT, LIFTED, TAKE, TURN


class Expectimax:
    """Seat 0's chance of the round. Only the seats in `free` may leave a usable discard."""

    def __init__(self, free=(), empty_stock=0.5):
        self.free, self.empty_stock, self.known = free, empty_stock, {}

    def after(self, states, action=0, card=None):
        child = states.copy()
        if card is not None:
            child["hand"] = card
        step_to_stop(child, np.array([action]), True)
        return self.value(child)

    def value(self, states):
        game = states[0]
        if game["winner"] != NOBODY:
            return float(game["winner"] == 0)
        if game["reshuffles"]:
            return self.empty_stock
        seat, usable = int(game["seat"]), game["usable"].tolist()
        if game["phase"] == LIFTED:
            return self.average(states, game, usable[0] | usable[1])
        if game["phase"] != TURN:
            actions = [FIRST_SLOT + slot for slot in range(10) if game["open_slots"][seat] >> slot & 1]
        elif game["pile_size"] and usable[seat] >> (int(game["cards"][game["pile_size"] - 1]) & 15) & 1:
            actions = [DRAW, TAKE] if seat in self.free else [TAKE]
        else:
            actions = [DRAW]
        return (min if seat else max)(self.after(states, action) for action in actions)

    def average(self, states, game, live):
        unseen = game["counts"][UNSEEN].tolist()
        cards = {rank: count for rank, count in enumerate(unseen) if count and live >> rank & 1}
        dead = sum(unseen) - sum(cards.values())
        key = (int(game["seat"]), game["seats"].tobytes(), tuple(cards.items()), dead)
        if key not in self.known:
            if dead:
                cards[next(rank for rank, count in enumerate(unseen) if count and rank not in cards)] = dead
            total = sum(count * self.after(states, card=rank) for rank, count in cards.items())
            self.known[key] = total / sum(unseen)
        return self.known[key]

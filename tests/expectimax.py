"""A game's value by brute force over the real engine, to check the solver against.

It keeps every rank and slot apart, and plays on through the ends of rounds. Its one shortcut is that cards
which nobody can use are alike.
"""

import numpy as np

from trash_env.core.state import PILE, UNSEEN
from trash_env.core.tree import step_to_node
from trash_env.indexes import DRAW, FIRST_SLOT, LIFTED, OVER, REVEAL, STARTER, TAKE, TURN


def before_the_starter(states):
    """A fresh deal with its starter, if it has one, put back unseen."""
    game = states[0]
    if game["pile_size"]:
        game["counts"][UNSEEN] += game["counts"][PILE]
        game["counts"][PILE], game["pile_size"], game["phase"] = 0, 0, STARTER
        game["stock_at"] -= 1
    return states


class Expectimax:
    """Seat 0's share of the win, or minus a lone player's turns to come.

    `takes` is each seat's chance of taking a usable discard, or None if it chooses. Slots are always chosen.
    With `finishes`, a discard for the last open slot is always taken.
    """

    def __init__(self, takes=(1, 1), empty_stock=0.5, finishes=False):
        self.takes, self.empty_stock, self.finishes, self.known = takes, empty_stock, finishes, {}

    def after(self, states, action=0, card=None):
        child = states.copy()
        game = child[0]
        if card is None:
            pass
        elif game["phase"] == REVEAL:
            game["slot_cards"][game["seat"]] = card
        elif game["phase"] == STARTER:
            game["cards"][game["stock_at"]] = card
        else:
            game["hand"] = card
        step_to_node(child, np.array([action]), False)
        turns = int(game["turns"] - states[0]["turns"]) if game["players"] == 1 else 0
        return self.value(child) - turns

    def value(self, states):
        game = states[0]
        phase, seat = int(game["phase"]), int(game["seat"])
        if phase == OVER:
            return 0 if game["players"] == 1 else {1: 1, 2: 0, 3: 0.5}[int(game["champions"])]
        if game["champions"] and game["players"] == 2 and not (game["last_turn"] or game["reveal"]):
            return int(game["champions"] == 1)
        if game["reshuffles"]:
            # Between the best ending that is still possible for seat 0 and the worst. For single rounds.
            worst, best = {0: (0.5, 1), 1: (0, 0.5)}.get(int(game["winner"]), (0, 1))
            return worst + self.empty_stock * (best - worst)
        usable, best = game["usable"].tolist(), min if seat else max
        if phase >= LIFTED:
            return self.average(states, game, usable[0] | usable[1])
        if phase != TURN:
            slots = [slot for slot in range(10) if game["open_slots"][seat] >> slot & 1]
            return best(self.after(states, FIRST_SLOT + slot) for slot in slots)
        if not (game["pile_size"] and usable[seat] >> (int(game["cards"][game["pile_size"] - 1]) & 15) & 1):
            return self.after(states, DRAW)
        if self.finishes and int(game["open_slots"][seat]).bit_count() == 1:
            return self.after(states, TAKE)
        if (takes := self.takes[seat]) is None:
            return best(self.after(states, DRAW), self.after(states, TAKE))
        return sum(p * self.after(states, action) for action, p in ((TAKE, takes), (DRAW, 1 - takes)) if p)

    def average(self, states, game, live):
        unseen = game["counts"][UNSEEN].tolist()
        cards = {rank: count for rank, count in enumerate(unseen) if count and live >> rank & 1}
        dead = sum(unseen) - sum(cards.values())
        facts = (int(game[name]) for name in ("phase", "seat", "first", "winner"))
        key = (*facts, game["seats"].tobytes(), game["face_down"].tobytes(), tuple(cards.items()), dead)
        if key not in self.known:
            if dead:
                cards[next(rank for rank, count in enumerate(unseen) if count and rank not in cards)] = dead
            total = sum(count * self.after(states, card=rank) for rank, count in cards.items())
            self.known[key] = total / sum(unseen)
        return self.known[key]

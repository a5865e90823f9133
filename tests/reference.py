"""The rules of Trash once more: plain, slow, and written from their text without a look at the engine.

It imports nothing from the product. Cards are rank names, and slots count from 1. `Reference.play()` is
a generator that yields a `Shuffle` when it needs an order of cards, and an `Ask` when it needs an action.
"""

from typing import NamedTuple

NUMBERS = {"A": 1} | {str(number): number for number in range(2, 11)}
DRAW, TAKE = 0, 1


class Shuffle(NamedTuple):
    """Send back these cards in any order, top first."""

    cards: list
    is_deal: bool


class Ask(NamedTuple):
    """Send back one of the legal actions."""

    seat: int
    legal: list


class OutOfTurns(Exception):
    pass


class Reference:
    def __init__(self, rules, sizes=None, first=0, max_turns=2000):
        """`rules` is a dict with every option."""
        self.rules = rules
        self.players = rules["players"]
        self.wilds = {*rules["wilds"], "JOKER"}
        self.sizes = list(sizes or [rules["layout"]] * self.players)
        self.first = first
        self.max_turns = max_turns
        self.rounds = 0
        self.winners = []
        self.truncated = False
        self.returns = [0.0] * self.players

    def play(self):
        try:
            while not self.winners:
                yield from self.play_round()
                self.score_round()
        except OutOfTurns:
            self.truncated = True
            return
        n = self.players
        if n > 1:
            shares = [(seat in self.winners) / len(self.winners) for seat in range(n)]
            self.returns = [(share - 1 / n) * n / (n - 1) for share in shares]

    def deal(self):
        pack = [*NUMBERS, "J", "Q", "K"] * 4 + ["JOKER"] * (2 if self.rules["jokers"] else 0)
        self.stock = list((yield Shuffle(pack * self.rules["decks"], is_deal=True)))
        # A slot in neither of its seat's two dicts is empty.
        self.down = [{slot: self.stock.pop(0) for slot in range(1, size + 1)} for size in self.sizes]
        self.up = [{} for _ in self.sizes]
        self.pile = [self.stock.pop(0)] if self.rules["starter"] else []
        self.hand = None
        self.moved = set()
        self.finishers = []
        self.turns = 0
        self.rounds += 1

    def play_round(self):
        yield from self.deal()
        seat = self.first
        while not self.finishers:
            yield from self.turn(seat)
            seat = (seat + 1) % self.players
        others = [(self.finishers[0] + step) % self.players for step in range(1, self.players)]
        if self.rules["last_turn"]:
            for seat in others:
                yield from self.turn(seat)
        if self.rules["reveal"] != "none":
            self.finishers += [seat for seat in others if seat not in self.finishers and self.reveals(seat)]

    def score_round(self):
        if not self.rules["shrink"]:
            self.winners = self.finishers
            return
        layout = self.rules["layout"]
        last = layout - self.rules.get("rounds_to_win", layout) + 1
        self.winners = [seat for seat in self.finishers if self.sizes[seat] <= last][:1]
        if self.winners:
            return
        for seat in self.finishers:
            self.sizes[seat] -= 1
        winner = self.finishers[0]
        starts = {"winner": winner, "loser": winner + 1, "rotate": self.first + 1}
        self.first = starts[self.rules["next_first"]] % self.players

    def open_slots(self, seat):
        return [slot for slot in range(1, self.sizes[seat] + 1) if slot not in self.up[seat]]

    def usable(self, seat, card):
        if card in self.wilds:
            return not (self.rules["ace_finish"] and self.sizes[seat] == 1)
        if card not in NUMBERS or NUMBERS[card] > self.sizes[seat]:
            return False
        there = self.up[seat].get(NUMBERS[card])
        return there is None or (there in self.wilds and not self.rules["locked_wilds"])

    def draw(self):
        if not self.stock:
            kept = [self.pile.pop()] if self.rules["keep_top"] else []
            self.stock = list((yield Shuffle(self.pile, is_deal=False)))
            self.pile = kept
        return self.stock.pop(0)

    def turn(self, seat):
        if self.turns >= self.max_turns and not self.finishers:
            raise OutOfTurns
        down, up = self.down[seat], self.up[seat]
        if self.rules["opening"] == "flip" and seat not in self.moved:
            self.hand = down.pop((yield Ask(seat, [slot + 1 for slot in down])) - 1)
        else:
            may_take = self.pile and self.usable(seat, self.pile[-1])
            action = yield Ask(seat, [DRAW, TAKE] if may_take else [DRAW])
            self.hand = self.pile.pop() if action == TAKE else (yield from self.draw())
        self.moved.add(seat)

        while self.usable(seat, self.hand):
            if self.hand in self.wilds:
                slot = (yield Ask(seat, [slot + 1 for slot in self.open_slots(seat)])) - 1
            else:
                slot = NUMBERS[self.hand]
            lay_there = down.pop(slot, None) or up.get(slot)
            up[slot] = self.hand
            self.hand = lay_there
            if len(up) == self.sizes[seat]:
                self.finishers.append(seat)
                break
            if self.hand is None:
                self.hand = yield from self.draw()

        if self.hand is not None:
            self.pile.append(self.hand)
        self.hand = None
        self.turns += 1
        if self.players == 1:
            self.returns[0] -= 1

    def reveals(self, seat):
        down = self.down[seat]
        if len(down) < len(self.open_slots(seat)):
            return False
        if not all(self.usable(seat, card) for card in down.values()):
            return False
        numbers = {slot: NUMBERS[card] for slot, card in down.items() if card not in self.wilds}
        if self.rules["reveal"] == "in_place":
            return all(slot == number for slot, number in numbers.items())
        return len(set(numbers.values())) == len(numbers)

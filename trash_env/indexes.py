"""Where each thing stands in an observation, and what its codes and the actions mean.

    from trash_env import indexes
    holds_a_wild = observation[indexes.AT_PHASE] == indexes.WILD

Seats are counted from the observer. docs/environment.md describes every entry.
"""

from trash_env.cards import N_RANKS
from trash_env.rules import MAX_SLOTS

# Actions. Slot n, from 1, is FIRST_SLOT + n - 1.
DRAW, TAKE, FIRST_SLOT = 0, 1, 2
N_ACTIONS = FIRST_SLOT + MAX_SLOTS

# Single entries. The winner, the hand and the top discard are 0 for none, and else 1 + the seat or rank.
AT_PHASE, AT_TO_MOVE, AT_FIRST, AT_WINNER, AT_HAND, AT_TOP, AT_STOCK_TENS, AT_STOCK_UNITS = range(8)
# Three runs of counts by rank: cards never seen, the discard pile, and what is left of a reshuffled stock.
AT_UNSEEN = 8
AT_PILE = AT_UNSEEN + N_RANKS
AT_RESTOCK = AT_PILE + N_RANKS
# Seat s begins at AT_SEATS + s * SEAT_WIDTH. It has its ten slots, then SIZE, OPEN, FLIP_DUE and STANDING.
AT_SEATS = AT_RESTOCK + N_RANKS
SIZE, OPEN, FLIP_DUE, STANDING = 10, 11, 12, 13
SEAT_WIDTH = 14

# A slot is one of these, or HOLDS_WILD + 0, 1, 2, 3 for a jack, queen, king, joker.
ABSENT, FACE_DOWN, EMPTY, FILLED, HOLDS_WILD = 0, 1, 2, 3, 4
# A standing is one of these. A player has FAILED once the reveal cannot finish their layout.
PLAYING, FINISHED, FAILED = 0, 1, 2

# Phases in which a player decides: draw or take, which slot to flip, where the wild goes.
TURN, FLIP, WILD = 0, 1, 2
OVER = 3
# Phases that play themselves: a number goes to its slot, a card to the pile, a draw after an empty slot.
PLACE, DISCARD, REDRAW, ROUND_OVER = 4, 5, 6, 7
# Chance phases, in which a hidden card is about to be seen: a card in hand that nobody has seen, one from a
# reshuffled stock, a slot at the reveal, and the starter.
LIFTED, LIFTED_RESTOCK, REVEAL, STARTER = 8, 9, 10, 11

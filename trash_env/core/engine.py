"""The rules of Trash, and their only implementation.

A game is always in one phase. `decide` makes a player's choice and `advance` makes a forced step; each
moves or turns up one card. Nothing here checks its input: see `legal_bits`.
"""

import numpy as np

from trash_env.cards import JACK, JOKER, N_RANKS, NO_CARD, RANK_BITS, fresh_deck
from trash_env.core.seeds import NEXT_GAME, derive, shuffle
from trash_env.core.state import (
    IN_PLACE,
    LOSER_STARTS,
    MAX_CARDS,
    NO_REVEAL,
    NOBODY,
    PILE,
    RESTOCK,
    UNSEEN,
    WINNER_STARTS,
    State,
    is_chance,
    is_decision,
    is_forced,
)
from trash_env.indexes import (
    ABSENT,
    DISCARD,
    DRAW,
    EMPTY,
    FACE_DOWN,
    FAILED,
    FILLED,
    FINISHED,
    FIRST_SLOT,
    FLIP,
    FLIP_DUE,
    HOLDS_WILD,
    LIFTED,
    LIFTED_RESTOCK,
    OPEN,
    OVER,
    PLACE,
    PLAYING,
    REDRAW,
    REVEAL,
    ROUND_OVER,
    SIZE,
    STANDING,
    STARTER,
    TAKE,
    TURN,
    WILD,
)
from trash_env.rules import MAX_DECKS, MAX_SLOTS
from trash_env.support.intrinsics import copy_bytes, non_negative
from trash_env.support.jit import inlined, subroutine

_FRESH_DECKS = np.array(
    [np.resize(fresh_deck(MAX_DECKS, jokers), MAX_CARDS) for jokers in (False, True)], "i1"
)


# Questions


@inlined
def mover(game: State) -> int:
    return non_negative(game.seat)


@inlined
def seat_after(game: State, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@inlined
def next_to_start(game: State, winner: int, first: int) -> int:
    """Who starts the round after one that `first` started and `winner` won."""
    if game.next_first == WINNER_STARTS:
        return winner
    return seat_after(game, winner if game.next_first == LOSER_STARTS else first)


@inlined
def is_usable(game: State, card: int) -> bool:
    """Whether the player to move can use this card."""
    return bool(game.usable[mover(game)] >> (card & RANK_BITS) & 1)


@inlined
def top_discard(game: State) -> int:
    card = game.cards[max(game.pile_size - 1, 0)]
    return card if game.pile_size else NO_CARD


@inlined
def lowest_bit(bits: int) -> int:
    position = 0
    while not bits >> position & 1:
        position += 1
    return position


@inlined
def legal_bits(game: State) -> int:
    """One bit for each action that `decide` may be given now."""
    # Without branches: in a batch, no processor can predict them.
    piles = 1 << DRAW | ((game.pile_size > 0) & is_usable(game, top_discard(game))) << TAKE
    slots = game.open_slots[mover(game)] << FIRST_SLOT
    return piles * (game.phase == TURN) | slots * (game.phase > TURN) * (is_decision(game.phase))


@inlined
def is_choice(bits: int) -> bool:
    """Whether a set of legal actions has more than one."""
    return bits & (bits - 1) != 0


@inlined
def next_card(game: State) -> int:
    """The card that is about to be seen."""
    if game.phase == REVEAL:
        return game.slot_cards[mover(game), lowest_bit(game.face_down[mover(game)])]
    return game.cards[game.stock_at] if game.phase == STARTER else game.hand


@inlined
def chance_row(game: State) -> int:
    """The row of `counts` from which that card comes, every card in it being equally likely."""
    return RESTOCK if game.phase == LIFTED_RESTOCK else UNSEEN


@inlined
def has_result(game: State) -> bool:
    """Whether the result is known. In a match that may be before its last round is played out."""
    return game.phase == OVER or (game.shrink != 0 and game.champions != 0 and game.players > 1)


@inlined
def share(game: State, seat: int) -> float:
    """This seat's part of the win, once that is known. A game without a winner is split evenly."""
    if not game.champions:
        return 1 / game.players
    winners = 0
    for other in range(game.players):
        winners += game.champions >> other & 1
    return (game.champions >> seat & 1) / winners


@inlined
def score(game: State, seat: int) -> float:
    """All the reward that this seat has had in this game."""
    players = game.players
    if players == 1:
        return -game.turns - (0.0 if game.offender == NOBODY else game.max_turns)
    if game.phase != OVER or game.truncated:
        return 0.0
    if game.offender != NOBODY:
        return -1.0 if seat == game.offender else 1 / (players - 1)
    return (share(game, seat) * players - 1) / (players - 1)


# The deal


@subroutine
def start_game(game: State, seed: np.uint64) -> None:
    game.seed = seed
    game.round = game.turns = game.first = game.champions = 0
    game.truncated = False
    game.offender = NOBODY
    for seat in range(game.players):
        game.seats[seat, SIZE] = game.layout
    _shuffle_and_deal(game)


@inlined
def start_next_game(game: State) -> None:
    start_game(game, derive(game.seed, NEXT_GAME))


@inlined
def shuffle_deck(game: State) -> None:
    copy_bytes(game.cards, 0, _FRESH_DECKS, game.jokers * MAX_CARDS, MAX_CARDS)
    shuffle(game.cards, 0, game.n_cards, derive(derive(game.seed, game.round), 0))


@subroutine
def _shuffle_and_deal(game: State) -> None:
    shuffle_deck(game)
    deal(game)


@subroutine
def deal(game: State) -> None:
    """Begin a round from `cards` as they lie, top first."""
    dealt = 0
    for seat in range(game.players):
        size = game.seats[seat, SIZE]
        for slot in range(MAX_SLOTS):
            game.seats[seat, slot] = FACE_DOWN if slot < size else ABSENT
        # Ten whatever the size: a fixed count is quicker, and absent slots are never read.
        copy_bytes(game.slot_cards, seat * MAX_SLOTS, game.cards, dealt, MAX_SLOTS)
        dealt += size
        game.seats[seat, OPEN] = size
        game.seats[seat, FLIP_DUE] = game.flip_opening
        game.seats[seat, STANDING] = PLAYING
        slots = game.open_slots[seat] = game.face_down[seat] = (1 << size) - 1
        game.usable[seat] = slots if game.ace_finish and size == 1 else slots | game.wilds
    for rank in range(N_RANKS):
        game.counts[UNSEEN, rank] = 4 * game.decks
        game.counts[PILE, rank] = game.counts[RESTOCK, rank] = 0
    game.counts[UNSEEN, JOKER] = 2 * game.decks * game.jokers
    game.stock_at = dealt
    game.pile_size = game.round_turns = game.reshuffles = 0
    game.hand = NO_CARD
    game.winner = NOBODY
    _begin_turn(game, game.first)
    if game.starter:
        game.phase = STARTER


# A turn


@inlined
def decide(game: State, action: int) -> None:
    """Make a legal choice for the player to move."""
    if action == DRAW:
        _draw(game)
    elif action == TAKE:
        game.hand = top_discard(game)
        game.pile_size -= 1
        game.counts[PILE, game.hand & RANK_BITS] -= 1
        _judge_hand(game)
    elif game.phase == FLIP:
        _flip(game, action - FIRST_SLOT)
    else:
        _place(game, non_negative(action - FIRST_SLOT))


@inlined
def advance(game: State) -> None:
    """Make the one step of a forced phase."""
    if is_chance(game.phase):
        turn_up(game, next_card(game))
    elif game.phase == DISCARD:
        _add_to_pile(game, game.hand)
        _end_turn(game)
    elif game.phase == PLACE:
        _place(game, game.hand & RANK_BITS)
    elif game.phase == REDRAW:
        _draw(game)
    else:
        end_round(game)


@subroutine
def play(game: State, action: int) -> None:
    """Make a legal choice, and play on until someone has to choose or the game is over."""
    decide(game, action)
    while is_forced(game.phase):
        advance(game)


@subroutine
def play_to_choice(game: State) -> None:
    """Play on until someone has more than one legal action, or the game is over."""
    while game.phase != OVER and not is_choice(legal_bits(game)):
        play(game, lowest_bit(legal_bits(game)))


@subroutine
def settle(game: State) -> None:
    """Play on until someone has to choose or the game is over."""
    while is_forced(game.phase):
        step_forced(game)


@subroutine
def step_forced(game: State) -> None:
    """`advance`, for callers that need not have their own copy of it."""
    advance(game)


@inlined
def turn_up(game: State, card: int) -> None:
    """See the next card. A lookahead may name any card that `chance_row` allows."""
    game.counts[chance_row(game), card & RANK_BITS] -= 1
    if game.phase < REVEAL:  # a lifted card
        game.hand = card
        _judge_hand(game)
    elif game.phase == REVEAL:
        _reveal(game, card)
    else:
        game.stock_at += 1
        _add_to_pile(game, card)
        _begin_turn(game, game.first)


@inlined
def _begin_turn(game: State, seat: int) -> None:
    game.seat = seat
    game.hand = NO_CARD
    game.phase = FLIP if game.seats[non_negative(seat), FLIP_DUE] else TURN


@inlined
def _draw(game: State) -> None:
    if game.stock_at == game.n_cards:
        _reshuffle(game)
    game.hand = game.cards[non_negative(game.stock_at)]
    game.stock_at += 1
    game.phase = LIFTED_RESTOCK if game.reshuffles else LIFTED


@subroutine
def _reshuffle(game: State) -> None:
    top = top_discard(game)
    moving = game.pile_size - game.keep_top
    game.stock_at = game.n_cards - moving
    for position in range(moving - 1, -1, -1):
        card = game.cards[game.stock_at + position] = game.cards[position]
        game.counts[RESTOCK, card & RANK_BITS] += 1
    for rank in range(N_RANKS):
        game.counts[PILE, rank] = 0
    game.pile_size = 0
    if game.keep_top:
        _add_to_pile(game, top)
    game.reshuffles += 1
    shuffle(game.cards, game.stock_at, game.n_cards, derive(derive(game.seed, game.round), game.reshuffles))


@inlined
def _flip(game: State, slot: int) -> None:
    game.seats[mover(game), FLIP_DUE] = False
    game.seats[mover(game), slot] = EMPTY
    game.face_down[mover(game)] &= ~(1 << slot)
    game.hand = game.slot_cards[mover(game), slot]
    game.phase = LIFTED


@inlined
def _judge_hand(game: State) -> None:
    if not is_usable(game, game.hand):
        game.phase = DISCARD
    else:
        game.phase = WILD if game.hand & RANK_BITS >= JACK else PLACE


@inlined
def _place(game: State, slot: int) -> None:
    seat, rank, bit = mover(game), game.hand & RANK_BITS, 1 << slot
    before = game.seats[seat, slot]
    game.hand, game.slot_cards[seat, slot] = game.slot_cards[seat, slot], game.hand
    game.seats[seat, slot] = FILLED if rank < JACK else HOLDS_WILD + rank - JACK
    if rank < JACK or game.locked_wilds:
        game.usable[seat] &= ~bit
    if before >= HOLDS_WILD:
        _judge_hand(game)
        return
    game.open_slots[seat] &= ~bit
    game.face_down[seat] &= ~bit
    game.seats[seat, OPEN] -= 1
    if not game.open_slots[seat]:
        finish(game, seat)
    if before == FACE_DOWN:
        game.phase = LIFTED
    elif game.open_slots[seat]:
        game.hand = NO_CARD
        game.phase = REDRAW
    else:
        _end_turn(game)


@inlined
def _add_to_pile(game: State, card: int) -> None:
    # The pile grows into the part of `cards` that has been dealt or drawn.
    game.cards[non_negative(game.pile_size)] = card
    game.pile_size += 1
    game.counts[PILE, card & RANK_BITS] += 1


@inlined
def _end_turn(game: State) -> None:
    game.hand = NO_CARD
    game.turns += 1
    game.round_turns += 1
    following = seat_after(game, game.seat)
    if game.winner == NOBODY and game.round_turns >= game.max_turns:
        game.truncated = True
        game.phase = OVER
    elif game.winner == NOBODY or (game.last_turn and following != game.winner):
        _begin_turn(game, following)
    else:
        _begin_reveal(game, game.winner)


# The end of a round


@subroutine
def finish(game: State, seat: int) -> None:
    """Count this seat as a finisher. Finishers must come in their order."""
    game.seats[seat, STANDING] = FINISHED
    game.usable[seat] = 0
    if game.winner == NOBODY:
        game.winner = seat
    if not game.shrink or (game.seats[seat, SIZE] <= game.last_layout and not game.champions):
        game.champions |= 1 << seat


@subroutine
def _begin_reveal(game: State, after: int) -> None:
    """Pass the reveal to the next seat that has cards to turn up, or close the round."""
    seat = seat_after(game, after)
    while game.reveal != NO_REVEAL and seat != game.winner:
        if game.open_slots[seat] != game.face_down[seat]:
            game.seats[seat, STANDING] = FAILED
        if game.face_down[seat]:
            game.seat = seat
            game.phase = REVEAL
            return
        seat = seat_after(game, seat)
    game.phase = ROUND_OVER


@subroutine
def _reveal(game: State, card: int) -> None:
    """Turn up one card where it lies. A number that fits counts as filling its slot, so a second fails."""
    seat, rank = game.seat, card & RANK_BITS
    slot = lowest_bit(game.face_down[seat])
    game.face_down[seat] &= ~(1 << slot)
    game.open_slots[seat] &= ~(1 << slot)
    if not is_usable(game, card) or (game.reveal == IN_PLACE and rank < JACK and rank != slot):
        game.seats[seat, STANDING] = FAILED
    elif game.seats[seat, STANDING] == PLAYING:
        game.seats[seat, OPEN] -= 1
        if rank < JACK:
            game.seats[seat, rank] = FILLED
            game.usable[seat] &= ~(1 << rank)
    if not game.face_down[seat]:
        if game.seats[seat, STANDING] == PLAYING:
            finish(game, seat)
        _begin_reveal(game, seat)


@subroutine
def end_round(game: State) -> None:
    """End the game, or shrink the finishers' layouts and deal again."""
    if game.champions:
        game.phase = OVER
        return
    for seat in range(game.players):
        game.seats[seat, SIZE] -= game.seats[seat, STANDING] == FINISHED
    game.first = next_to_start(game, game.winner, game.first)
    game.round += 1
    _shuffle_and_deal(game)


@subroutine
def forfeit(game: State, seat: int) -> None:
    """End the game against a player who made an illegal move."""
    game.offender = seat
    game.champions = ((1 << game.players) - 1) & ~(1 << seat)
    game.truncated = False
    game.phase = OVER

"""A move, its reason and a winning chance: for a table that is described as plain data, and as a hint."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trash_agents.players.loading import Player, load, resolve
from trash_agents.solver import ESTIMATES
from trash_agents.values import oracle
from trash_env.cards import JACK, N_RANKS, RANKS
from trash_env.core.actions import bits_of, checked_actions, refuse_illegal
from trash_env.core.values import TIE, SolvedValues, ValueFunction, action_values_of, best_actions
from trash_env.errors import InputError
from trash_env.game import Game, states_of
from trash_env.indexes import (
    AT_HAND,
    AT_PHASE,
    AT_PILE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TOP,
    AT_UNSEEN,
    DRAW,
    EMPTY,
    FACE_DOWN,
    FINISHED,
    FIRST_SLOT,
    FLIP,
    HOLDS_WILD,
    OPEN,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    TAKE,
)
from trash_env.position import PositionLike, position_text, read_position
from trash_env.rules import Rules, RulesLike
from trash_env.support.arrays import Doubles, Int8s

MOVES = {
    "draw": "draw from the stock",
    "take": "take the discard",
    "wild": "put the wild in slot {slot}",
    "flip": "pick up the card in slot {slot}",
}
APPROXIMATE = "This is approximate, because not all of the discard pile is known."
STOCK_MAY_RUN_OUT = "The stock may run out, so the figures are estimates."


@dataclass(frozen=True, eq=False)
class Advice:
    """What `advise` found."""

    observation: Int8s
    """Of the player to move."""
    action_mask: Int8s
    """1 for each legal action."""
    action: int
    move: str
    """The action in words."""
    winning_chance: float | None
    """Of the player to move, for the whole game. None for a lone player."""
    turns_left: float | None
    """How many turns a lone player can expect to need. None with several players."""
    judged_by: str
    """Where the chance comes from. It does not depend on which policy chose the move."""
    reason: str
    """What the cards say of the move, and how it compares with the others."""
    approximate: bool
    """Whether some discards are unknown, and were estimated."""
    table: str
    """The rules and the table as they were read, as text."""
    rules: Rules
    """Those in use."""


def advise(
    position: PositionLike,
    policy: Player = "hard",
    *,
    rules: RulesLike | None = None,
    source: str = "the position",
) -> Advice:
    """What `policy` plays in a position, why, and the winning chance.

    Args:
        position: Plain data or a JSON file.
        policy: A player's name, a policy file, a run folder or an object with `act`.
        rules: What to go by if the position names none. By default the policy's rules, and else classic.
        source: What errors call plain data.
    """
    player = resolve(policy)
    typed, seen = read_position(position, source, rules=rules or player.rules, estimate=True)
    observations, masks = seen["observation"][None], seen["action_mask"][None]
    actions = checked_actions(load(player, typed.rules).act(observations.copy(), masks.copy()), 1)
    refuse_illegal(actions, bits_of(masks), "the player to move")
    action = int(actions[0])
    values, observation = oracle(typed.rules), observations[0]
    value, alone = float(values.values(observation)[0]), typed.rules.players == 1
    estimated = values.exact and not values.is_exact(observation)
    _, move, why = _explained(typed.rules, seen, action, values.action_values(observation), estimated)
    return Advice(
        observation,
        masks[0],
        action,
        move,
        winning_chance=None if alone else value,
        turns_left=-value if alone else None,
        judged_by=f"{ESTIMATES}, because the stock may run out" if estimated else values.description,
        reason=f"{why} {APPROXIMATE}" if typed.unknown_discards else why,
        approximate=typed.unknown_discards > 0,
        table=position_text(typed),
        rules=typed.rules,
    )


class Hint(NamedTuple):
    move: int
    advice: str
    """The move in words."""
    reason: str


def hint(game: Game, values: ValueFunction) -> Hint:
    """The best move by these values, in the words of `advise`."""
    if not game.deciding:
        raise InputError("There is nothing to choose now.")
    seen, action_values = game.observe(), action_values_of(states_of(game), values, game.rules.players)
    estimated = isinstance(values, SolvedValues) and not values.is_exact(seen["observation"][None])[0]
    found = _explained(game.rules, seen, int(best_actions(action_values)[0]), action_values[0], estimated)
    return found._replace(advice=found.advice.capitalize())


def _explained(rules: Rules, seen: dict[str, Int8s], action: int, values: Doubles, estimated: bool) -> Hint:
    observation, mask = seen["observation"], seen["action_mask"]
    piles = {DRAW: "draw", TAKE: "take"}
    kind = piles.get(action, "wild" if observation[AT_HAND] else "flip")
    why = reason(rules, observation, mask, action, values)
    if estimated and mask.sum() > 1:
        why += f" {STOCK_MAY_RUN_OUT}"
    return Hint(action, MOVES[kind].format(slot=action - FIRST_SLOT + 1), why)


CARD_WORDS = ("ace", *RANKS[1:JACK], "jack", "queen", "king", "joker")
SENTENCES = {
    # The cards.
    "decided": "The match is already decided, so every move is equally good.",
    "wins": "With the {card} you finish, and win.",
    "no_discard": "There is no discard to take.",
    "unusable": "You cannot use the {card} on the discard pile.",
    "take_last": "The {card} fills your last slot.",
    "take_wild": "The {card} is wild, so it is sure to fill a slot.",
    "take_swap": "The {card} frees a wild, which fills another slot.",
    "take_number": "The {card} is sure to fill its slot.",
    "leave": "You could use the {card}, and a drawn card fits with a chance of {useful} in {pool}.",
    "only_slot": "It is your only open slot.",
    "flip": "Nobody knows which card is in any of your slots.",
    "empty_slot": "That slot is empty, so you get a card from the stock.",
    "scarce": "No number that you need is scarcer than the {card} ({unseen} still hidden).",
    "stays": "The wild takes the place of the {card} for good ({unseen} still hidden).",
    "moves_on": "The wild moves on if the {card} turns up.",
    # The comparison.
    "equal": "Every choice is equally good.",
    "close": "Every choice is about equally good.",
    "better": "It gives you {mine} to win, and {other} gives {theirs}.",
    "worse": "But it gives you {mine} to win, and {other} gives {theirs}.",
    "faster": "It saves {turns} turns on average, against {other}.",
    "slower": "But it costs {turns} turns on average, against {other}.",
    "also": "About as good: {others}.",
    # Parts of those.
    "draw": "drawing",
    "take": "taking the discard",
    "slot": "slot {slot}",
    "nearly_none": "under 0.1%",
    "nearly_all": "over 99.9%",
}
LEAST_CHANCE, LEAST_TURNS = 0.0005, 0.005
"""Differences too small to show in a figure."""


def reason(
    rules: Rules, observation: ArrayLike, mask: ArrayLike, action: int, values: ArrayLike | None = None
) -> str:
    """Why the observer, who is to move, might play `action`.

    `values` has one entry for each of the 12 actions: the mover's chance after it, or for a lone player
    minus the turns. The entries of illegal actions are ignored.
    """
    seen: list[int] = np.asarray(observation).tolist()
    legal: list[int] = np.flatnonzero(mask).tolist()
    if len(legal) > 1 and _is_decided(rules, seen):
        return SENTENCES["decided"]
    if action == TAKE and seen[AT_SEATS + OPEN] == 1 and _finishing_wins(rules, seen):
        return SENTENCES["wins"].format(card=CARD_WORDS[seen[AT_TOP] - 1])
    cards = (_about_piles if action < FIRST_SLOT else _about_slots)(rules, seen, legal, action)
    if values is None or len(legal) == 1:
        return cards
    return f"{cards} {_comparison(rules, legal, action, np.asarray(values).tolist())}"


def percent(chance: float) -> str:
    """A chance to one decimal. Never 0% or 100%, because an estimate cannot show that a thing is certain."""
    if chance < 0.001 or chance > 0.999:
        return SENTENCES["nearly_none" if chance < 0.5 else "nearly_all"]
    return f"{chance * 100:.1f}%"


def _is_decided(rules: Rules, seen: list[int]) -> bool:
    """Whether another seat has finished its last layout, and so has won the match."""
    rivals = range(AT_SEATS + SEAT_WIDTH, len(seen), SEAT_WIDTH)
    return rules.shrink and any(
        seen[at + STANDING] == FINISHED and seen[at + SIZE] <= rules.last_layout for at in rivals
    )


def _finishing_wins(rules: Rules, seen: list[int]) -> bool:
    return rules.players > 1 and (
        seen[AT_SEATS + SIZE] <= rules.last_layout if rules.shrink else not rules.can_tie
    )


def _about_piles(rules: Rules, seen: list[int], legal: list[int], action: int) -> str:
    top = seen[AT_TOP] - 1
    if TAKE not in legal:
        key = "no_discard" if top < 0 else "unusable"
    elif action != TAKE:
        pool = _drawable(rules, seen)
        useful = sum(count for rank, count in enumerate(pool) if _is_usable(rules, seen, rank))
        return SENTENCES["leave"].format(card=CARD_WORDS[top], useful=useful, pool=sum(pool))
    elif top < JACK and seen[AT_SEATS + top] >= HOLDS_WILD:
        key = "take_swap"
    elif seen[AT_SEATS + OPEN] == 1:
        key = "take_last"
    else:
        key = "take_number" if top < JACK else "take_wild"
    return SENTENCES[key].format(card=CARD_WORDS[top])


def _drawable(rules: Rules, seen: list[int]) -> list[int]:
    """The cards that a draw is equally likely to give, counted by rank."""
    unseen, pile, restock = (seen[at : at + N_RANKS] for at in (AT_UNSEEN, AT_PILE, AT_RESTOCK))
    if seen[AT_STOCK_TENS] or seen[AT_STOCK_UNITS]:
        return restock if any(restock) else unseen
    pile[seen[AT_TOP] - 1] -= rules.keep_top
    return pile


def _is_usable(rules: Rules, seen: list[int], rank: int) -> bool:
    if rank < JACK:
        slot = seen[AT_SEATS + rank]
        return slot in (FACE_DOWN, EMPTY) or (slot >= HOLDS_WILD and not rules.locked_wilds)
    return rank in rules.wild_ranks and not (rules.ace_finish and seen[AT_SEATS + SIZE] == 1)


def _about_slots(rules: Rules, seen: list[int], legal: list[int], action: int) -> str:
    rank = action - FIRST_SLOT
    hidden = [seen[AT_UNSEEN + each - FIRST_SLOT] for each in legal]
    unseen = seen[AT_UNSEEN + rank]
    if len(legal) == 1:
        key = "only_slot"
    elif seen[AT_PHASE] == FLIP:
        key = "flip"
    elif rules.locked_wilds:
        key = "scarce" if unseen == min(hidden) < max(hidden) else "stays"
    else:
        key = "empty_slot" if seen[AT_SEATS + rank] == EMPTY else "moves_on"
    return SENTENCES[key].format(card=CARD_WORDS[rank], unseen=unseen)


def _comparison(rules: Rules, legal: list[int], action: int, values: list[float]) -> str:
    alone = rules.players == 1

    def differs(other: int) -> bool:
        gap = abs(values[other] - values[action])
        if alone:
            return gap >= LEAST_TURNS
        return gap >= LEAST_CHANCE and percent(values[other]) != percent(values[action])

    best, worst = max(legal, key=values.__getitem__), min(legal, key=values.__getitem__)
    if not differs(best) and not differs(worst):
        return SENTENCES["equal" if values[best] - values[worst] <= TIE else "close"]
    other = best if differs(best) else worst
    good, bad = ("faster", "slower") if alone else ("better", "worse")
    sentence = SENTENCES[bad if other == best else good].format(
        mine=percent(values[action]),
        theirs=percent(values[other]),
        turns=f"{abs(values[other] - values[action]):.2f}",
        other=_name(other),
    )
    peers = ", ".join(_name(each) for each in legal if each != action and not differs(each))
    return f"{sentence} {SENTENCES['also'].format(others=peers)}" if peers and other == worst else sentence


def _name(action: int) -> str:
    if action < FIRST_SLOT:
        return SENTENCES["take" if action == TAKE else "draw"]
    return SENTENCES["slot"].format(slot=action - FIRST_SLOT + 1)

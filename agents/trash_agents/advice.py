"""A move, its reason and a winning chance: for a table that is described as plain data, and as a hint."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trash_agents.network.shipped import hard_file
from trash_agents.players.loading import Player, load, resolve
from trash_agents.solver import ESTIMATES
from trash_agents.values import oracle
from trash_env.cards import JACK, RANKS
from trash_env.core.actions import bits_of, checked_action, checked_actions, refuse_illegal
from trash_env.core.values import TIE, SolvedValues, ValueFunction, action_values_of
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
    FINISHED,
    FIRST_SLOT,
    FLIP,
    HOLDS_WILD,
    N_ACTIONS,
    OPEN,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    TAKE,
)
from trash_env.policy import Policy
from trash_env.position import PositionLike, position_text, read_position
from trash_env.rules import Rules, RulesLike
from trash_env.support.arrays import Doubles, Int8s

MOVES = {
    "draw": "draw from the stock",
    "take": "take the discard",
    "wild": "put the wild in slot {slot}",
    "flip": "pick up the card in slot {slot}",
}
NOT_JUDGED = "Your game also allows a move that these rules do not, which comes last."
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
    ranking: list[int]
    """Every legal action, the policy's first choice first."""
    winning_chance: float | None
    """Of the player to move, for the whole game. None for a lone player."""
    winning_chances: list[float] | None
    """The same for every seat, from seat 0."""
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
    legal: Iterable[int] | None = None,
    source: str = "the position",
) -> Advice:
    """What `policy` plays in a position, why, and the winning chance.

    `hard` gives a hint: it takes a usable discard unless leaving that gains enough to show.

    Args:
        position: Plain data or a JSON file.
        policy: A player's name, a policy file, a run folder or an object with `act`.
        rules: What to go by, as far as the position leaves it open. By default the policy's, else classic.
        legal: The actions that your own game allows. It chooses the best of those.
        source: What errors call plain data.
    """
    player = resolve(policy)
    typed, seen = read_position(position, source, rules=rules or player.rules, estimate=True)
    observation, ours = seen["observation"], np.flatnonzero(seen["action_mask"]).tolist()
    allowed = ours if legal is None else _checked_legal(legal)
    known = [action for action in allowed if action in ours]
    mask = np.isin(np.arange(N_ACTIONS), known).astype(np.int8)
    values = oracle(typed.rules)
    ranking = _ranking(load(player, typed.rules), observation, mask)
    action_values: Any = values.action_values(observation)
    if player.source is hard_file() and ranking:
        ranking, action_values = _as_a_hint(typed.rules, ranking, action_values)
    ranking += [action for action in allowed if action not in ours]
    chances, alone = values.values(observation), typed.rules.players == 1
    value, estimated = float(chances[0]), values.exact and not values.is_exact(observation)
    _, move, why = _explained(typed.rules, observation, mask, ranking[0], action_values, estimated)
    notes = [NOT_JUDGED] * (known != allowed) + [APPROXIMATE] * (typed.unknown_discards > 0)
    return Advice(
        observation,
        seen["action_mask"],
        ranking[0],
        move,
        ranking,
        winning_chance=None if alone else value,
        winning_chances=None if alone else np.roll(chances, typed.to_move).tolist(),
        turns_left=-value if alone else None,
        judged_by=f"{ESTIMATES}, because the stock may run out" if estimated else values.description,
        reason=" ".join([why, *notes]),
        approximate=typed.unknown_discards > 0,
        table=position_text(typed),
        rules=typed.rules,
    )


def _checked_legal(legal: Iterable[int]) -> list[int]:
    if (
        isinstance(legal, str)
        or not np.iterable(legal)
        or not (actions := sorted(map(checked_action, legal)))
    ):
        raise InputError(f"legal: expected a list with at least one action, not {reprlib.repr(legal)}.")
    if len(set(actions)) < len(actions):
        raise InputError("legal: it lists an action twice. Give their numbers, not a mask.")
    return actions


def _ranking(policy: Policy, observation: Int8s, mask: Int8s) -> list[int]:
    """Its choice, then its choice among the rest, and so on."""
    ranking, left = [], mask[None].copy()
    while left.sum() > 1:
        actions = checked_actions(policy.act(observation[None].copy(), left.copy()), 1)
        refuse_illegal(actions, bits_of(left), "the player to move")
        ranking.append(int(actions[0]))
        left[0, ranking[-1]] = 0
    return [*ranking, *np.flatnonzero(left).tolist()]


def _as_a_hint(rules: Rules, ranking: list[int], values: Doubles) -> tuple[list[int], Doubles | None]:
    """The ranking, with a discard left only for a gain that shows; and the values, if they bear it out."""
    best = max(ranking, key=values.__getitem__)
    if ranking == [DRAW, TAKE] and not (best == DRAW and _differ(rules, values[DRAW], values[TAKE])):
        ranking = [TAKE, DRAW]
    return ranking, None if _differ(rules, values[best], values[ranking[0]]) else values


class Hint(NamedTuple):
    move: int
    advice: str
    """The move in words."""
    reason: str


def hint(game: Game, values: ValueFunction) -> Hint:
    """The hint of `advise`, corrected by solved values. A network's values are noisier than its choices."""
    if not game.deciding:
        raise InputError("There is nothing to choose now.")
    rules, seen = game.rules, game.observe()
    observation, mask = seen["observation"], seen["action_mask"]
    action_values = action_values_of(states_of(game), values, rules.players)[0]
    ranking, estimated = _ranking(load("hard", rules), observation, mask), False
    if isinstance(values, SolvedValues):
        best = max(action_values[ranking])
        ranking.sort(key=lambda action: _differ(rules, best, action_values[action]))
        estimated = not values.is_exact(observation[None])[0]
    ranking, figures = _as_a_hint(rules, ranking, action_values)
    found = _explained(rules, observation, mask, ranking[0], figures, estimated)
    return found._replace(advice=found.advice.capitalize())


def _explained(
    rules: Rules, observation: Int8s, mask: Int8s, action: int, values: Doubles | None, estimated: bool
) -> Hint:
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
    "leave_for_wild": "Leave the {card}: a wild is worth more, and you draw one {wilds} times in {pool}.",
    "leave_for_reshuffle": "Leave the {card}: the stock is low, and drawing brings the reshuffle nearer.",
    "leave": "Leave the {card}: a drawn card may fill a slot that is harder to fill.",
    "overlooks": "It overlooks the {card} on the discard pile.",
    "no_other": "Your game allows no better move.",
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
    "also": "About as good as {action}: {others}.",
    # Parts of those.
    "draw": "drawing",
    "take": "taking the discard",
    "slot": "slot {slot}",
    "nearly_none": "under 0.1%",
    "nearly_all": "over 99.9%",
}
LEAST_CHANCE, LEAST_TURNS = 0.0005, 0.005
"""Differences too small to show in a figure."""
FEW_CARDS = 8
"""In a stock that is low."""


def reason(
    rules: Rules, observation: ArrayLike, mask: ArrayLike, action: int, values: ArrayLike | None = None
) -> str:
    """Why the observer, who is to move, might play `action`.

    `values` has one entry for each of the 12 actions: the mover's chance after it, or for a lone player
    minus the turns. The entries of illegal actions are ignored.
    """
    seen: list[int] = np.asarray(observation).tolist()
    legal: list[int] = np.flatnonzero(mask).tolist()
    if action not in legal:
        return SENTENCES["no_other"]
    if len(legal) > 1 and _is_decided(rules, seen):
        return SENTENCES["decided"]
    if action == TAKE and seen[AT_SEATS + OPEN] == 1 and _finishing_wins(rules, seen):
        return SENTENCES["wins"].format(card=CARD_WORDS[seen[AT_TOP] - 1])
    cards = (_about_piles if action < FIRST_SLOT else _about_slots)(rules, seen, legal, action)
    if values is None or len(legal) == 1:
        return cards
    after = np.asarray(values)
    if action == DRAW and after[TAKE] > after[DRAW] and _differ(rules, after[DRAW], after[TAKE]):
        cards = SENTENCES["overlooks"].format(card=CARD_WORDS[seen[AT_TOP] - 1])
    return f"{cards} {_comparison(rules, legal, action, after.tolist())}"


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
        return _why_leave(rules, seen, top)
    elif top < JACK and seen[AT_SEATS + top] >= HOLDS_WILD:
        key = "take_swap"
    elif seen[AT_SEATS + OPEN] == 1:
        key = "take_last"
    else:
        key = "take_number" if top < JACK else "take_wild"
    return SENTENCES[key].format(card=CARD_WORDS[top])


def _why_leave(rules: Rules, seen: list[int], top: int) -> str:
    restock = seen[AT_RESTOCK:AT_SEATS]
    pool = restock if any(restock) else seen[AT_UNSEEN:AT_PILE]
    takes_wilds = not (rules.ace_finish and seen[AT_SEATS + SIZE] == 1)
    wilds = takes_wilds * sum(pool[rank] for rank in rules.wild_ranks)
    if 10 * seen[AT_STOCK_TENS] + seen[AT_STOCK_UNITS] <= FEW_CARDS:
        key = "leave_for_reshuffle"
    else:
        key = "leave_for_wild" if wilds and top < JACK else "leave"
    return SENTENCES[key].format(card=CARD_WORDS[top], wilds=wilds, pool=sum(pool))


def _about_slots(rules: Rules, seen: list[int], legal: list[int], action: int) -> str:
    rank = action - FIRST_SLOT
    hidden = [seen[AT_UNSEEN + each - FIRST_SLOT] for each in legal]
    unseen = seen[AT_UNSEEN + rank]
    if len(legal) == 1:
        key = "only_slot" if seen[AT_SEATS + OPEN] == 1 else "no_other"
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
        return _differ(rules, values[other], values[action])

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
    also = SENTENCES["also"].format(action=_name(action), others=peers)
    return f"{sentence} {also}" if peers and other == worst else sentence


def _differ(rules: Rules, one: float, other: float) -> bool:
    """Whether two values are far enough apart for their figures to show it."""
    if rules.players == 1:
        return abs(one - other) >= LEAST_TURNS
    return abs(one - other) >= LEAST_CHANCE and percent(one) != percent(other)


def _name(action: int) -> str:
    if action < FIRST_SLOT:
        return SENTENCES["take" if action == TAKE else "draw"]
    return SENTENCES["slot"].format(slot=action - FIRST_SLOT + 1)

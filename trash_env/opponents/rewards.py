"""The rewards that an oracle's values give: the regret of a move, and the luck of the cards."""

from collections.abc import Sequence

import numpy as np

from trash_env.core.games import movers, phases
from trash_env.core.rule_list import by_entry
from trash_env.core.state import States, is_chance, is_decision
from trash_env.core.tree import step_to_node
from trash_env.core.values import ValueFunction, action_values_of, card_luck, control_variate, regret
from trash_env.indexes import OVER
from trash_env.opponents.seating import CALLER, NO_ACTION, decisions_in, who_skips
from trash_env.policy import Policy, ask
from trash_env.support.arrays import Doubles, Ints

POINTS = 100.0
"""In a sure win."""


def regret_penalties(
    states: States,
    legal_bits: Ints,
    actions: Ints,
    values: Sequence[ValueFunction],
    entries: Ints,
    players: int,
) -> Doubles:
    """The regret of each mover's action: in points, or in a lone player's turns.

    That of an illegal action is the whole chance of winning, or `max_turns`. `entries` has each game's
    place in `values`.
    """
    found = np.zeros(len(states))
    choosing = np.flatnonzero(is_decision(phases(states)) & (legal_bits != 1 << actions))
    for entry, rows in by_entry(entries[choosing]):
        games = choosing[rows]
        action_values = action_values_of(states.take(games), values[entry], players)
        lost = regret(action_values, actions[games])
        forfeit = states["max_turns"][games] if players == 1 else np.fmax.reduce(action_values, axis=1)
        found[games] = np.where(np.isnan(lost), forfeit, lost) * (1 if players == 1 else POINTS)
    return found


def play_with_luck(
    states: States,
    actions: Ints,
    seating: Ints,
    opponents: Sequence[Policy],
    skip_forced: bool,
    values: Sequence[ValueFunction],
    entries: Ints,
) -> Doubles:
    """Play `actions`, but for NO_ACTION, and go on as `play_policies` does, a card at a time.

    Returns the luck of the caller's seat in each game, in the units of the outcome's reward.
    """
    players, skips = seating.shape[1], who_skips(opponents, skip_forced)
    games = np.flatnonzero(phases(states) != OVER)
    actions, before_cards, whose_cards = actions[games], [], []
    while len(games):
        going = states.take(games)
        waiting = np.flatnonzero(is_decision(phases(going)) & (actions == NO_ACTION))
        seen, masks, legal, noise = decisions_in(going, waiting, players)
        deciders = seating[games[waiting], movers(going)[waiting]]
        asked = (legal & (legal - 1) != 0) | ~skips[deciders]
        actions[waiting] = np.where(asked, NO_ACTION, masks.argmax(axis=1))
        for index in np.unique(deciders[asked & (deciders != CALLER)]).tolist():
            rows = asked & (deciders == index)
            actions[waiting[rows]] = ask(
                opponents[index], seen[rows], masks[rows], legal[rows], noise[rows], "the opponent"
            )
        cards = is_chance(phases(going))
        before_cards.append(going[cards])
        whose_cards.append(games[cards])
        moving = cards | (actions != NO_ACTION)
        games, going = games[moving], going[moving]
        step_to_node(going, actions[moving], False)
        states[games] = going
        games = games[phases(going) != OVER]
        actions = np.full(len(games), NO_ACTION)
    if not any(map(len, whose_cards)):
        return np.zeros(len(states))
    # All cards at once, since a call of the value function costs far more than a row.
    owners, before = np.concatenate(whose_cards), np.concatenate(before_cards)
    luck = np.empty((len(owners), players))
    for entry, part in by_entry(entries[owners]):
        luck[part] = card_luck(before[part], control_variate(values[entry]), players)
    totals = np.bincount(owners, luck[seating[owners] == CALLER], len(states))
    return totals * (players / (players - 1) if players > 1 else 1)

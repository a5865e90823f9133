"""A move and a winning chance for a table that is described as plain data."""

from dataclasses import dataclass

from trash_agents.oracle import value_function
from trash_env.core.actions import bits_of, checked_actions, refuse_illegal
from trash_env.indexes import DRAW, FIRST_SLOT, TAKE
from trash_env.policy import Policy, find_policy
from trash_env.position import PositionLike, read_position
from trash_env.support.arrays import Int8s
from trash_env.support.files import PathLike


@dataclass(frozen=True, eq=False)
class Advice:
    observation: Int8s
    action_mask: Int8s
    action: int
    move: str
    """The action in words."""
    winning_chance: float | None
    """Of the player to move, for the whole game. None for a lone player."""
    turns_left: float | None
    """How many turns a lone player can expect to need. None at any other table."""
    judged_by: str
    """Where the chance comes from. It does not depend on which policy chose the move."""


def advise(
    position: PositionLike, policy: Policy | PathLike = "hard", *, source: str = "the position"
) -> Advice:
    """What `policy` plays in a position: plain data, which errors call `source`, or a JSON file."""
    table, seen = read_position(position, source)
    observations, masks = seen["observation"][None], seen["action_mask"][None]
    actions = checked_actions(find_policy(policy, table.rules).act(observations.copy(), masks.copy()), 1)
    refuse_illegal(actions, bits_of(masks), "the player to move")
    action = int(actions[0])
    judge = value_function(table.rules)
    value, alone = float(judge.values(observations)[0, 0]), table.rules.players == 1
    return Advice(
        observations[0],
        masks[0],
        action,
        _in_words(action, holding_a_wild=table.hand is not None),
        winning_chance=None if alone else value,
        turns_left=-value if alone else None,
        judged_by=judge.description,
    )


def _in_words(action: int, holding_a_wild: bool) -> str:
    if action in (DRAW, TAKE):
        return "draw from the stock" if action == DRAW else "take the discard"
    slot = action - FIRST_SLOT + 1
    return f"put the wild in slot {slot}" if holding_a_wild else f"pick up the card in slot {slot}"

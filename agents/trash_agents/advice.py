"""A move and a winning chance for a table that is described as plain data."""

from dataclasses import dataclass

from trash_agents.loading import rules_of
from trash_agents.oracle import oracle
from trash_agents.reasons import reason
from trash_env.core.actions import bits_of, checked_actions, refuse_illegal
from trash_env.indexes import DRAW, FIRST_SLOT, TAKE
from trash_env.policy import Policy, find_policy
from trash_env.position import PositionLike, position_text, read_position
from trash_env.rules import RulesLike
from trash_env.support.arrays import Int8s
from trash_env.support.files import PathLike

MOVES = {
    "draw": "draw from the stock",
    "take": "take the discard",
    "wild": "put the wild in slot {slot}",
    "flip": "pick up the card in slot {slot}",
}
APPROXIMATE = "This is approximate, because not all of the discard pile is known."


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
    """How many turns a lone player can expect to need. None with several players."""
    judged_by: str
    """Where the chance comes from. It does not depend on which policy chose the move."""
    reason: str = ""
    """What the cards say of the move, and how it compares with the others."""
    approximate: bool = False
    """Whether some discards are unknown, and were estimated."""
    table: str = ""
    """The rules and the table as they were read, as text."""


def advise(
    position: PositionLike,
    policy: Policy | PathLike = "hard",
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
    typed, seen = read_position(position, source, rules=rules or rules_of(policy), estimate=True)
    observations, masks = seen["observation"][None], seen["action_mask"][None]
    actions = checked_actions(find_policy(policy, typed.rules).act(observations.copy(), masks.copy()), 1)
    refuse_illegal(actions, bits_of(masks), "the player to move")
    action = int(actions[0])
    judge = oracle(typed.rules)
    value, alone = float(judge.values(observations)[0, 0]), typed.rules.players == 1
    why = reason(typed.rules, observations[0], masks[0], action, judge.action_values(observations)[0])
    return Advice(
        observations[0],
        masks[0],
        action,
        _in_words(action, holding_a_wild=typed.hand is not None),
        winning_chance=None if alone else value,
        turns_left=-value if alone else None,
        judged_by=judge.description,
        reason=f"{why} {APPROXIMATE}" if typed.unknown_discards else why,
        approximate=typed.unknown_discards > 0,
        table=position_text(typed),
    )


def _in_words(action: int, holding_a_wild: bool) -> str:
    if action in (DRAW, TAKE):
        return MOVES["draw" if action == DRAW else "take"]
    return MOVES["wild" if holding_a_wild else "flip"].format(slot=action - FIRST_SLOT + 1)

"""How close to perfect a player is, in a sentence or two."""

from collections.abc import Callable

from trash_agents.evaluation.regret import given_away
from trash_agents.solver import ceiling
from trash_env.opponents.rewards import POINTS
from trash_env.policy import Policy
from trash_env.rules import Rules

MATCHES = 30_000
# In points. Below this there is nothing to gain, and a share of it would mean nothing.
_NO_GAIN = 1e-3


def closeness(player: Policy, name: str, rules: Rules, seed: int, progress: Callable[[float], None]) -> str:
    """For a solved game of two. The yardstick is the simplest bot that is nearly perfect there."""
    bot = "counter" if rules.locked_wilds and rules.wild_ranks else "greedy"
    lost = given_away(player, bot, rules, MATCHES, seed, progress)
    gain = POINTS * (ceiling(bot, rules) - 0.5)
    measured = (
        f"{name} gives away {lost.points:.4f} points of winning chance a match "
        f"({lost.ci95[0]:.4f} to {lost.ci95[1]:.4f})"
    )
    if gain < _NO_GAIN:
        return f"Even perfect play wins only 50.00% against {bot}. By the exact values, {measured}."
    perfect = f"Perfect play wins {50 + gain:.3f}% against {bot}. By the exact values, {measured}"
    if lost.points > gain:
        return f"{perfect}, which is more than that whole gain."
    # Only about: what the bot gives away depends a little on whom it plays.
    least, share, most = (max(1 - points / gain, 0) for points in (lost.ci95[1], lost.points, lost.ci95[0]))
    return f"{perfect}, so it has about {share:.0%} of that gain ({least:.0%} to {most:.0%})."

"""One number for a policy's strength, with its interval."""

from typing import NamedTuple

from trash_agents.evaluation import evaluate
from trash_agents.training.recipe import Recipe
from trash_env.policy import Policy
from trash_env.rules import Rules


class Score(NamedTuple):
    """A luck-free win rate, or the mean turns of a lone player, with its 95% interval."""

    score: float
    low: float
    high: float


def score_of(policy: Policy, recipe: Recipe, against: Policy | str, matches: int, deals: int = 0) -> Score:
    """`deals` is their seed. On the same deals, two scores differ by less luck than their intervals say."""
    players: list[Policy | str] = [policy, *[against] * (recipe.rules.players - 1)]
    # The recipe's threads, so that a sweep's trial keeps to its share of the machine.
    result = evaluate(
        players, recipe.rules, matches, deals, luck_free_matches=matches, marks=False, threads=recipe.threads
    ).players[0]
    luck_free = result.luck_free or result
    return Score(luck_free.mean, *luck_free.ci95)


def score_name(rules: Rules, against: str) -> str:
    return "mean turns" if rules.players == 1 else f"luck-free win rate against {against}"


def score_text(score: Score, rules: Rules) -> str:
    form = ".2f" if rules.players == 1 else ".3%"
    return f"{score.score:{form}} ({score.low:{form}} to {score.high:{form}})"

"""Results in words. A sentence says only what was measured."""

import math

from trash_agents.evaluation.scores import PlayerResult, Score


def standing_of(score: Score, seats: int) -> str:
    """stronger, weaker or not distinguishable: against a fair share of the wins."""
    low, high = score.ci95
    return "stronger" if low > 1 / seats else "weaker" if high < 1 / seats else "not distinguishable"


def verdict_on(player: PlayerResult, seats: int, rival: str | None) -> str:
    """`rival` fills all the other seats, or is None if they differ.

    Among different rivals, more than a fair share shows only that: the second best of three can have it.
    """
    name, score = player.name, player.best_estimate
    if score.lone:
        return f"{name} needs {with_margin(score.mean, score.margin)} turns."
    fair, standing = 1 / seats, standing_of(score, seats)
    share = f"a fair share of {100 * fair:.3g}%"
    if standing == "not distinguishable":
        reach = rounded_up(100 * max(fair - score.ci95[0], score.ci95[1] - fair))
        if rival is None:
            return f"{name} wins a share that is not distinguishable from {share} within ± {reach} points."
        return f"{name} is not distinguishable from {rival} within ± {reach} points."
    gap = with_margin(100 * abs(score.mean - fair), 100 * score.margin)
    side = "above" if standing == "stronger" else "below"
    if rival is None:
        return f"{name} wins {gap} points {side} {share} at this table."
    return f"{name} is {standing} than {rival}: {gap} points {side} {share}."


def compare_lone(first: PlayerResult, second: PlayerResult) -> str:
    """Two lone players' results as a sentence. Cautious, since it ignores that they had the same deals."""
    gap = second.best_estimate.mean - first.best_estimate.mean
    margin = math.hypot(first.best_estimate.margin, second.best_estimate.margin)
    if abs(gap) <= margin:
        reach = rounded_up(abs(gap) + margin)
        return f"{first.name} is not distinguishable from {second.name} within ± {reach} turns."
    standing, side = ("stronger", "fewer") if gap > 0 else ("weaker", "more")
    return f"{first.name} is {standing} than {second.name}: {with_margin(abs(gap), margin)} turns {side}."


def with_margin(value: float, margin: float) -> str:
    """`value ± margin`, to as many places as the margin deserves."""
    return f"{value:.{_places(margin)}f} ± {rounded_up(margin)}"


def rounded_up(margin: float) -> str:
    places = _places(margin)
    return f"{math.ceil(round(margin * 10**places, 6)) / 10**places:.{places}f}"


def _places(margin: float) -> int:
    """Enough for two significant digits."""
    return min(max(1 - math.floor(math.log10(margin or 1)), 0), 6)

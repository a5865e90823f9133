"""A player's regret over whole games, by a value function. It measures no luck."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from trash_agents.evaluation.intervals import Interval, RunningMoments
from trash_agents.players.loading import load
from trash_agents.solver import ExactValues, ceiling, solve
from trash_env.core.seeds import game_seeds
from trash_env.core.values import ValueFunction
from trash_env.opponents.learners import Learners
from trash_env.opponents.rewards import POINTS
from trash_env.opponents.task import make_task
from trash_env.policy import Policy, is_built_in
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles

BATCH = 1000
_MATCHES_AT_ONCE = 3000
# The largest loss in one match from a fault too rare to have shown up: see `RunningMoments.open_interval`.
_SURPRISE = POINTS / 4
_CLOSENESS_BATCHES = 30
# In points. Below this there is nothing to gain, and a share of it would mean nothing.
_NO_GAIN = 1e-3
# Where leaving discards gains more, a player without regret still lacks a part of that gain.
_NEARLY_PERFECT = 0.0005


class GivenAway(NamedTuple):
    """A mean regret and its 95% interval."""

    points: float
    """In a match, on average."""
    ci95: Interval

    @property
    def margin(self) -> float:
        """The longer arm of the interval."""
        return max(self.points - self.ci95[0], self.ci95[1] - self.points)


def mean_regret(
    players: Mapping[Rules, Policy],
    opponent: str,
    batches: int,
    seed: int,
    progress: Callable[[float], None] = lambda _: None,
) -> GivenAway:
    """By the solver's values, in solved games for two. The sets of rules share each batch equally.

    A batch counts as one sample, so the interval also holds for a player that tosses one coin a call.
    """
    size, means = BATCH // len(players), np.zeros(batches)
    for place, (rules, player) in enumerate(players.items()):
        values, rival = ExactValues(rules), load(opponent, rules)
        # Our own players answer each game on its own, so several batches may share their calls.
        at_once = _MATCHES_AT_ONCE // size if is_built_in(player) else 1
        for start in range(0, batches, at_once):
            stop, before = min(start + at_once, batches), place * batches
            games = range((before + start) * size, (before + stop) * size)
            totals = regret_by_game(player, rival, rules, values, seed, games)
            means[start:stop] += totals.reshape(-1, size).mean(axis=1) / len(players)
            progress((before + stop) / (len(players) * batches))
    moments = RunningMoments()
    moments.add(means)
    return GivenAway(
        moments.mean, moments.open_interval(_SURPRISE / BATCH, (0.0, max(POINTS, 2 * moments.mean)))
    )


def regret_by_game(
    player: Policy, opponent: Policy, rules: Rules, values: ValueFunction, seed: int, games: range
) -> Doubles:
    """The player's total regret in each of these games of `seed`. It takes each seat in turn."""
    task = make_task(rules, reward="regret", values=values, skip_forced=is_built_in(player))
    learners, totals = Learners(len(games), task, [[opponent]]), np.zeros(len(games))
    learners.fixed_seats[:] = np.array(games) % rules.players
    learners.reset(game_seeds(seed, len(games), games.start))
    while not learners.ended.all():
        totals -= learners.step(learners.ask(player), restart=False).rewards
    return totals


def closeness(player: Policy, name: str, rules: Rules, seed: int, progress: Callable[[float], None]) -> str:
    """How close to perfect the player is in a solved game of two, in words, by the simplest good bot."""
    bot = "counter" if rules.locked_wilds and rules.wild_ranks else "greedy"
    lost = mean_regret({rules: player}, bot, _CLOSENESS_BATCHES, seed, progress)
    gain = POINTS * (ceiling(bot, rules) - 0.5)
    measured = (
        f"{name} gives away {lost.points:.4f} points of winning chance a match "
        f"({lost.ci95[0]:.4f} to {lost.ci95[1]:.4f})"
    )
    if gain < _NO_GAIN:
        return f"Even perfect play wins only 50.00% against {bot}. By the solver's values, {measured}."
    perfect = f"Perfect play wins {50 + gain:.3f}% against {bot}. By the solver's values, {measured}"
    if ceiling(bot, rules) - solve(rules, against=bot).match_alternating > _NEARLY_PERFECT:
        return f"{perfect}. Those values assume steady play, which is not nearly perfect under these rules."
    if lost.points > gain:
        return f"{perfect}, which is more than that whole gain."
    # Only about: what the bot gives away depends a little on whom it plays.
    least, share, most = (max(1 - points / gain, 0) for points in (lost.ci95[1], lost.points, lost.ci95[0]))
    return f"{perfect}, so it has about {share:.0%} of that gain ({least:.0%} to {most:.0%})."

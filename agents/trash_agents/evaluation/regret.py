"""What a player's moves give away over whole games, by a value function. It measures no luck."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trash_agents.evaluation.tally import Interval, Tally
from trash_agents.players.loading import load
from trash_agents.solver import ExactValues
from trash_env.core.dealing import start_games
from trash_env.core.games import phases
from trash_env.core.seeds import game_seeds
from trash_env.core.state import new_states
from trash_env.core.values import ValueFunction
from trash_env.indexes import OVER
from trash_env.opponents.rewards import POINTS, regrets
from trash_env.opponents.seating import CALLER, NO_ACTION, decisions_in, play_policies
from trash_env.policy import Policy, ask, is_built_in
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles

BATCH = 1000
_BATCHES_AT_ONCE = 3
# The largest loss in one match from a fault too rare to have shown up: see `Tally.open_interval`.
_SURPRISE = POINTS / 4


class GivenAway(NamedTuple):
    points: float
    """In a match, on average."""
    ci95: Interval

    @property
    def margin(self) -> float:
        """The longer arm of the interval."""
        return max(self.points - self.ci95[0], self.ci95[1] - self.points)


def given_away(
    player: Policy,
    opponent: str,
    rules: Rules,
    matches: int,
    seed: int,
    progress: Callable[[float], None] = lambda _: None,
) -> GivenAway:
    """By exact values, in a solved game for two. `matches` is a multiple of BATCH.

    A batch counts as one sample, so the interval also holds for a player that tosses one coin a call.
    """
    values, rival, tally = ExactValues(rules), load(opponent, rules), Tally()
    # Our own players answer each game on its own, so several batches may share their calls.
    at_once = BATCH * (_BATCHES_AT_ONCE if is_built_in(player) else 1)
    for start in range(0, matches, at_once):
        games = range(start, min(start + at_once, matches))
        totals = regret_by_game(player, rival, rules, values, seed, games)
        for batch in totals.reshape(-1, BATCH):
            tally.add(batch.mean(keepdims=True))
        progress(games.stop / matches)
    return GivenAway(tally.mean, tally.open_interval(_SURPRISE / BATCH, (0.0, max(POINTS, 2 * tally.mean))))


def regret_by_game(
    player: Policy, opponent: Policy, rules: Rules, values: ValueFunction, seed: int, games: range
) -> Doubles:
    """The player's total regret in each of these games of `seed`. It takes each seat in turn."""
    states = new_states(len(games), rules)
    start_games(states, rules, game_seeds(seed, len(games), games.start))
    seats = np.array(games)[:, None] % rules.players
    seating = np.where(np.arange(rules.players) == seats, CALLER, 0).astype(np.int8)
    totals, actions = np.zeros(len(games)), np.full(len(games), NO_ACTION)
    while True:
        play_policies(states, seating, [opponent], ["the opponent"], actions, skip_forced=is_built_in(player))
        waiting = np.flatnonzero(phases(states) != OVER)
        if not len(waiting):
            return totals
        seen, masks, legal, noise = decisions_in(states, waiting, rules.players)
        actions = np.full(len(games), NO_ACTION)
        actions[waiting] = ask(player, seen, masks, legal, noise, "the player")
        totals[waiting] += regrets(states.take(waiting), legal, actions[waiting], values, rules.players)

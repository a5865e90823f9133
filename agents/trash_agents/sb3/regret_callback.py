"""A callback that logs a model's regret."""

from typing import NamedTuple

from stable_baselines3.common.callbacks import BaseCallback

from trash_agents.evaluation.intervals import Z
from trash_agents.evaluation.regret import regret_by_game
from trash_agents.players.loading import load
from trash_agents.players.spaces import rules_of_model
from trash_agents.values import Values, value_function
from trash_env.errors import InputError
from trash_env.policy import Policy, find_policy
from trash_env.rules import RulesLike, make_rules
from trash_env.support.files import PathLike
from trash_env.support.settings import count_between

# The same deals every time, so that two points differ by less luck than their margins say.
_SEED = 0


class Regret(NamedTuple):
    steps: int
    regret: float
    """In a game, on average: points, or a lone player's turns."""
    margin: float
    """Of its 95% interval, by the normal approximation."""


class RegretCallback(BaseCallback):
    """Logs `eval/regret`: the regret of the model's best moves in a game. The `solver` bot has zero.

    It measures before the first update, then every `every` steps, and at the end, and keeps a `history`. It
    plays games of its own, so it changes nothing in the training and works under any reward. As the child of
    another callback, such as `EveryNTimesteps`, it measures whenever that one calls it.

    Args:
        every: Steps between two measurements.
        games: For each measurement.
        rules: Of those games; by default the env's, or the first of its list.
        opponent: Who fills the other seats in them.
        values: As for the environments: exact where the game is solved, and else from the network of `hard`.
        verbose: 1 also prints each measurement.
    """

    def __init__(
        self,
        every: int = 200_000,
        games: int = 500,
        *,
        rules: RulesLike | None = None,
        opponent: Policy | PathLike = "counter",
        values: Values | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(verbose)
        self.every = count_between(every, 1, 2**62, "every")
        self.games = count_between(games, 30, 10**6, "games")
        self.history: list[Regret] = []
        self._asked = None if rules is None else make_rules(rules), opponent, values

    def _init_callback(self) -> None:
        asked, opponent, values = self._asked
        if (rules := asked or rules_of_model(self.model)) is None:
            raise InputError("RegretCallback cannot find the rules of this env. Give it rules=.")
        self._rules, self._opponent = rules, find_policy(opponent, rules)
        self._values = value_function(rules, values)

    def _on_training_start(self) -> None:
        self._measure()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self.history[-1].steps >= self.every:
            self._measure()

    def _on_step(self) -> bool:
        if self.parent is not None:  # a child hears of nothing else
            self._measure()
        return True

    def _on_training_end(self) -> None:
        if self.model.num_timesteps != self.history[-1].steps:
            self._measure()

    def _measure(self) -> None:
        player, steps = load(self.model, self._rules), self.model.num_timesteps
        totals = regret_by_game(player, self._opponent, self._rules, self._values, _SEED, range(self.games))
        point = Regret(steps, float(totals.mean()), float(Z * totals.std(ddof=1) / self.games**0.5))
        self.history.append(point)
        self.logger.record("eval/regret", point.regret)
        self.logger.record("eval/regret_margin", point.margin)
        self.logger.record("time/total_timesteps", steps, exclude="tensorboard")
        self.logger.dump(steps)
        if self.verbose:
            print(f"{steps:>12,} steps: regret {point.regret:.3f} ± {point.margin:.3f}")

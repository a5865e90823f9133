"""The answer key: the values of positions and actions under any rules, from observations alone."""

import functools
import os

import numpy as np
from numpy.typing import ArrayLike

from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.policy_file import PolicyFile, is_onnx, policy_in
from trash_agents.network.shipped import hard_file
from trash_agents.network.values import NetworkValues
from trash_agents.solver import ExactValues, is_solved
from trash_env.core.games import truncated
from trash_env.core.reconstruct import checked_observations, states_showing
from trash_env.core.state import is_decision
from trash_env.core.values import ValueFunction, action_values_of, are_exact, state_values
from trash_env.errors import InputError
from trash_env.indexes import AT_PHASE, AT_TO_MOVE, N_ACTIONS
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.arrays import Bools, Doubles, Int8s
from trash_env.support.files import PathLike, names_a_file
from trash_env.support.settings import choose

PLAYS = ("steady", "perfect")
VALUE_NAMES = ("exact", "solver", "perfect", "hard")
# Bounds the memory that a network's children take.
_GAMES_AT_ONCE = 4096


class Oracle:
    """Values as arrays. Make one with `trash_agents.oracle`.

    A value is a seat's expected share of the win, or for a lone player minus the turns still to be finished.
    """

    def __init__(self, rules: Rules, source: ValueFunction, play: str) -> None:
        self.rules = rules
        """The rules of its values."""
        self.exact = isinstance(source, ExactValues)
        """True if the values come from the solver, and False if from a network. See also `is_exact`."""
        self.play = play
        """The play that the values assume from now on, by every seat: "steady", "perfect" or "network"."""
        self.description = source.description
        """Which values these are, in a few words."""
        self._source = source

    def __repr__(self) -> str:
        return f"<Oracle for {self.rules}: {self.description}>"

    def values(self, observations: ArrayLike) -> Doubles:
        """Each seat's value, counted from the observer: shape (N, players); (players,) for one observation.

        The observer need not be the one to move, and the game may be over. If it ended by an illegal move or
        at the limit of turns, the observation does not show the result, and the values are NaN.
        """
        seen = checked_observations(observations, self.rules, before_cards=True)
        found = np.empty((len(seen), self.rules.players))
        deciding = _observer_decides(seen)
        if deciding.any():
            found[deciding] = self._source.values(seen[deciding])
        if not deciding.all():
            others = states_showing(seen[~deciding], self.rules, before_cards=True)
            values = state_values(others, self._source, self.rules.players)
            found[~deciding] = np.where(truncated(others)[:, None], np.nan, values)
        return found[0] if np.ndim(observations) == 1 else found

    def is_exact(self, observations: ArrayLike) -> Bools:
        """Whether each row's values and action values are exact: shape (N,), or one bool for one observation.

        The other rows hold estimates: a network's, or from bounds and rollouts where the stock may run out.
        """
        seen = checked_observations(observations, self.rules, before_cards=True)
        found = np.empty(len(seen), np.bool_)
        for start in range(0, len(seen), _GAMES_AT_ONCE):
            rows = slice(start, start + _GAMES_AT_ONCE)
            games = states_showing(seen[rows], self.rules, before_cards=True)
            found[rows] = are_exact(games, self._source, self.rules.players) & ~truncated(games)
        return found[0] if np.ndim(observations) == 1 else found

    def action_values(self, observations: ArrayLike, masks: ArrayLike | None = None) -> Doubles:
        """The observer's value after each action: shape (N, 12), or (12,) for one observation.

        It is NaN where the action is illegal or `masks` rules it out, and so for all actions of an observer
        who has no decision to make.
        """
        seen = checked_observations(observations, self.rules, before_cards=True)
        found = np.full((len(seen), N_ACTIONS), np.nan)
        deciding = np.flatnonzero(_observer_decides(seen))
        if isinstance(self._source, ExactValues):
            found[deciding] = self._source.action_values(seen[deciding])
        else:
            for start in range(0, len(deciding), _GAMES_AT_ONCE):
                rows = deciding[start : start + _GAMES_AT_ONCE]
                games = states_showing(seen[rows], self.rules)
                found[rows] = action_values_of(games, self._source, self.rules.players)
        if masks is not None:
            allowed = _checked_masks(masks, len(seen))
            if (wrong := allowed[deciding] & np.isnan(found[deciding])).any():
                row, action = np.argwhere(wrong)[0]
                raise InputError(f"Mask {deciding[row]} allows action {action}, which is illegal there.")
            found[~allowed] = np.nan
        return found[0] if np.ndim(observations) == 1 else found


Values = Oracle | ValueFunction | PathLike
"""What `values=` takes: an oracle, any object with `values`, one of VALUE_NAMES, or a run or policy file."""


def oracle(
    rules: RulesLike | None = None, *, policy: PathLike | None = None, play: str = "steady", **options: object
) -> Oracle:
    """The values under these rules: the solver's where the game is solved, and else those of `hard`.

    Args:
        rules: A preset, a TOML file, a dict of options or `Rules`; by default those of `policy`, or classic.
        policy: Use this network even where the game is solved: `"hard"`, or a run folder or policy file
            of the lookahead trainer.
        play: What exact values assume from now on. Under `"steady"` every player takes each usable discard
            and places wilds best. Under `"perfect"` they also leave a discard whenever that is better.
        **options: Options of the rules.
    """
    play = choose(play, PLAYS, "value for play:")
    file = None if policy is None else _file_with_values(policy)
    rules = make_rules((file.info.rules if file else "classic") if rules is None else rules, **options)
    if policy is None and (is_solved(rules) or play == "perfect"):
        return Oracle(rules, ExactValues(rules, play), play)
    if play == "perfect":
        raise InputError('A network has a play of its own, so leave out either policy or play="perfect".')
    if file is None:
        return Oracle(rules, _hard_values(rules), "network")
    if file.info.rules.players != rules.players:
        raise InputError(f"{policy}: it is for {file.info.rules.players} players, not {rules.players}.")
    return Oracle(rules, NetworkValues(LookaheadPolicy(file, rules)), "network")


def value_function(rules: Rules, values: Values | None = None) -> ValueFunction:
    """The values that `values=` stands for, to be given our own observations, which need no check."""
    if values is None:
        values = oracle(rules)
    elif isinstance(values, str | os.PathLike):
        values = _named_oracle(rules, values)
    if type(values) is Oracle:
        if values.rules != rules:
            raise InputError(f"The oracle is for {values.rules}, and these rules are {rules}.")
        return values._source
    if not callable(getattr(values, "values", None)) or isinstance(values, dict):
        raise InputError(f"values takes an oracle, a name or a path, not {type(values).__name__}.")
    return values


def _named_oracle(rules: Rules, name: PathLike) -> Oracle:
    if names_a_file(name, VALUE_NAMES):
        return oracle(rules, policy=name)
    name = choose(name, VALUE_NAMES, "name of values")
    if name == "hard":
        return oracle(rules, policy=name)
    return oracle(rules, play=name) if name == "perfect" else Oracle(rules, ExactValues(rules), "steady")


def _file_with_values(policy: PathLike) -> PolicyFile | None:
    """None stands for `hard`."""
    if not names_a_file(policy, ["hard"]):
        choose(policy, ["hard"], "policy with values")
        return None
    path = policy_in(policy)
    file = None if is_onnx(path) else PolicyFile.read(path)
    if file is None or file.info.architecture != "lookahead":
        raise InputError(
            f"{policy} gives no values. Name a run folder or safetensors file of the lookahead trainer."
        )
    return file


@functools.lru_cache(maxsize=8)
def _hard_values(rules: Rules) -> NetworkValues:
    return NetworkValues(LookaheadPolicy(hard_file(), rules))


def _observer_decides(seen: Int8s) -> Bools:
    return is_decision(seen[:, AT_PHASE]) & (seen[:, AT_TO_MOVE] == 0)


def _checked_masks(masks: ArrayLike, rows: int) -> Bools:
    allowed = np.array(np.asarray(masks), copy=None, ndmin=2)
    if allowed.shape != (rows, N_ACTIONS) or allowed.dtype.kind not in "biuf":
        raise InputError(f"Expected masks of shape {(rows, N_ACTIONS)}, not {allowed.shape}.")
    return allowed != 0

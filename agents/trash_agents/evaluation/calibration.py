"""Levels that mean something: the chance of overlooking at which `counter` wins a wanted share of games."""

import functools
import math
import numbers
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from trash_agents.evaluation import evaluate
from trash_agents.players.loading import load, rules_of
from trash_agents.solver import counter_against_overlooker, is_solved
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.files import PathLike
from trash_env.support.settings import canonical

MAX_LEVELS, MAX_NAME = 20, 100

_EXACT_ENOUGH = 1e-6
# Matches for the rough curve, and for each level: standard errors of at most 0.7 and 0.2 points.
_ROUGH_MATCHES, _MATCHES = 5_000, 60_000
_KNOTS = np.linspace(0, 1, 5)
# A rough share is within this of the truth, and over such a gap the rough curve's slope can be trusted.
_NEAR = 0.02


def calibrate(
    rules: RulesLike | None = None,
    wins: float = 0.7,
    player: Policy | PathLike = "hard",
    *,
    seed: int = 0,
    **options: Any,
) -> float:
    """The `overlooks` for `load` at which `counter` wins a share of games against the player.

    The solver gives it where the rules are solved and the player plays as the solver assumes: `hard` and
    `solver`, to a few hundredths of a point, and with unlocked wilds `greedy` and `counter`, exactly.
    Otherwise it is found by playing, to within half a point.

    Args:
        rules: By default those of the player, or classic. The player fills every seat but `counter`'s.
        wins: The share, such as 0.7, the seats rotating. One that is out of reach is refused with the range.
        player: A name, a policy file, a run folder or an object with `act`.
        seed: For the matches, where they are played.
        **options: Options of the rules.
    """
    rules = make_rules((rules_of(player) or "classic") if rules is None else rules, **options)
    wins = _checked_share(wins, "wins")
    return _finder(rules, player, seed)(wins)


def calibrate_levels(
    rules: Rules, levels: Mapping[str, float], player: Policy | PathLike
) -> dict[str, float]:
    """`calibrate` for each named share."""
    if not isinstance(levels, Mapping) or len(levels) > MAX_LEVELS:
        raise InputError(
            f'levels is a dict of at most {MAX_LEVELS} names and shares, as in {{"easy": 0.75}}.'
        )
    for name, wins in levels.items():
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME:
            raise InputError(
                f"A level's name is a text of 1 to {MAX_NAME} characters, not {reprlib.repr(name)}."
            )
        if [canonical(str(each)) for each in levels].count(canonical(name)) > 1:
            raise InputError(f"The level {name!r} is given twice.")
        _checked_share(wins, f"The level {name!r}")
    find, found = _finder(rules, player, 0), {}
    for name, wins in levels.items():
        try:
            found[name] = find(float(wins))
        except InputError as error:
            raise InputError(f"The level {name!r}: {error}") from None
    return found


def _checked_share(wins: object, what: str) -> float:
    if isinstance(wins, bool) or not isinstance(wins, numbers.Real) or not 0 <= float(wins) <= 1:
        raise InputError(f"{what} is a share from 0 to 1, such as 0.7, not {reprlib.repr(wins)}.")
    return float(wins)


def _finder(rules: Rules, player: Policy | PathLike, seed: int) -> Callable[[float], float]:
    if rules.players == 1:
        raise InputError("A lone player has no opponent to calibrate. Set players to 2 or more.")
    wilds_take_skill = rules.locked_wilds and rules.wild_ranks
    steady = ("hard", "solver") if wilds_take_skill else ("hard", "solver", "greedy", "counter")
    if is_solved(rules) and isinstance(player, str) and canonical(player) in steady:
        return functools.partial(_solve_for, rules)
    return _Simulation(rules, load(player, rules, seed), seed).find


def _require_within(rules: Rules, wins: float, least: float, most: float) -> None:
    # Outward, so that the ends as they are printed are accepted.
    least, most = math.floor(least * 1000) / 1000, math.ceil(most * 1000) / 1000
    if not least - _EXACT_ENOUGH <= wins <= most + _EXACT_ENOUGH:
        raise InputError(
            f"A share of {wins:.1%} is out of reach. Under {rules}, counter wins from {least:.1%}, if the "
            f"player overlooks no discard, to {most:.1%}, if it overlooks all."
        )


_exact_share = functools.lru_cache(maxsize=256)(counter_against_overlooker)


def _solve_for(rules: Rules, wins: float) -> float:
    """The share is smooth and rises with the chance, so interpolate the inverse through all points so far."""
    shares = {chance: _exact_share(rules, chance) for chance in (0.0, 1.0)}
    _require_within(rules, wins, shares[0.0], shares[1.0])
    if not shares[0.0] < wins < shares[1.0]:
        return float(wins > shares[0.0])
    while True:
        low = max(chance for chance, share in shares.items() if share < wins)
        high = min(chance for chance, share in shares.items() if share > wins)
        guess = sum(
            chance
            * math.prod((wins - other) / (share - other) for other in shares.values() if other != share)
            for chance, share in shares.items()
        )
        guess = guess if low < guess < high else (low + high) / 2
        shares[guess] = _exact_share(rules, guess)
        if abs(shares[guess] - wins) < _EXACT_ENOUGH or high - low < _EXACT_ENOUGH:
            return guess


class _Simulation:
    """A rough curve of the share, and from it Newton steps on many matches.

    Luck is left in: much of the variance is the overlooking itself, and more matches buy precision for less.
    """

    def __init__(self, rules: Rules, player: Policy, seed: int) -> None:
        self._rules, self._player, self._seed = rules, player, seed
        self._share = functools.cache(self._play)

    def find(self, wins: float) -> float:
        rough = np.array([self._share(knot, _ROUGH_MATCHES) for knot in _KNOTS])
        if not rough[0] + _NEAR < wins < rough[-1] - _NEAR:
            rough[0], rough[-1] = (self._share(knot, _MATCHES) for knot in _KNOTS[[0, -1]])
            _require_within(self._rules, wins, rough[0], rough[-1])
        curve, aim = np.maximum.accumulate(rough), wins
        for _ in range(3):
            gap = wins - self._share(float(np.interp(aim, curve, _KNOTS)), _MATCHES)
            aim += gap
            if abs(gap) < _NEAR / 2:
                break
        return float(np.interp(aim, curve, _KNOTS))

    def _play(self, chance: float, matches: int) -> float:
        rival = load(self._player, self._rules, self._seed, overlooks=chance)
        players: list[Policy | str] = ["counter", *[rival] * (self._rules.players - 1)]
        return evaluate(players, self._rules, matches, self._seed, luck_free=False).players[0].win_rate

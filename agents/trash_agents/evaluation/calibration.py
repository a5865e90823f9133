"""Levels that mean something: the chance of overlooking at which `counter` wins a wanted share of games."""

import functools
import math
import numbers
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from trash_agents.evaluation import evaluate
from trash_agents.evaluation.results import Score
from trash_agents.players.loading import Player, load, resolve
from trash_agents.solver import counter_against_overlooker, is_solved
from trash_env.errors import InputError
from trash_env.policy import Policy
from trash_env.rules import Rules, RulesLike
from trash_env.support.settings import canonical

MAX_LEVELS, MAX_NAME = 20, 100

_EXACT_ENOUGH = 1e-6
# The 95% margin of one measurement, where luck can be taken out exactly and where it cannot.
_MARGIN_IF_SOLVED, _MARGIN = 0.001, 0.003
# The rough curve has margins this many times as wide.
_ROUGH, _KNOTS = 5, np.linspace(0, 1, 5)
_MOST_STEPS, _TRIAL_MATCHES = 5, 2000


def calibrate(
    rules: RulesLike | None = None,
    wins: float = 0.7,
    player: Player = "hard",
    *,
    seed: int = 0,
    **options: Any,
) -> float:
    """The `overlooks` for `load` at which `counter` wins a share of games against the player.

    The share is then within 0.2 points of `wins` where the rules are solved, and else within half a point.
    It is found by playing, unless trial matches show that the solver's model of a player fits this one.

    Args:
        rules: By default those of the player, or classic. The player fills every seat but `counter`'s.
        wins: The share, such as 0.7, the seats rotating. One that is out of reach is refused with the range.
        player: A name, a policy file, a run folder or an object with `act`.
        seed: For the matches, where they are played.
        **options: Options of the rules.
    """
    found = resolve(player)
    rules = found.rules_to_play(rules, options)
    wins = _checked_share(wins, "wins")
    return _finder(rules, found, seed)(wins)


def calibrate_levels(rules: Rules, levels: Mapping[str, float], player: Player) -> dict[str, float]:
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


def _finder(rules: Rules, player: Player, seed: int) -> Callable[[float], float]:
    if rules.players == 1:
        raise InputError("A lone player has no opponent to calibrate. Set players to 2 or more.")
    simulation = _Simulation(rules, load(player, rules, seed), seed)
    if is_solved(rules) and simulation.plays_steadily():
        return functools.partial(_solve_for, rules)
    return simulation.find


def _require_within(rules: Rules, wins: float, least: float, most: float) -> None:
    # Outward, so that the ends as they are printed are accepted.
    least, most = math.floor(least * 1000) / 1000, math.ceil(most * 1000) / 1000
    if not least - _EXACT_ENOUGH <= wins <= most + _EXACT_ENOUGH:
        raise InputError(
            f"A share of {wins:.1%} is out of reach. Under {rules}, counter wins from {least:.1%}, if the "
            f"player overlooks no discard, to {most:.1%}, if it overlooks all that do not finish it."
        )


_modelled_share = functools.lru_cache(maxsize=256)(counter_against_overlooker)


def _solve_for(rules: Rules, wins: float) -> float:
    """The share is smooth and rises with the chance, so interpolate the inverse through all points so far."""
    shares = {chance: _modelled_share(rules, chance) for chance in (0.0, 1.0)}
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
        shares[guess] = _modelled_share(rules, guess)
        if abs(shares[guess] - wins) < _EXACT_ENOUGH or high - low < _EXACT_ENOUGH:
            return guess


class _Simulation:
    """A rough curve of the share, and from it Newton steps on many matches."""

    def __init__(self, rules: Rules, player: Policy, seed: int) -> None:
        self._rules, self._player, self._seed = rules, player, seed
        self._margin = _MARGIN_IF_SOLVED if is_solved(rules) else _MARGIN
        self._share = functools.cache(lambda chance, margin: self._play(chance, precision=margin).mean)

    def plays_steadily(self) -> bool:
        """Whether counter does as well against the player as against steady play, which the solver models."""
        found = self._play(0.0, matches=_TRIAL_MATCHES, luck_free_matches=_TRIAL_MATCHES)
        return abs(found.mean - _modelled_share(self._rules, 0.0)) + found.margin < self._margin

    def find(self, wins: float) -> float:
        rough = np.array([self._share(float(knot), _ROUGH * self._margin) for knot in _KNOTS])
        for end, inward in ((0, 1), (-1, -1)):
            if inward * (wins - rough[end]) < 2 * _ROUGH * self._margin:
                rough[end] = self._share(float(_KNOTS[end]), self._margin)
        if not rough[0] <= wins <= rough[-1]:
            _require_within(self._rules, wins, *(self._share(end, self._margin) for end in (0.0, 1.0)))
        curve, aim = np.maximum.accumulate(rough), wins
        for _ in range(_MOST_STEPS):
            miss = wins - self._share(float(np.interp(aim, curve, _KNOTS)), self._margin)
            aim += miss
            # Over so short a step the rough curve's slope can be trusted.
            if abs(miss) < 2 * self._margin:
                break
        return float(np.interp(aim, curve, _KNOTS))

    def _play(self, chance: float, **amount: Any) -> Score:
        rival = load(self._player, self._rules, self._seed, overlooks=chance)
        players: list[Policy | str] = ["counter", *[rival] * (self._rules.players - 1)]
        # A network's values take out too little luck for their time: much of it is the overlooking itself.
        found = evaluate(
            players, self._rules, seed=self._seed, luck_free=is_solved(self._rules), marks=False, **amount
        )
        return found.players[0].best_estimate

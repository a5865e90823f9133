"""`solve`: the values of a match from its deal, or from a position."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from trash_agents.solver.deals import SHARES, no_progress, one_round_of, part_of, single_round, solve_deals
from trash_agents.solver.estimates import EXACT_WITHIN, estimate
from trash_agents.solver.observations import AfterstateFinder
from trash_agents.solver.positions import HERO, RIVAL
from trash_agents.solver.rounds import Progress, solve_round
from trash_agents.solver.solution import ActionValue, PositionSolution, Solution
from trash_agents.solver.styles import PERFECT, STEADY, Styles, checked_styles
from trash_env.core.dealing import checked_options
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.position import PositionLike, read_position
from trash_env.rules import Rules, RulesLike, make_rules
from trash_env.support.arrays import Doubles, Int8s


@overload
def solve(
    rules: RulesLike | None = ...,
    play: str = ...,
    *,
    sizes: Sequence[int] | None = ...,
    against: str | None = ...,
    position: None = ...,
    progress: Progress | None = ...,
    **options: Any,
) -> Solution: ...


@overload
def solve(
    *, position: PositionLike, play: str = ..., against: str | None = ..., progress: Progress | None = ...
) -> PositionSolution: ...


def solve(
    rules: RulesLike | None = None,
    play: str = "steady",
    *,
    sizes: Sequence[int] | None = None,
    against: str | None = None,
    position: PositionLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Solution | PositionSolution:
    """Values for player A: the share of the win against player B, or the turns that A needs alone.

    Args:
        rules: A preset's name, a rules file or `Rules`, with `options` on top. `classic` by default.
        play: `steady`: both take every usable discard and place wilds as well as possible. `reply`: A plays
            perfectly against that. `perfect`: both play perfectly.
        sizes: Each player's slots in the first round, A's first.
        against: A heuristic bot that plays B.
        position: A position as `advise` takes it, in place of `rules` and `sizes`. The player to move is A,
            and the result has the value of each action.
        progress: Called now and then with the fraction that is done.
    """
    if position is not None:
        if rules is not None or sizes is not None or options:
            raise InputError("A position holds its own rules and layouts: leave out the rules and sizes.")
        return solve_position(position, play, against=against, progress=progress)
    rules = make_rules("classic" if rules is None else rules, **options)
    play, styles = checked_styles(rules, play, against)
    start = tuple(checked_options(rules, {"sizes": sizes}).get("sizes", [rules.layout] * rules.players))
    report = progress or no_progress
    deals = solve_deals(rules, styles, progress=part_of(report, 0, 0.9))
    shares = deals.round_shares
    if shares is None:
        one_round = one_round_of(rules)
        shares = solve_deals(one_round, styles, progress=part_of(report, 0.9, 1)).values
    report(1.0)

    bounds = np.stack([shares, deals.values], axis=1)
    # From here on by the size less one, and for a lone player in turns.
    low, high = bounds[..., 1:, 1:] if rules.players == 2 else -bounds[::-1, ..., 1:, 0]
    rounds, matches = (low + high) / 2
    at = tuple(size - 1 for size in start)
    return Solution(
        rules=rules,
        play=play,
        against=against,
        sizes=start,
        round=float(rounds[HERO][at]),
        match=float(matches[HERO][at]),
        match_moving_second=float(matches[RIVAL if rules.players == 2 else HERO][at]),
        round_table=rounds[HERO],
        match_table=matches[HERO],
        empty_stock_bound=float((high - low).max()),
    )


def solve_position(
    position: PositionLike,
    play: str = "steady",
    *,
    against: str | None = None,
    progress: Progress | None = None,
) -> PositionSolution:
    """`solve` for a position: the value of each action to the player to move, who is A."""
    typed, seen = read_position(position)
    rules, observations = typed.rules, seen["observation"][None]
    play, styles = checked_styles(rules, play, against)
    values, bound = _action_values(observations, rules, styles, progress or no_progress)
    legal = np.flatnonzero(seen["action_mask"]).tolist()
    rounds, matches = (values[:, legal] * (1 if rules.players == 2 else -1)).tolist()
    return PositionSolution(rules, play, against, tuple(map(ActionValue, legal, rounds, matches)), bound)


def _action_values(seen: Int8s, rules: Rules, styles: Styles, progress: Progress) -> tuple[Doubles, float]:
    """Of one observation, for the round and for the match; and the widest gap between their bounds."""
    after = AfterstateFinder(rules).find(seen, every_action=True, may_leave=True)
    first, mine, theirs = map(int, np.unravel_index(after.scores[0], (2, rules.layout + 1, rules.layout + 1)))
    sizes = mine, theirs
    deals = solve_deals(rules, styles, largest=sizes, progress=part_of(progress, 0, 0.8))

    # One pass for both figures: the objectives of the round for its own sake, then those of the match.
    own_sake = single_round(rules, styles, sizes)
    both = own_sake._replace(objectives=own_sake.objectives + deals.rounds[sizes].objectives)
    found = solve_round(both, after.positions, part_of(progress, 0.8, 1))
    rounds, for_match = np.split(found, [len(own_sake.objectives)], axis=1)
    bounds = np.full((N_ACTIONS, 2, 2), np.nan)
    np.fmax.at(bounds, after.actions, np.stack([rounds, deals.match_values(first, sizes, for_match).T], 1))
    low, high = bounds.T
    gap = float(np.nanmax(high - low))
    if gap <= EXACT_WITHIN:
        return (low + high) / 2, gap
    steady = tuple(STEADY if style == PERFECT else style for style in styles)
    if steady != styles:
        return np.clip(_action_values(seen, rules, (steady[0], steady[1]), no_progress)[0], low, high), gap
    stakes = np.array([SHARES, deals.stakes[:, first, mine, theirs].mean(axis=0)])
    return estimate(seen.repeat(2, axis=0), low, high, stakes, rules, styles), gap

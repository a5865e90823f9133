"""From rounds to the match: the value of every deal, and the stakes of each ending of a round.

The score is the two sizes and who starts. Arrays here are indexed by the bound (an empty stock counted as
the worst ending, then as the best), then by who starts, the hero's size and the rival's, which is 0 for a
lone player. A value is the hero's share of the win, or minus a lone player's turns.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from trash_agents.solver.positions import HERO, HERO_ALONE, RIVAL, RIVAL_ALONE, dealt
from trash_agents.solver.rounds import Objective, Positions, Progress, Round, solve_round
from trash_agents.solver.scope import RoundRules
from trash_agents.solver.styles import BEST, Styles
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles

Sizes = tuple[int, int]
RoundSolver = Callable[[Round, Positions, Progress], Doubles]

WORST_AND_BEST = (0.0, 1.0)
"""What an empty stock counts as, in the two bounds."""

_FINISHERS = ((HERO,), (HERO, RIVAL), (RIVAL, HERO), (RIVAL,))  # in each ending
SHARES = (1.0, 0.5, 0.5, 0.0)


class Deals(NamedTuple):
    """A solved match. A position's value is `base` plus its round's values weighted by `weights`."""

    values: Doubles
    """Before each deal."""
    rounds: dict[Sizes, Round]
    base: Doubles
    weights: Doubles
    """With one more axis: the round's objectives for that bound."""
    stakes: Doubles
    """With one more axis: the value of the match after each ending of the round."""
    round_shares: Doubles | None
    """As `values`, but of the one round. None where it would be played otherwise for its own sake."""

    def match_values(self, first: int, sizes: Sizes, round_values: Doubles) -> Doubles:
        """From positions by objectives, to bounds by positions."""
        score = (slice(None), first, *sizes)
        by_bound = round_values.reshape(len(round_values), len(self.base), -1)
        return self.base[score][:, None] + np.einsum("pwo,wo->wp", by_bound, self.weights[score])


def no_progress(fraction: float) -> None:
    """For callers that do not follow the progress."""


def depends_on_score(rules: Rules, styles: Styles) -> bool:
    """Whether the best play in a round does, so that each pair of sizes must be solved on its own.

    With two endings it cannot, since winning a round is always better than losing it. With four, a side that
    has a choice weighs finishing first against finishing at all.
    """
    locked = rules.locked_wilds and bool(rules.wild_ranks)
    chooses = any(style.takes == BEST or (locked and style.wilds == BEST) for style in styles)
    return rules.can_tie and rules.shrink and chooses


def all_sizes(rules: Rules, largest: Sizes | None = None) -> list[Sizes]:
    """Every pair of sizes, each after those that can follow it in a match."""
    mine, theirs = largest or (rules.layout, rules.layout)
    return list(itertools.product(range(1, mine + 1), range(1, theirs + 1) if rules.players == 2 else [0]))


def sizes_by_round(rules: Rules, styles: Styles, largest: Sizes | None = None) -> list[list[Sizes]]:
    """The pairs of sizes, in groups that are solved as one round. The last group has the largest."""
    if depends_on_score(rules, styles):
        return [[sizes] for sizes in all_sizes(rules, largest)]
    groups: dict[RoundRules, list[Sizes]] = {}
    for sizes in all_sizes(rules, largest):
        groups.setdefault(RoundRules.of(rules, sizes), []).append(sizes)
    return list(groups.values())


def count_objectives(rules: Rules, styles: Styles) -> int:
    """Those of a round, for each bound."""
    if depends_on_score(rules, styles):
        return 2 if rules.next_first == "rotate" else 1  # only then do the stakes depend on who started
    return len(_payoffs_for_any_score(rules))


def solve_deals(
    rules: Rules,
    styles: Styles,
    empty_stocks: Sequence[float] = WORST_AND_BEST,
    *,
    largest: Sizes | None = None,
    solver: RoundSolver = solve_round,
    progress: Progress = no_progress,
) -> Deals:
    """Solve the match from every deal up to the `largest` sizes, once for each value of an empty stock."""
    groups = {group[0]: group for group in sizes_by_round(rules, styles, largest)}
    effort = np.cumsum(
        [0] + [sum(sum(sizes) ** 6 for sizes in group) for group in groups.values()]
    )  # roughly
    spans = itertools.pairwise((effort / effort[-1]).tolist())

    objectives = count_objectives(rules, styles)
    shape = (len(empty_stocks), 2, rules.layout + 1, rules.layout + 1)
    values, base = np.zeros((2, *shape))
    weights, round_values = np.zeros((2, *shape, objectives))
    stakes = np.zeros((*shape, len(_FINISHERS)))
    rounds: dict[Sizes, Round] = {}
    for sizes in all_sizes(rules, largest):
        score = (slice(None), slice(None), *sizes)
        stakes[score] = stakes_of(rules, values, sizes)
        payoffs, base[score], weights[score] = _split_stakes(rules, styles, stakes[score])
        if group := groups.get(sizes):
            round_ = Round(RoundRules.of(rules, sizes), styles, _objectives(payoffs, empty_stocks))
            rounds |= dict.fromkeys(group, round_)
            found = solver(round_, fresh_deals(round_.rules, group), part_of(progress, *next(spans)))
            mine, theirs = np.transpose(group)
            by_start = found.reshape(2, len(group), len(empty_stocks), objectives)
            round_values[:, :, mine, theirs] = np.moveaxis(by_start, 2, 0)
        values[score] = base[score] + (weights[score] * round_values[score]).sum(axis=-1)
    shares = None if depends_on_score(rules, styles) else round_values @ SHARES[:objectives]
    return Deals(values, rounds, base, weights, stakes, shares)


def one_round_of(rules: Rules) -> Rules:
    return rules.model_copy(update={"shrink": False, "rounds_to_win": None})


def single_round(rules: Rules, styles: Styles, sizes: Sizes) -> Round:
    """The round as it is played for its own sake, with one objective for each bound."""
    payoffs = _payoffs_for_any_score(one_round_of(rules))
    objectives = _objectives(np.array([payoffs] * len(WORST_AND_BEST)), WORST_AND_BEST)
    return Round(RoundRules.of(rules, sizes), styles, objectives)


def stakes_of(rules: Rules, values: Doubles, sizes: Sizes) -> Doubles:
    """The value of the match after each ending, which is the last axis, given the smaller deals' values.

    This restates the end of the game: who wins it, whose layout shrinks, and who starts the next round.
    """
    stakes = np.zeros((len(values), 2, len(_FINISHERS)))
    for first, (ending, finishers) in itertools.product((HERO, RIVAL), enumerate(_FINISHERS)):
        champion = next((side for side in finishers if sizes[side] <= rules.last_layout), None)
        if rules.players == 1:
            is_last = not rules.shrink or sizes[HERO] <= rules.last_layout
            stakes[:, first, ending] = 0 if is_last else values[:, HERO, sizes[HERO] - 1, 0]
        elif not rules.shrink:
            stakes[:, first, ending] = SHARES[ending]
        elif champion is not None:
            stakes[:, first, ending] = champion == HERO
        else:
            starts = {"winner": finishers[0], "loser": 1 - finishers[0], "rotate": 1 - first}[
                rules.next_first
            ]
            mine, theirs = (size - (side in finishers) for side, size in enumerate(sizes))
            stakes[:, first, ending] = values[:, starts, mine, theirs]
    return stakes


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Report one step's progress as this part of the whole."""
    return lambda fraction: progress(min(start + (stop - start) * fraction, stop))


def _split_stakes(rules: Rules, styles: Styles, stakes: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Payoffs to solve the round for, and the base and weights that turn its values into the match's."""
    objectives = count_objectives(rules, styles)
    if depends_on_score(rules, styles):
        return stakes[:, :objectives], np.zeros(1), np.eye(objectives)
    payoffs = np.array([_payoffs_for_any_score(rules)] * len(stakes))
    if rules.players == 1:
        return payoffs, stakes[..., HERO_ALONE], np.ones(1)
    gains = stakes - stakes[..., RIVAL_ALONE, None]
    return payoffs, stakes[..., RIVAL_ALONE], gains[..., :objectives]


def _payoffs_for_any_score(rules: Rules) -> list[tuple[float, ...]]:
    """The fewest objectives from whose values the match's follows at every score."""
    if rules.players == 1:
        # The last turn counts too. After a reshuffle, one pass through the stock is sure to finish.
        return [(-1.0, 0.0, 0.0, -float(sum(rules.copies)))]
    if rules.can_tie and rules.shrink:
        return [(1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0)]  # each ending's chance
    return [SHARES]


def _objectives(payoffs: Doubles, empty_stocks: Sequence[float]) -> tuple[Objective, ...]:
    by_bound = zip(payoffs.tolist(), empty_stocks, strict=True)
    return tuple(Objective(tuple(each), bound) for several, bound in by_bound for each in several)


def fresh_deals(rules: RoundRules, sizes: list[Sizes]) -> Positions:
    """With the hero to start, then with the rival."""
    keys, dead = np.tile(np.transpose([dealt(rules, *each) for each in sizes]), 2)
    return Positions(keys, np.repeat([HERO, RIVAL], len(sizes)), dead)

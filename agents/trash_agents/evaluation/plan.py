"""How many deals to play, which of them to analyse, and which are played together.

To analyse a deal is to measure its luck and mark its moves. Nothing here reads a clock, so that runs repeat.
"""

import math
import numbers
import reprlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trash_agents.evaluation.intervals import BATCHES, Z
from trash_agents.evaluation.results import PlayerResult, Score
from trash_agents.solver import is_solved
from trash_env.errors import InputError
from trash_env.rules import Rules

DEFAULT_MATCHES = 10_000
MAX_MATCHES = 10**10

# Games at a time. Fixed, so that no result depends on the number of threads.
_RAW_GAMES, _ANALYSED_GAMES = 8192, 2048
# Luck removal gets a few seconds by default: this many cards with exact values, and with a network this many
# cards times seats, or more where only a sample of them is valued.
_EXACT_CARDS, _NETWORK_CARDS, _SAMPLED_CARDS = 4_000_000, 6_000_000, 18_000_000
# A precision is first checked after this many deals, which know their own spread well enough.
_FIRST_DEALS = 200
_MOST_GROWTH, _LEAST_GROWTH = 10.0, 1.1
_FINEST = 1e-6


class Stage(NamedTuple):
    """Deals that are played without a look at the results. Those before `first_raw` are analysed."""

    start: int
    first_raw: int
    stop: int


def may_sample(rules: Rules, values: object) -> bool:
    """Whether a sample of the TD errors will do, with this argument `values` of `evaluate`.

    Exact values are cheap. A user's own values may have large errors, of which a sample is noise, or tell
    ranks apart by name, which would bias a sample.
    """
    return values is None and not is_solved(rules)


def default_luck_free_matches(rules: Rules, pairings: int = 1, values: object = None) -> int:
    """As many matches a pairing as take some seconds in all."""
    rounds = 1 + rules.shrink * (rules.layout - rules.last_layout) * rules.players**0.7
    cards_a_round = (15 if rules.wild_ranks else 25) * rules.players**0.7
    network_cards = _SAMPLED_CARDS if may_sample(rules, values) else _NETWORK_CARDS
    budget = _EXACT_CARDS if is_solved(rules) else network_cards / rules.players
    matches = max(10 * rules.players, budget / pairings / (rounds * cards_a_round))
    return int(float(f"{matches:.1g}"))


def analysis_cost(rules: Rules, samples: bool) -> int:
    """About how many raw matches take as long as an analysed one."""
    return 20 if samples else 25 * rules.players


def checked_precision(precision: object, rules: Rules) -> float:
    """A margin from a number or from text such as `0.001` or `0.1%`."""
    lone, margin = rules.players == 1, math.nan
    if isinstance(precision, numbers.Real) and not isinstance(precision, bool):
        margin = float(precision)
    elif isinstance(precision, str):
        text = precision.strip()
        in_points = text.endswith("%") and not lone
        try:
            margin = float(text[:-1]) / 100 if in_points else float(text)
        except ValueError:
            margin = math.nan
    if not _FINEST <= margin < (math.inf if lone else 0.5):
        expected = "a number of turns, such as 0.1" if lone else "a share of the wins, such as 0.001 or 0.1%"
        limits = f"at least {_FINEST:.6f}" + " and below 0.5" * (not lone)
        raise InputError(f"precision must be {expected}: {limits}, not {reprlib.repr(precision)}.")
    return margin


def first_stage(most_deals: int, analyses: bool) -> Stage:
    """The first step towards a precision."""
    stop = min(_FIRST_DEALS, most_deals)
    return Stage(0, stop * analyses, stop)


def next_stage(
    last: Stage, results: Sequence[PlayerResult], precision: float, most_deals: int, cost: float
) -> Stage | None:
    """The next step towards a precision, or None at the end. An analysed deal takes `cost` times a raw one.

    The rule looks at the width of the intervals and never at where they lie, and not before their width is
    well known (Chow and Robbins's rule). So stopping favours no result, and the 95% holds.
    """
    widest = max(results, key=lambda player: player.best_estimate.margin)
    if widest.best_estimate.margin <= precision or last.stop == most_deals:
        return None
    analyses = last.first_raw == last.stop
    if analyses and widest.luck_free and cost:
        analyses = _pays_to_analyse(widest, widest.luck_free, last.stop, precision, cost)
    margin = widest.best_estimate.margin if analyses else widest.margin
    growth = min(max(_LEAST_GROWTH * min(margin / precision, _MOST_GROWTH) ** 2, _LEAST_GROWTH), _MOST_GROWTH)
    stop = min(math.ceil(last.stop * growth), most_deals)
    return Stage(last.stop, stop if analyses else last.stop, stop)


def _pays_to_analyse(raw: Score, luck_free: Score, deals: int, precision: float, cost: float) -> bool:
    def deals_needed(score: Score) -> float:
        """By its spread, or by the guard for unseen differences, which shrinks as 1 / deals."""
        return max(score.variance * (Z / precision) ** 2, deals * score.margin / precision)

    return (deals_needed(luck_free) - deals) * cost < deals_needed(raw) - deals


class Run(NamedTuple):
    """Deals that are played side by side, and so share the players' calls."""

    analysed: range
    raw: range
    batch: int | None
    """Which of the batches of `intervals.py` they belong to; None where deals are independent."""


def jobs_of(stage: Stage, seats: int, independent: bool) -> Iterator[list[Run]]:
    """A job is some runs, played one after another and then analysed together."""
    analysed, raw = range(stage.start, stage.first_raw), range(stage.first_raw, stage.stop)
    most_analysed, most_raw = _ANALYSED_GAMES // seats, _RAW_GAMES // seats
    if independent:
        yield from (
            [Run(analysed[at : at + most_analysed], range(0), None)]
            for at in range(0, len(analysed), most_analysed)
        )
        yield from ([Run(range(0), raw[at : at + most_raw], None)] for at in range(0, len(raw), most_raw))
        return
    # Every run has its share of the analysed deals, so both scores speak of the same player if it changes.
    runs_a_batch = math.ceil(max(len(analysed) / most_analysed, len(raw) / most_raw) / BATCHES)
    runs, job = runs_a_batch * BATCHES, list[Run]()
    for number in range(runs):
        run = Run(_share(analysed, number, runs), _share(raw, number, runs), number // runs_a_batch)
        job += [run] * bool(run.analysed or run.raw)
        full = sum(len(each.analysed) / most_analysed + len(each.raw) / most_raw for each in job) >= 1
        if job and (full or number == runs - 1):
            yield job
            job = []


def _share(deals: range, number: int, parts: int) -> range:
    return deals[len(deals) * number // parts : len(deals) * (number + 1) // parts]

"""`evaluate`: players against each other, on the same deals with the seats rotated."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from trash_agents.evaluation import plan
from trash_agents.evaluation.accumulator import Accumulator
from trash_agents.evaluation.lineups import policies_of, resolved, rules_seating
from trash_agents.evaluation.plan import DEFAULT_MATCHES, MAX_MATCHES, Run, Stage, default_luck_free_matches
from trash_agents.evaluation.results import Evaluation
from trash_agents.evaluation.review import is_record
from trash_agents.evaluation.rotation import Analysis, Played, Rotation
from trash_agents.players.loading import Player
from trash_agents.solver import ExactValues, is_solved
from trash_agents.values import Values, value_function
from trash_env.core.seeds import checked_seed
from trash_env.core.state import DEFAULT_MAX_TURNS
from trash_env.core.values import control_variate
from trash_env.errors import InputError
from trash_env.policy import is_built_in
from trash_env.rules import MAX_PLAYERS, Rules, RulesLike
from trash_env.support.settings import count_between
from trash_env.support.threads import thread_count


def evaluate(
    players: Sequence[Player],
    rules: RulesLike | None = None,
    matches: int | None = None,
    seed: int | None = None,
    *,
    precision: float | None = None,
    threads: int = 0,
    luck_free: bool = True,
    luck_free_matches: int | None = None,
    values: Values | None = None,
    marks: bool = True,
    names: Sequence[str] | None = None,
    max_turns: int = DEFAULT_MAX_TURNS,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Evaluation:
    """Seat the players at one table, and measure each one's share of the wins.

    A player or `values` of your own is only ever called from this thread.

    Args:
        players: One for each seat: a name, a path, a model, or an object with `act`.
        rules: By default those of the first player that knows its own, or classic. They get a seat for
            each player, unless they state a number.
        matches: How many to play, rounded up to whole rotations; 10,000 by default. With `precision`, the
            most to play; no limit by default.
        seed: Fixes the deals and the bots' choices.
        precision: Play until every best estimate is within this at 95%: a share of the wins, so that 0.001
            is ± 0.1 points, or a lone player's turns.
        threads: By default every core. The results are the same for any number.
        luck_free: False only counts wins.
        luck_free_matches: How many of the matches are measured for luck, and marked; by default as many as
            take some seconds.
        values: What measures the luck: an oracle, a name, a path or an object with `values`.
        marks: Whether to mark each move, where two players' game is solved.
        names: One for each player.
        max_turns: A round this long ends its match as a tie.
        progress: Called now and then with the fraction done.
        **options: Options of the rules.
    """
    if any(map(is_record, players if isinstance(players, list | tuple) else [players])):
        raise InputError("A saved game is no player. To mark its moves, call trash_agents.mark_record.")
    if not luck_free and values is not None:
        logging.getLogger(__name__).warning("values is ignored, because luck_free=False takes no luck out.")
    if isinstance(players, str) or not isinstance(players, Sequence) or not 1 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"Give a list of 1 to {MAX_PLAYERS} players, one for each seat.")
    seated = resolved(players)
    rules = rules_seating(seated, rules, options)
    seats, seed, threads = rules.players, checked_seed(seed), thread_count(threads)
    if precision is not None:
        precision = plan.checked_precision(precision, rules)
    if luck_free_matches is None and precision is None:
        luck_free_matches = default_luck_free_matches(rules, values=values)
    stage, most_deals = _first_stage(rules, matches, precision, luck_free, luck_free_matches)
    if names is not None and len(names) != seats:
        raise InputError(f"names needs one name for each of the {seats} players, not {len(names)}.")
    names = names or [each.name for each in seated]
    rotation = Rotation(rules, policies_of(seated, rules, seed), names, seed, max_turns)
    independent = all(map(is_built_in, rotation.policies))
    # A user's player may be slow, so where all its matches are analysed, each must tell all it can.
    scarce = not independent and stage.first_raw == stage.stop
    function = value_function(rules, values) if luck_free else None
    analysis = None
    if function is not None:
        solved = ExactValues(rules) if marks and seats == 2 and is_solved(rules) else None
        analysis = Analysis(control_variate(function), solved, plan.may_sample(rules, values) and not scarce)
    if not independent or (luck_free and function is values):
        threads = 1

    accumulators = [Accumulator(player, name, rules, max_turns) for player, name in enumerate(names)]
    cost, deals, analysed, truncated = plan.analysis_cost(rules, bool(analysis and analysis.samples)), 0, 0, 0
    estimates = 0
    work = stage.stop + stage.first_raw * (cost - 1)
    while True:
        jobs = plan.jobs_of(stage, seats, independent)
        for played in _in_order(lambda runs: rotation.play(runs, analysis), jobs, threads):
            deals, analysed = deals + len(played.scores), analysed + int(played.analysed.sum())
            truncated += played.truncated
            estimates += played.marker.estimates if played.marker else 0
            for each in accumulators:
                each.add(played)
            if progress and precision is None:
                progress((deals + analysed * (cost - 1)) / work)
            elif progress and precision is not None:
                margin = max(each.result().best_estimate.margin for each in accumulators)
                progress(min(max((precision / margin) ** 2, deals / most_deals), 1.0))
        results = tuple(each.result() for each in accumulators)
        # A player that may change is analysed throughout, or the two scores would speak of different players.
        following = precision and plan.next_stage(stage, results, precision, most_deals, cost * independent)
        if not following:
            break
        stage = following

    bots = {each.source for each in seated if isinstance(each.source, str)}
    return Evaluation(
        rules=rules,
        seed=seed,
        matches=deals * seats,
        truncated=truncated,
        luck_free_matches=analysed * seats,
        values=getattr(function, "description", "the values given") if luck_free else None,
        players=results,
        steady_opponent=next((bot for bot in ("greedy", "counter") if bot in bots), None),
        precision=precision,
        same_as=tuple(rotation.same_as),
        estimated_choices=estimates,
    )


def _first_stage(
    rules: Rules, matches: int | None, precision: float | None, luck_free: bool, luck_free_matches: int | None
) -> tuple[Stage, int]:
    """What to play first, and the most deals to play in all."""

    def deals_for(count: int | None, what: str) -> int:
        return -(-count_between(count, 1, MAX_MATCHES, what) // rules.players)

    if matches is None:
        matches = DEFAULT_MATCHES if precision is None else MAX_MATCHES
    deals = deals_for(matches, "matches")
    if precision is not None:
        if luck_free_matches is not None:
            raise InputError(
                "A precision decides how many matches are luck-free, so leave out one of the two."
            )
        return plan.first_stage(deals, luck_free), deals
    analysed = min(deals, deals_for(luck_free_matches, "luck_free_matches")) if luck_free else 0
    return Stage(0, analysed, deals), deals


def _in_order(
    play: Callable[[list[Run]], Played], jobs: Iterable[list[Run]], threads: int
) -> Iterator[Played]:
    """The results in the order of `jobs`, with only a few waiting at any time."""
    if threads == 1:
        yield from map(play, jobs)
        return
    pool = ThreadPoolExecutor(threads, "trash-env-evaluate")
    waiting: deque[Future[Played]] = deque()
    try:
        for job in jobs:
            waiting.append(pool.submit(play, job))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

"""`evaluate`: players against each other, on the same deals with the seats rotated."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from trash_agents.evaluation.marks import KINDS, Marker, Mistake, costliest
from trash_agents.evaluation.results import Evaluation, KindMarks, Marks, PlayerResult, Score
from trash_agents.evaluation.rotation import Played, Rotation
from trash_agents.evaluation.tally import Tally
from trash_agents.loading import load, recorded_rules
from trash_agents.oracle import Values, value_function
from trash_agents.solver import ExactValues, is_solved
from trash_env.core.seeds import checked_seed
from trash_env.core.state import DEFAULT_MAX_TURNS
from trash_env.errors import InputError
from trash_env.policy import Policy, find_policy, is_built_in
from trash_env.rules import MAX_PLAYERS, PRESETS, Rules, RulesLike, make_rules
from trash_env.support.files import PathLike
from trash_env.support.settings import canonical, count_between
from trash_env.support.threads import thread_count

Player = Policy | PathLike

DEFAULT_MATCHES = 10_000
MAX_MATCHES = 10**10

# Games at a time. Fixed, so that no result depends on the number of threads.
_RAW_GAMES, _JUDGED_GAMES = 8192, 2048
# The largest effect on one match of a fault too rare to have shown up: see `Tally.open_interval`.
_SURPRISE_IN_WINS, _SURPRISE_IN_TURNS = 0.25, 1.0
# Luck removal gets a few seconds by default: this many cards with exact values, and fewer with a network,
# whose cost a card grows with the square of the players.
_EXACT_CARDS, _NETWORK_CARDS = 4_000_000, 1_500_000


def evaluate(
    players: Sequence[Player],
    rules: RulesLike | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int | None = None,
    *,
    threads: int = 1,
    luck_free: bool = True,
    luck_free_matches: int | None = None,
    values: Values | None = None,
    marks: bool = True,
    names: Sequence[str] | None = None,
    max_turns: int = DEFAULT_MAX_TURNS,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Evaluation:
    """Play `matches`, rounded up to whole rotations. A player is a name, a path, or an object with `act`.

    The first `luck_free_matches` of them are also measured for luck, by `values`, and marked where the game
    is solved. A player of your own is only ever called from this thread.
    """
    table = _table_for(players, rules, options)
    seats, seed, threads = table.players, checked_seed(seed), thread_count(threads)
    deals = -(-count_between(matches, 1, MAX_MATCHES, "matches") // seats)
    if names is not None and len(names) != seats:
        raise InputError(f"names needs one name for each of the {seats} players, not {len(names)}.")
    policies = _policies(players, table, seed)
    rotation = Rotation(table, policies, names or [_name_of(each) for each in players], seed, max_turns)
    if not all(map(is_built_in, policies)):
        threads = 1

    judged, judge, exact = 0, None, None
    if luck_free:
        judge = value_function(table, values)
        exact = ExactValues(table) if marks and seats == 2 and is_solved(table) else None
        most = default_luck_free_matches(table) if luck_free_matches is None else luck_free_matches
        judged = min(deals, -(-count_between(most, 1, MAX_MATCHES, "luck_free_matches") // seats))

    def play(run: range) -> Played:
        if judge is None or run.start >= judged:
            return rotation.play(run)
        return rotation.play_judged(run, judge, exact)

    sheets, truncated = [_Sheet() for _ in players], 0
    work_done, judging_cost = 0, 30
    for start, stop, games in ((0, judged, _JUDGED_GAMES), (judged, deals, _RAW_GAMES)):
        step = games // seats
        runs = (range(first, min(first + step, stop)) for first in range(start, stop, step))
        # A caller's own value function need not be safe across threads either.
        for played in _in_order(play, runs, 1 if values is not None and stop == judged else threads):
            truncated += played.truncated
            for player, sheet in enumerate(sheets):
                sheet.add(played, player)
            work_done += len(played.scores) * (1 if played.luck_free is None else judging_cost)
            if progress:
                progress(work_done / (deals + judged * (judging_cost - 1)))

    bots = {canonical(each) for each in players if isinstance(each, str)}
    return Evaluation(
        rules=table,
        seed=seed,
        matches=deals * seats,
        truncated=truncated,
        luck_free_matches=judged * seats,
        values=getattr(judge, "description", "the values given") if judge is not None else None,
        players=tuple(
            sheet.result(name, rotation) for sheet, name in zip(sheets, rotation.names, strict=True)
        ),
        steady_opponent=next((bot for bot in ("greedy", "counter") if bot in bots), None),
    )


def default_luck_free_matches(rules: Rules, pairings: int = 1) -> int:
    """As many matches a pairing as take some seconds in all. It reads no clock, so that runs repeat."""
    rounds = 1 + rules.shrink * (rules.layout - rules.last_layout) * rules.players**0.7
    cards_a_round = (15 if rules.wild_ranks else 25) * rules.players**0.7
    budget = _EXACT_CARDS if is_solved(rules) else _NETWORK_CARDS / rules.players**2
    matches = max(10 * rules.players, budget / pairings / (rounds * cards_a_round))
    return int(float(f"{matches:.1g}"))


class _Sheet:
    """One player's running totals."""

    def __init__(self) -> None:
        self._raw, self._luck_free, self._given_away = Tally(), Tally(), Tally()
        self._by_kind = np.zeros((3, len(KINDS)))
        self._costliest: list[Mistake] = []

    def add(self, played: Played, player: int) -> None:
        self._raw.add(played.scores[:, player])
        if played.luck_free is not None:
            self._luck_free.add(played.luck_free[:, player])
        if played.marker:
            self._add_marks(played.marker, player)

    def _add_marks(self, marker: Marker, player: int) -> None:
        self._given_away.add(marker.given_away[:, player].reshape(-1, 2 * len(KINDS)).sum(axis=1) / 2)
        for totals, part in zip(
            self._by_kind, (marker.choices, marker.mistakes, marker.given_away), strict=True
        ):
            totals += part[:, player].sum(axis=0)
        self._costliest = costliest(self._costliest + marker.costliest[player])

    def result(self, name: str, rotation: Rotation) -> PlayerResult:
        seats, raw, free = rotation.rules.players, self._raw, self._luck_free
        lone = seats == 1
        surprise = _SURPRISE_IN_TURNS if lone else _SURPRISE_IN_WINS / seats
        limits = (1.0, float(rotation.max_turns * rotation.rules.layout)) if lone else (0.0, 1.0)
        interval = raw.open_interval(surprise, limits) if lone else raw.share_interval()
        luck_free = marks = None
        if free.count:
            mean = min(max(free.mean, limits[0]), limits[1])
            luck_free = Score(mean, free.open_interval(surprise, limits), free.variance, lone)
        if (given := self._given_away).count:
            means = (self._by_kind.T / (given.count * seats)).tolist()
            kinds = tuple(KindMarks(kind, *figures) for kind, figures in zip(KINDS, means, strict=True))
            interval_given = given.open_interval(surprise, (0.0, max(1.0, 2 * given.mean)))
            marks = Marks(given.mean, interval_given, kinds, tuple(self._costliest))
        return PlayerResult(raw.mean, interval, raw.variance, lone, name, luck_free, marks)


def _table_for(players: Sequence[Player], rules: RulesLike | None, options: dict[str, Any]) -> Rules:
    """The rules, by default those of the first policy file. A preset gets a seat for each player."""
    if isinstance(players, str) or not isinstance(players, Sequence) or not 1 <= len(players) <= MAX_PLAYERS:
        raise InputError(f"Give a list of 1 to {MAX_PLAYERS} players, one for each seat.")
    if rules is None:
        recorded = (recorded_rules(each) for each in players if isinstance(each, str | os.PathLike))
        rules = next(filter(None, recorded), "classic")
    is_preset = isinstance(rules, str) and canonical(rules) in PRESETS
    table = make_rules(rules, **({"players": len(players)} if is_preset else {}) | options)
    if table.players != len(players):
        raise InputError(
            f"The table has {table.players} seats. Name one player for each, not {len(players)}."
        )
    return table


def _policies(players: Sequence[Player], rules: Rules, seed: int) -> list[Policy]:
    named = dict.fromkeys(each for each in players if isinstance(each, str | os.PathLike))
    loaded: dict[Any, Policy] = {each: load(each, rules=rules, seed=seed) for each in named}
    return [
        loaded[each] if isinstance(each, str | os.PathLike) else find_policy(each, rules) for each in players
    ]


def _name_of(player: Player) -> str:
    return os.fspath(player) if isinstance(player, str | os.PathLike) else type(player).__name__


def _in_order(play: Callable[[range], Played], runs: Iterable[range], threads: int) -> Iterator[Played]:
    """The results in the order of `runs`, with only a few waiting at any time."""
    if threads == 1:
        yield from map(play, runs)
        return
    pool = ThreadPoolExecutor(threads, "trash-env-evaluate")
    waiting: deque[Future[Played]] = deque()
    try:
        for run in runs:
            waiting.append(pool.submit(play, run))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

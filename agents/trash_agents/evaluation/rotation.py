"""Playing deals, each once for every rotation of the seats, and then measuring their luck."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trash_agents.evaluation.luck import without_luck, without_luck_by_sample
from trash_agents.evaluation.marks import Marker
from trash_agents.evaluation.plan import Run
from trash_agents.solver import ExactValues
from trash_env.core.dealing import start_games
from trash_env.core.games import final_scores, truncated
from trash_env.core.seeds import game_seeds
from trash_env.core.state import States, new_states
from trash_env.core.values import ValueFunction
from trash_env.opponents.seating import play_policies
from trash_env.policy import Policy
from trash_env.rules import Rules
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints


class Analysis(NamedTuple):
    values: ValueFunction
    """What measures the luck."""
    marks: ExactValues | None
    """What marks the moves, if anything does."""
    samples: bool
    """Whether to evaluate a sample of the nodes, and not all."""


class Played(NamedTuple):
    """Scores are deals by players: the share of the wins over all rotations, or a lone player's turns."""

    scores: Doubles
    truncated: int
    batches: Ints | None
    """Each deal's `Run.batch`."""
    analysed: Bools
    """Which deals the fields below are about."""
    luck_free: Doubles | None = None
    marker: Marker | None = None


class Rotation:
    def __init__(
        self, rules: Rules, policies: Sequence[Policy], names: Sequence[str], seed: int, max_turns: int
    ) -> None:
        self.rules, self.policies, self.names = rules, policies, names
        self.seed, self.max_turns = seed, max_turns
        self.same_as = [next(i for i, each in enumerate(policies) if each is one) for one in policies]
        """For each player, the first that is the same policy."""
        # Rotations keep who follows whom, so the deals take turns through every order round the table.
        # Shuffled, so that a number of deals which the orders do not divide favours nobody.
        orders = [(0, *others) for others in itertools.permutations(range(1, rules.players))]
        seats = np.arange(rules.players)
        shuffled = np.random.default_rng(seed).permutation(np.array(orders, np.int8))
        self._seatings = shuffled[:, (seats - seats[:, None]) % rules.players]

    def play(self, runs: Sequence[Run], analysis: Analysis | None) -> Played:
        """Play the runs in turn, and then analyse those deals that are to be."""
        players = self.rules.players
        script = _Script(players * sum(len(run.analysed) for run in runs))
        scores, stopped, written = [], 0, 0
        for run in runs:
            states, seating = self._deal([run.analysed, run.raw])
            script.listen_to(written, players * len(run.analysed))
            written += players * len(run.analysed)
            # A policy that fills several seats is asked once a step, not once a seat.
            by_policy = np.array(self.same_as, np.int8)[seating]
            listener = script.write if run.analysed else None
            play_policies(states, by_policy, self.policies, self.names, listener=listener)
            scores.append(self._by_player(final_scores(states), seating))
            stopped += int(truncated(states).sum())
        sizes = [len(run.analysed) + len(run.raw) for run in runs]
        batches = None if runs[0].batch is None else np.repeat([run.batch or 0 for run in runs], sizes)
        analysed = np.concatenate(
            [np.arange(size) < len(run.analysed) for run, size in zip(runs, sizes, strict=True)]
        )
        played = Played(np.concatenate(scores), stopped, batches, analysed)
        if analysis is None or not written:
            return played
        # The players are not asked again, so the analysis cannot change them.
        states, seating = self._deal([run.analysed for run in runs])
        marker = Marker(analysis.marks, seating) if analysis.marks else None
        if analysis.samples:
            luck_free = without_luck_by_sample(states, script.choices, analysis.values, players)
        else:
            luck_free = without_luck(
                states, script.choices, analysis.values, players, marker.mark if marker else None
            )
        return played._replace(luck_free=self._by_player(luck_free, seating), marker=marker)

    def _deal(self, deals: Sequence[range]) -> tuple[States, Int8s]:
        """The games, and the player in each of their seats."""
        players = self.rules.players
        seeds = np.concatenate([game_seeds(self.seed, len(part), part.start) for part in deals])
        numbers = np.concatenate([np.arange(part.start, part.stop) for part in deals])
        states = new_states(len(seeds) * players, self.rules, self.max_turns)
        start_games(states, self.rules, np.repeat(seeds, players))
        return states, self._seatings[numbers % len(self._seatings)].reshape(-1, players)

    def _by_player(self, by_seat: Doubles, seating: Int8s) -> Doubles:
        if self.rules.players == 1:
            return -by_seat
        by_player = np.empty_like(by_seat)
        np.put_along_axis(by_player, seating, by_seat, axis=1)
        return by_player.reshape(-1, self.rules.players, self.rules.players).mean(axis=1)


class _Script:
    """The choices made in some games: those decisions that had several legal actions."""

    def __init__(self, games: int) -> None:
        self.choices = np.zeros((games, 256), np.int8)
        self._written = np.zeros(games, np.int64)
        self._first = self._count = 0

    def listen_to(self, first: int, count: int) -> None:
        """From now on `write` keeps a run's first `count` games, as the games from `first`."""
        self._first, self._count = first, count

    def write(self, games: Ints, legal_bits: Ints, actions: Ints) -> None:
        kept = (np.bitwise_count(legal_bits) > 1) & (games < self._count)
        games = games[kept] + self._first
        places = self._written[games]
        if places.max(initial=0) + 1 == self.choices.shape[1]:
            self.choices = np.hstack([self.choices, np.zeros_like(self.choices)])
        self.choices[games, places] = actions[kept]
        self._written[games] = places + 1

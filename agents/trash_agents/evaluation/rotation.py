"""Playing deals, each once for every rotation of the seats, and then measuring their luck."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trash_agents.evaluation.marks import Marker
from trash_agents.evaluation.plan import Run
from trash_agents.solver import ExactValues
from trash_env.core.branches import step_to_stop
from trash_env.core.dealing import start_games
from trash_env.core.games import final_scores, movers, phases, truncated
from trash_env.core.sampled_luck import luck_free_scores
from trash_env.core.seeds import game_seeds
from trash_env.core.state import States, is_chance, is_decision, new_states
from trash_env.core.values import ValueFunction, card_luck
from trash_env.indexes import FLIP, OVER
from trash_env.opponents.seating import decisions_in, play_policies
from trash_env.policy import Policy
from trash_env.rules import Rules
from trash_env.support.arrays import Bools, Doubles, Int8s, Ints


class Judge(NamedTuple):
    values: ValueFunction
    """What measures the luck."""
    exact: ExactValues | None
    """What marks the moves, if anything does."""
    samples: bool
    """Whether to value a sample of the stops, and not all."""


class Played(NamedTuple):
    """Scores are deals by players: the share of the wins over all rotations, or a lone player's turns."""

    scores: Doubles
    truncated: int
    batches: Ints | None
    """Each deal's `Run.batch`."""
    judged: Bools
    """Which deals the fields below are about."""
    luck_free: Doubles | None = None
    marker: Marker | None = None


class Rotation:
    def __init__(
        self, rules: Rules, policies: Sequence[Policy], names: Sequence[str], seed: int, max_turns: int
    ) -> None:
        self.rules, self.policies, self.names, self.seed, self.max_turns = (
            rules,
            policies,
            names,
            seed,
            max_turns,
        )
        self.same_as = [next(i for i, each in enumerate(policies) if each is one) for one in policies]
        """For each player, the first that is the same policy."""
        # Rotations keep who follows whom, so the deals take turns through every order round the table.
        # Shuffled, so that a number of deals which the orders do not divide favours nobody.
        orders = [(0, *others) for others in itertools.permutations(range(1, rules.players))]
        seats = np.arange(rules.players)
        shuffled = np.random.default_rng(seed).permutation(np.array(orders, np.int8))
        self._seatings = shuffled[:, (seats - seats[:, None]) % rules.players]

    def play(self, runs: Sequence[Run], judge: Judge | None) -> Played:
        """Play the runs in turn, and then judge their judged deals."""
        players = self.rules.players
        script = _Script(players * sum(len(run.judged) for run in runs))
        scores, stopped, written = [], 0, 0
        for run in runs:
            states, seating = self._deal([run.judged, run.raw])
            script.listen_to(written, players * len(run.judged))
            written += players * len(run.judged)
            # A policy that fills several seats is asked once a step, not once a seat.
            by_policy = np.array(self.same_as, np.int8)[seating]
            listener = script.write if run.judged else None
            play_policies(states, by_policy, self.policies, self.names, listener=listener)
            scores.append(self._by_player(final_scores(states), seating))
            stopped += int(truncated(states).sum())
        sizes = [len(run.judged) + len(run.raw) for run in runs]
        batches = None if runs[0].batch is None else np.repeat([run.batch or 0 for run in runs], sizes)
        judged = np.concatenate(
            [np.arange(size) < len(run.judged) for run, size in zip(runs, sizes, strict=True)]
        )
        played = Played(np.concatenate(scores), stopped, batches, judged)
        if judge is None or not written:
            return played
        # The players are not asked again, so judging cannot change them.
        states, seating = self._deal([run.judged for run in runs])
        if judge.samples:
            luck_free, marker = luck_free_scores(states, script.choices, judge.values, players), None
        else:
            luck_free, marker = self._replay(states, seating, script, judge)
        return played._replace(luck_free=self._by_player(luck_free, seating), marker=marker)

    def _replay(
        self, states: States, seating: Int8s, script: "_Script", judge: Judge
    ) -> tuple[Doubles, Marker | None]:
        """The same games a card at a time."""
        players = self.rules.players
        luck, actions = np.zeros(seating.shape), np.zeros(len(states), np.int64)
        marker = Marker(judge.exact, len(states)) if judge.exact else None
        while ((now := phases(states)) != OVER).any():
            if len(games := np.flatnonzero(is_chance(now))):
                luck[games] += card_luck(states.take(games), judge.values, players)
            if len(games := np.flatnonzero(is_decision(now))):
                legal = decisions_in(states, games, players)[2]
                actions[games] = script.read(games, legal)
                # Flips are alike.
                if marker and len(games := games[_is_choice(legal) & (now[games] != FLIP)]):
                    deciders = seating[games, movers(states)[games]].astype(np.int64)
                    marker.mark(states, games, deciders, actions[games])
            step_to_stop(states, actions, False)
        return final_scores(states) - luck, marker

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
        self._written, self._read = np.zeros((2, games), np.int64)
        self._first = self._count = 0

    def listen_to(self, first: int, count: int) -> None:
        """From now on `write` keeps a run's first `count` games, as the games from `first`."""
        self._first, self._count = first, count

    def write(self, games: Ints, legal_bits: Ints, actions: Ints) -> None:
        kept = _is_choice(legal_bits) & (games < self._count)
        games = games[kept] + self._first
        places = self._written[games]
        if places.max(initial=0) + 1 == self.choices.shape[1]:
            self.choices = np.hstack([self.choices, np.zeros_like(self.choices)])
        self.choices[games, places] = actions[kept]
        self._written[games] = places + 1

    def read(self, games: Ints, legal_bits: Ints) -> Ints:
        """The next action of each of these games."""
        chosen, only = self.choices[games, self._read[games]], np.bitwise_count(legal_bits - 1)
        choosing = _is_choice(legal_bits)
        self._read[games] += choosing
        return np.where(choosing, chosen, only)


def _is_choice(legal_bits: Ints) -> Bools:
    return legal_bits & (legal_bits - 1) != 0

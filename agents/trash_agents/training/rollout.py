"""Self-play for the lookahead trainer: TD(λ) on afterstates, with each backup averaged over the next card."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.values import NetworkValues
from trash_agents.training.recipe import Lookahead
from trash_env.core.actions import bits_of
from trash_env.core.branches import NO_BRANCH, Branches, branches, step_to_stop
from trash_env.core.dealing import deal_games
from trash_env.core.games import movers, phases, turns_played
from trash_env.core.observation import observe_movers
from trash_env.core.seats import rotate_seats
from trash_env.core.state import new_states
from trash_env.indexes import (
    AT_PHASE,
    AT_SEATS,
    AT_WINNER,
    FINISHED,
    N_ACTIONS,
    OVER,
    ROUND_OVER,
    SEAT_WIDTH,
    STANDING,
)
from trash_env.policy import Policy, ask
from trash_env.rules import Rules
from trash_env.support.arrays import Bools, Floats, Int8s, Ints

# Below this, what a round is worth drowns in rounding.
_LEAST_STAKE = 1e-3

Outlook = Callable[[Int8s, Ints], Floats]
"""From observations and the learner's seat in each, to `LookaheadNetwork.round_outlook`."""


class Samples(NamedTuple):
    """One row a step. Seats are counted from the one to move."""

    observations: Int8s
    learners: Ints
    targets: Floats
    """Of the round's outlook."""
    gaps: Floats
    """By how much each action falls short of the best; NaN unless it is one of the learner's choices."""

    def take(self, rows: Ints) -> "Samples":
        return Samples(self.observations[rows], self.learners[rows], self.targets[rows], self.gaps[rows])


class SelfPlay:
    """Single rounds on layouts of all sizes. Where the opponent is None, the learner has every seat."""

    def __init__(self, rules: Rules, settings: Lookahead, opponents: Sequence[Policy | None]) -> None:
        self.rules = rules
        self.settings = settings
        self.opponents = opponents
        self.states = new_states(settings.games, rules)
        self._games = np.arange(settings.games)
        self._opponent_of = self._games % len(opponents)
        self._alone = np.array([opponent is None for opponent in opponents])[self._opponent_of]
        self._learner_seat = self._games // len(opponents) % rules.players

    def play(self, outlook: Outlook, match: NetworkValues | None, random: np.random.Generator) -> Samples:
        """Play `horizon` steps of every game: for the round or, given its values, for the match."""
        steps, errors, carried, seats = [], [], [], []
        for _ in range(self.settings.horizon):
            self._deal_where_finished(random)
            mover = movers(self.states)
            observations, masks = observe_movers(self.states, self.rules.players)
            learners = self._learners(self._games, mover)
            ahead = branches(self.states, self.rules.players, stop_at_round_end=True)
            now, after = self._judge(outlook, observations, learners, ahead, mover)

            deciding = ahead.coming == NO_BRANCH
            worth = _worth_for_match(after, observations, masks, match) if match else _worth_for_round(after)
            worth = np.where(masks, worth, np.nan)
            gaps = np.fmax.reduce(worth, axis=1, keepdims=True) - worth
            intended, actions = self._choose(gaps, observations, masks, learners, deciding, random)
            weights = ahead.chances.astype(np.float32)
            weights[deciding, intended[deciding]] = 1
            targets = np.einsum("gb,gbsc->gsc", weights, after)
            gaps[(learners != 0) | (masks.sum(axis=1) < 2)] = np.nan

            step_to_stop(self.states, actions, True)
            steps.append(Samples(observations, learners, targets, gaps))
            errors.append(rotate_seats(targets - now, -mover))
            carried.append((actions == intended) & ~self._finished())
            seats.append(mover)

        # The λ-return of TD(λ). Each TD error is an average over the next card, so it adds little noise.
        later = np.zeros_like(errors[0])
        for step, error, carries, mover in reversed(list(zip(steps, errors, carried, seats, strict=True))):
            later *= np.float32(self.settings.trace) * carries[:, None, None]
            step.targets[:] += rotate_seats(later, mover)
            later += error
        return Samples(*map(np.concatenate, zip(*steps, strict=True)))

    def _finished(self) -> Bools:
        now = phases(self.states)
        return (now == ROUND_OVER) | (now == OVER)

    def _deal_where_finished(self, random: np.random.Generator) -> None:
        games = np.flatnonzero(self._finished())
        shape, layout = (len(games), self.rules.players), self.rules.layout
        sizes = np.full(shape, layout)
        if self.rules.shrink:
            # Mostly close races, as in real matches, and some of every kind.
            spread = random.uniform(0, 0.4 * layout, (len(games), 1)) * random.normal(size=shape)
            level = random.uniform(0.5, layout + 0.5, (len(games), 1))
            sizes = np.clip(np.rint(level + spread), 1, layout)
        fresh = self.states[games]
        seeds = random.integers(0, 2**63, len(games)).astype(np.uint64)
        deal_games(fresh, seeds, sizes.astype(np.int8), int(random.integers(shape[1])), np.empty(0, np.int8))
        self.states[games] = fresh

    def _learners(self, games: Ints, seats: Ints) -> Ints:
        return np.where(self._alone[games], 0, (self._learner_seat[games] - seats) % self.rules.players)

    def _judge(
        self, outlook: Outlook, observations: Int8s, learners: Ints, ahead: Branches, mover: Ints
    ) -> tuple[Floats, Floats]:
        """The outlook of each game, and games by branches of it, all counted from that game's mover."""
        game_of = np.empty(len(ahead.seats), np.int64)
        possible = ahead.rows != NO_BRANCH
        game_of[ahead.rows[possible]] = np.nonzero(possible)[0]
        seats = ahead.seats.astype(np.int64)
        both = outlook(
            np.concatenate([observations, ahead.observations]),
            np.concatenate([learners, self._learners(game_of, seats)]),
        )
        now, after = both[: len(observations)], both[len(observations) :]
        ended = np.flatnonzero(ahead.observations[:, AT_PHASE] == ROUND_OVER)
        after[ended] = self._outcome(ahead.observations[ended])
        if self.rules.players == 1:
            after[:, 0, 0] -= (ahead.turns - turns_played(self.states)[game_of]) / ROUND_TURNS
        return now, rotate_seats(after, mover[game_of] - seats)[ahead.rows]

    def _outcome(self, observations: Int8s) -> Floats:
        """The outlook of a round that is over."""
        first = observations[:, AT_WINNER, None] == np.arange(1, self.rules.players + 1)
        finished = observations[:, AT_SEATS + STANDING :: SEAT_WIDTH] == FINISHED
        return np.stack([first, finished & ~first], axis=2) * np.float32(self.rules.players > 1)

    def _choose(
        self,
        gaps: Floats,
        observations: Int8s,
        masks: Int8s,
        learners: Ints,
        deciding: Bools,
        random: np.random.Generator,
    ) -> tuple[Ints, Ints]:
        """The action that each mover means to play, and the one played after exploration."""
        # Equal actions are told apart at random, so that all of them are met.
        intended = np.where(gaps == 0, random.random(gaps.shape), -1).argmax(axis=1)
        for index, opponent in enumerate(self.opponents):
            rows = np.flatnonzero(deciding & (learners != 0) & (self._opponent_of == index))
            if opponent is not None and len(rows):
                legal = bits_of(masks[rows])
                noise = random.bit_generator.random_raw(len(rows))
                intended[rows] = ask(opponent, observations[rows], masks[rows], legal, noise, "the opponent")
        any_legal = np.where(masks, random.random(masks.shape), -1).argmax(axis=1)
        explores = deciding & (random.random(len(masks)) < self.settings.exploration)
        intended = np.where(masks[self._games, intended] != 0, intended, any_legal)
        return intended, np.where(explores, any_legal, intended)


def _worth_for_round(after: Floats) -> Floats:
    """Games by actions. The mover plays to finish the round and to keep the others from finishing it."""
    players = after.shape[2]
    stakes = np.repeat(np.array([1] + [-1 / max(players - 1, 1)] * (players - 1), np.float32), 2)
    return after.reshape(*after.shape[:2], -1)[:, :N_ACTIONS] @ stakes


def _worth_for_match(after: Floats, observations: Int8s, masks: Int8s, match: NetworkValues) -> Floats:
    """The mover's chance of the match, scaled as `_worth_for_round` is, so that all scores teach alike."""
    games, _, players, _ = after.shape
    rows, actions = np.nonzero(masks)
    worth = np.zeros(masks.shape, np.float32)
    worth[rows, actions] = match.from_outlooks(observations[rows], after[rows, actions])[:, 0]
    won, lost = np.zeros((2, games, players, 2), np.float32)
    won[:, 0, 0], lost[:, 1:, 0] = 1, 1 / (players - 1)
    stake = match.from_outlooks(observations, won)[:, 0] - match.from_outlooks(observations, lost)[:, 0]
    return worth * (players / (players - 1) / np.maximum(stake, _LEAST_STAKE))[:, None].astype(np.float32)

"""Self-play for the lookahead trainer: TD(λ) on afterstates, with each backup averaged over the next card."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from trash_agents.network.models import ROUND_TURNS
from trash_agents.training.recipe import Lookahead
from trash_env.core.actions import bits_of
from trash_env.core.dealing import deal_rounds
from trash_env.core.games import movers, phases, turns_played
from trash_env.core.observation import observe_movers
from trash_env.core.seats import rotate_seats
from trash_env.core.state import States
from trash_env.core.tree import NO_CHILD, Children, children, step_to_node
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
from trash_env.support.arrays import Bools, Doubles, Floats, Int8s, Ints

# Below this, what a round is worth drowns in rounding.
_LEAST_STAKE = 1e-3

Outcomes = Callable[[Int8s, Ints], Floats]
"""From observations and the learner's seat in each, to `LookaheadNetwork.round_outcomes`."""
MatchValue = Callable[[Int8s, Floats], Doubles]
"""From observations and the outcomes of their rounds, to each seat's value of the match."""


class Samples(NamedTuple):
    """One row a step. Seats are counted from the one to move."""

    observations: Int8s
    learners: Ints
    targets: Floats
    """The probabilities of the round's outcomes."""
    regrets: Floats
    """Of each action; NaN unless it is one of the learner's choices."""


class SelfPlay:
    """Single rounds on layouts of all sizes. Where the opponent is None, the learner has every seat."""

    def __init__(
        self, rules: Rules, settings: Lookahead, opponents: Sequence[Policy | None], states: States
    ) -> None:
        self.rules, self.settings, self.opponents, self.states = rules, settings, opponents, states
        self._games = np.arange(len(states))
        # The careless games are the last ones, and each is more so than the one before.
        count = round(len(states) * settings.careless)
        careless = np.maximum(self._games + 1 - (len(states) - count), 0) / max(count, 1)
        self._exploration = settings.exploration + (1 - settings.exploration) * careless
        self._opponent_of = self._games % len(opponents)
        self._alone = np.array([opponent is None for opponent in opponents])[self._opponent_of]
        self._learner_seat = self._games // len(opponents) % rules.players

    def play(self, outcomes: Outcomes, match: MatchValue | None, random: np.random.Generator) -> Samples:
        """Play `horizon` steps of every game: for the round or, given its values, for the match."""
        steps, errors, carried, seats = [], [], [], []
        for _ in range(self.settings.horizon):
            self._deal_where_finished(random)
            mover = movers(self.states)
            observations, masks = observe_movers(self.states, self.rules.players)
            learners = self._learners(self._games, mover)
            ahead = children(self.states, self.rules.players, stop_at_round_end=True)
            now, after = self._evaluate(outcomes, observations, learners, ahead, mover)

            deciding, choosing = ahead.coming == NO_CHILD, masks.sum(axis=1) > 1
            action_values = _round_action_values(after)
            if match and choosing.any():
                parts = after[choosing], observations[choosing], masks[choosing]
                action_values[choosing] = _match_action_values(*parts, match)
            action_values = np.where(masks, action_values, np.nan)
            regrets = np.fmax.reduce(action_values, axis=1, keepdims=True) - action_values
            intended, actions = self._choose(regrets, observations, masks, learners, deciding, random)
            weights = ahead.chances.astype(np.float32)
            weights[deciding, intended[deciding]] = 1
            targets = np.einsum("gb,gbsc->gsc", weights, after)
            regrets[(learners != 0) | ~choosing] = np.nan

            step_to_node(self.states, actions, True)
            steps.append(Samples(observations, learners, targets, regrets))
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
        first = int(random.integers(shape[1]))
        deal_rounds(fresh, seeds, sizes.astype(np.int8), first, turn_up_starter=self.settings.edition == 1)
        self.states[games] = fresh

    def _learners(self, games: Ints, seats: Ints) -> Ints:
        return np.where(self._alone[games], 0, (self._learner_seat[games] - seats) % self.rules.players)

    def _evaluate(
        self, outcomes: Outcomes, observations: Int8s, learners: Ints, ahead: Children, mover: Ints
    ) -> tuple[Floats, Floats]:
        """The outcomes of each game, and games by children of it, all counted from that game's mover."""
        game_of = np.empty(len(ahead.nodes.seats), np.int64)
        possible = ahead.rows != NO_CHILD
        game_of[ahead.rows[possible]] = np.nonzero(possible)[0]
        seats = ahead.nodes.seats.astype(np.int64)
        both = outcomes(
            np.concatenate([observations, ahead.nodes.observations]),
            np.concatenate([learners, self._learners(game_of, seats)]),
        )
        now, after = both[: len(observations)], both[len(observations) :]
        ended = np.flatnonzero(ahead.nodes.observations[:, AT_PHASE] == ROUND_OVER)
        after[ended] = self._outcome(ahead.nodes.observations[ended])
        if self.rules.players == 1:
            after[:, 0, 0] -= (ahead.nodes.turns - turns_played(self.states)[game_of]) / ROUND_TURNS
        return now, rotate_seats(after, mover[game_of] - seats)[ahead.rows]

    def _outcome(self, observations: Int8s) -> Floats:
        """The outcome of a round that is over."""
        first = observations[:, AT_WINNER, None] == np.arange(1, self.rules.players + 1)
        finished = observations[:, AT_SEATS + STANDING :: SEAT_WIDTH] == FINISHED
        return np.stack([first, finished & ~first], axis=2) * np.float32(self.rules.players > 1)

    def _choose(
        self,
        regrets: Floats,
        observations: Int8s,
        masks: Int8s,
        learners: Ints,
        deciding: Bools,
        random: np.random.Generator,
    ) -> tuple[Ints, Ints]:
        """The action that each mover means to play, and the one played after exploration."""
        # Equal actions are told apart at random, so that all of them are met.
        intended = np.where(regrets == 0, random.random(regrets.shape), -1).argmax(axis=1)
        for index, opponent in enumerate(self.opponents):
            rows = np.flatnonzero(deciding & (learners != 0) & (self._opponent_of == index))
            if opponent is not None and len(rows):
                legal = bits_of(masks[rows])
                noise = random.bit_generator.random_raw(len(rows))
                intended[rows] = ask(opponent, observations[rows], masks[rows], legal, noise, "the opponent")
        any_legal = np.where(masks, random.random(masks.shape), -1).argmax(axis=1)
        explores = deciding & (random.random(len(masks)) < self._exploration)
        intended = np.where(masks[self._games, intended] != 0, intended, any_legal)
        return intended, np.where(explores, any_legal, intended)


def _round_action_values(after: Floats) -> Floats:
    """Games by actions. The mover plays to finish the round and to keep the others from finishing it."""
    players = after.shape[2]
    stakes = np.repeat(np.array([1] + [-1 / max(players - 1, 1)] * (players - 1), np.float32), 2)
    return after.reshape(*after.shape[:2], -1)[:, :N_ACTIONS] @ stakes


def _match_action_values(after: Floats, observations: Int8s, masks: Int8s, match: MatchValue) -> Floats:
    """The mover's chance of the match, scaled as for the round, so that all scores teach alike."""
    games, _, players, _ = after.shape
    rows, actions = np.nonzero(masks)
    values = np.zeros(masks.shape, np.float32)
    values[rows, actions] = match(observations[rows], after[rows, actions])[:, 0]
    won, lost = np.zeros((2, games, players, 2), np.float32)
    won[:, 0, 0], lost[:, 1:, 0] = 1, 1 / (players - 1)
    stake = match(observations, won)[:, 0] - match(observations, lost)[:, 0]
    return values * (players / (players - 1) / np.maximum(stake, _LEAST_STAKE))[:, None].astype(np.float32)

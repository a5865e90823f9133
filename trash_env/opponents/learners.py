"""Many games, each seen from one learner's seat: the core of the Gymnasium and SB3 environments."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trash_env.core import engine
from trash_env.core.actions import checked_actions, refuse_illegal
from trash_env.core.dealing import start_games
from trash_env.core.observation import empty_decisions, write_mask, write_observation
from trash_env.core.seeds import LEARNER_SEAT, below, derive
from trash_env.core.state import NOBODY, State, States, new_states
from trash_env.errors import InputError
from trash_env.indexes import DRAW, N_ACTIONS, OVER
from trash_env.opponents.seating import CALLER, play_policies
from trash_env.policy import Policy
from trash_env.rules import Rules
from trash_env.support.arrays import Bools, Doubles, Floats, Int8s, Ints, Seeds
from trash_env.support.jit import inlined, kernel
from trash_env.support.settings import count_between


class Outcome(NamedTuple):
    """Fresh arrays with a row for each game."""

    observations: Int8s
    masks: Int8s
    rewards: Floats
    terminated: Bools
    truncated: Bools
    illegal: Bools


class Learners:
    """Each game draws the learner's seat, unless it is fixed, and one of `opponents` for each other seat."""

    def __init__(
        self,
        games: int,
        rules: Rules,
        opponents: Sequence[Policy],
        seat: int | None,
        loses: bool,
        max_turns: int,
    ) -> None:
        self.rules = rules
        self.opponents = list(opponents)
        self.states = new_states(games, rules, max_turns)
        count = len(self.states)
        self.seats = np.zeros(count, np.int8)
        self.dealt = False
        self._fixed_seat = NOBODY if seat is None else count_between(seat, 0, rules.players - 1, "seat")
        self._loses = loses
        self._seating = np.zeros((count, rules.players), np.int8)
        self._legal = np.zeros(count, np.int64)
        self._scores = np.zeros(count)
        self._ended = np.zeros(count, np.bool_)

    def mix_layouts(self) -> None:
        """Spread the games evenly over every size of layout, from the next deal on."""
        self.states["layout"] = self.rules.layout - np.arange(len(self.states)) % self.rules.layout

    def reset(self, seeds: Seeds | None, options: Mapping[str, Any] | None = None) -> Outcome:
        start_games(self.states, self.rules, seeds, options)
        everyone = np.ones(len(self.states), np.bool_)
        return self._seat_and_play(everyone)

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the learners' actions and the replies. A game that ended last time restarts instead."""
        if not self.dealt:
            raise InputError("No game is running. Call reset() first.")
        chosen = checked_actions(actions, len(self.states))
        if not self._loses:
            refuse_illegal(chosen, np.where(self._ended, -1, self._legal))
        _move_or_restart(self.states, self.seats, self._legal, self._ended, chosen)
        return self._seat_and_play(self._ended.copy())

    def restart_ended(self) -> Outcome:
        """Restart the games that have ended, without a move in the others."""
        _move_or_restart(self.states, self.seats, self._legal, self._ended, np.empty(0, np.int64))
        # A game that is over unseen must stay so, for its learner's next step to return the ending.
        return self._seat_and_play(self._ended | (self.states["phase"] == OVER))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that changes besides `states`, for a checkpoint to read and write in place."""
        return {
            "seats": self.seats,
            "seating": self._seating,
            "legal": self._legal,
            "scores": self._scores,
            "ended": self._ended,
        }

    def masks(self) -> Bools:
        return (self._legal[:, None] >> np.arange(N_ACTIONS) & 1).astype(np.bool_)

    def _seat_and_play(self, new: Bools) -> Outcome:
        _seat(self.states, new, self._fixed_seat, len(self.opponents), self.seats, self._seating)
        # If an opponent raises, its games stay on its move, and only a reset may follow.
        self.dealt = False
        play_policies(self.states, self._seating, self.opponents, ["the opponent"] * len(self.opponents))
        self.dealt = True
        count = len(self.states)
        outcome = Outcome(
            *empty_decisions(count, self.rules.players),
            np.empty(count, np.float32),
            *np.empty((3, count), np.bool_),
        )
        _report(self.states, self.seats, new, self._legal, self._scores, self._ended, *outcome)
        return outcome


@kernel
def _move_or_restart(states: States, seats: Int8s, legal: Ints, ended: Bools, actions: Ints) -> None:
    for index in range(len(states)):
        game = states[index]
        if ended[index]:
            engine.start_next_game(game)
            engine.settle(game)
        elif not len(actions):
            continue
        elif not legal[index] >> actions[index] & 1:
            engine.forfeit(game, seats[index])
        elif game.phase != OVER:
            engine.play(game, actions[index])


@inlined
def _drawn(game: State, label: int, count: int) -> int:
    return below(derive(derive(game.seed, LEARNER_SEAT), label), count)


@kernel
def _seat(states: States, new: Bools, fixed_seat: int, opponents: int, seats: Int8s, seating: Int8s) -> None:
    for index in range(len(states)):
        if new[index]:
            game = states[index]
            seats[index] = _drawn(game, 0, game.players) if fixed_seat == NOBODY else fixed_seat
            for seat in range(game.players):
                seating[index, seat] = CALLER if seat == seats[index] else _drawn(game, 1 + seat, opponents)


@kernel
def _report(
    states: States,
    seats: Int8s,
    new: Bools,
    legal: Ints,
    scores: Doubles,
    ended: Bools,
    observations: Int8s,
    masks: Int8s,
    rewards: Floats,
    terminated: Bools,
    truncated: Bools,
    illegal: Bools,
) -> None:
    for index in range(len(states)):
        game = states[index]
        # A game that is over before the learner's first move offers the draw, and ends at the next step.
        ended[index] = game.phase == OVER and not new[index]
        score = 0.0 if new[index] else engine.score(game, seats[index])
        rewards[index] = 0.0 if new[index] else score - scores[index]
        scores[index] = score
        truncated[index] = ended[index] and game.truncated
        terminated[index] = ended[index] and not game.truncated
        illegal[index] = game.offender != NOBODY
        bits = legal[index] = 1 << DRAW if game.phase == OVER else engine.legal_bits(game)
        write_observation(game, seats[index], observations, index)
        write_mask(bits, masks, index)

"""`Learners` for a single game, where the cost of a step is that of the calls and arrays around it."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from trash_env.core import engine
from trash_env.core.actions import illegal_move
from trash_env.core.games import seat_score
from trash_env.core.observation import empty_decisions, write_mask, write_observation
from trash_env.core.state import NOBODY, STATE, States
from trash_env.indexes import OVER
from trash_env.opponents.learners import Learners, offered_bits
from trash_env.opponents.seating import CALLER, NO_ACTION, decision_noise, play_until_asked, who_skips
from trash_env.opponents.task import Opponent, Task
from trash_env.policy import Policy, ask, is_built_in
from trash_env.support.arrays import Bools, Int8s, Ints, Seeds
from trash_env.support.jit import kernel, without_dispatch

# What `_step` returns, unless it is the index of an opponent who is to be asked.
_GOES_ON, _PAID, _TERMINATED, _TRUNCATED, _FORFEITED, _ILLEGAL = range(-1, -7, -1)


class OneLearner(Learners):
    """`step_one` gives what `step` gives, with one call into the engine for each choice that is made."""

    def __init__(self, task: Task, opponents: Sequence[Opponent]) -> None:
        super().__init__(1, task, opponents)
        self._seen, self._mask = empty_decisions(1, self.players)
        self._noise = np.zeros(1, np.uint64)

    def _enlist(self, opponents: Sequence[Opponent], leaving: list[Policy]) -> None:
        super()._enlist(opponents, leaving)
        self._skips = who_skips(self._policies, self.task.skip_forced)

    def step_one(self, action: int) -> tuple[Int8s, Int8s, float, bool, bool, bool]:
        """The raw observation, the mask, the outcome's reward, terminated, truncated and illegal."""
        step, seen, mask, loses = _direct_step(), self._seen, self._mask, self.task.loses_on_illegal
        result = step(
            self.states, self._seating, self._skips, action, loses, self._legal, seen, mask, self._noise
        )
        if result >= 0:
            # If an opponent raises, the game stays on its move, and only a reset may follow.
            self.dealt = False
            while result >= 0:
                opponent = self._policies[result]
                if is_built_in(opponent):
                    reply = opponent.act_with_noise(seen, mask, self._noise)  # type: ignore[attr-defined]
                else:
                    reply = ask(opponent, seen, mask, self._legal, self._noise, "the opponent")
                result = step(
                    self.states,
                    self._seating,
                    self._skips,
                    reply.item(),
                    False,
                    self._legal,
                    seen,
                    mask,
                    self._noise,
                )
            self.dealt = result != _ILLEGAL
        if result == _GOES_ON:
            return seen[0].copy(), mask[0].copy(), 0.0, False, False, False
        if result == _ILLEGAL:
            raise illegal_move(action, int(self._legal[0]), "the learner" if self.dealt else "the opponent")
        score = seat_score(self.states, int(self.seats[0]))
        reward, self._scores[0], self.ended[0] = np.float32(score - self._scores[0]), score, result != _PAID
        terminated = result in (_TERMINATED, _FORFEITED)
        return (
            seen[0].copy(),
            mask[0].copy(),
            float(reward),
            terminated,
            result == _TRUNCATED,
            result == _FORFEITED,
        )


@kernel
def _step(
    states: States,
    seating: Ints,
    skips: Bools,
    action: int,
    loses: bool,
    legal: Ints,
    seen: Int8s,
    mask: Int8s,
    noise: Seeds,
) -> int:
    """Play the action of whoever was last asked, and write the next question."""
    game, learner = states[0], 0
    while seating[0, learner] != CALLER:
        learner += 1
    if legal[0] >> action & 1:
        play_until_asked(game, NO_ACTION if game.phase == OVER else action, seating, 0, skips)
    elif loses:
        engine.forfeit(game, learner)
    else:
        return _ILLEGAL
    bits = legal[0] = offered_bits(game)
    over = game.phase == OVER
    write_observation(game, learner if over else game.seat, seen, 0)
    write_mask(bits, mask, 0)
    if over:
        return _FORFEITED if game.offender != NOBODY else _TRUNCATED if game.truncated else _TERMINATED
    if game.seat == learner:
        return _PAID if game.players == 1 else _GOES_ON
    noise[0] = decision_noise(game)
    return seating[0, game.seat]


@functools.cache
def _direct_step() -> Callable[[States, Ints, Bools, int, bool, Ints, Int8s, Int8s, Seeds], int]:
    rows = np.zeros((1, 1), np.int8)
    return without_dispatch(
        _step,
        np.zeros(1, STATE),
        np.zeros((1, 1), np.int64),
        np.zeros(1, np.bool_),
        0,
        False,
        np.zeros(1, np.int64),
        rows,
        rows,
        np.zeros(1, np.uint64),
    )

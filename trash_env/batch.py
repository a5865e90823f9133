"""Thousands of games a call, with every seat played by the caller."""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trash_env.core import engine
from trash_env.core.actions import (
    bits_of,
    checked_actions,
    first_illegal,
    first_out_of_range,
    integer_actions,
    loses_on_illegal,
    refuse_illegal,
)
from trash_env.core.dealing import following_seeds, skip_to_first_choice, skip_to_first_choices
from trash_env.core.games import seat_score
from trash_env.core.hidden import determinise_games
from trash_env.core.observation import empty_decisions, observe_movers, write_mask, write_observation
from trash_env.core.rule_list import RuleList, RulesOrList, deal_next_game
from trash_env.core.seeds import checked_seed, game_seeds
from trash_env.core.state import DEFAULT_MAX_TURNS, STATE, States
from trash_env.core.weighted import Weights
from trash_env.encoding import encoder
from trash_env.errors import InputError
from trash_env.game import Game, states_of
from trash_env.indexes import OVER
from trash_env.opponents.task import options_for_all_seats
from trash_env.support.arrays import Bools, Doubles, Floats, Int8s, Ints
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import kernel, without_dispatch
from trash_env.support.settings import keywords, switch
from trash_env.support.threads import split_among_threads, thread_count

_SETTINGS = ("illegal", "threads", "encoding", "skip_forced")


class Step(NamedTuple):
    """Fresh arrays with a row for each game. Where `done`, the first three describe the next game."""

    observation: NDArray[Any]
    """What the player to move sees."""
    action_mask: Int8s
    """Games by 12 actions: 1 where the action is legal."""
    seat: Int8s
    """Who is to move, and so whose observation and mask these are."""
    rewards: Floats
    """Games by seats."""
    done: Bools
    """The game ended in any way."""
    truncated: Bools
    """It ended at `max_turns`."""
    illegal: Bools
    """It ended by an illegal move, under `illegal="lose"`."""


class Batch:
    """Many independent games that step together. A finished game restarts at once.

    Args:
        games: How many.
        rules: A preset's name, a TOML file, a dict of options or `Rules`; or a list of those for one number
            of players, from which each game draws one.
        seed: Fixes every game that the batch deals.
        rule_weights: How often each entry of that list is drawn; by default equally.
        illegal: What a masked-out action does: `"raise"` an `IllegalMove`, or `"lose"` the game.
        max_turns: A round that nobody has finished after this many turns truncates the game.
        threads: 0 uses every core. Results are the same for any number.
        encoding: `"raw"` for the int8 observation; `"ranks"` or `"ranks+rules"` for float features.
        skip_forced: Ask only where more than one action is legal.
        **options: Options of the rules, such as `players=3`.
    """

    def __init__(
        self,
        games: int,
        rules: RulesOrList = "classic",
        seed: int | None = None,
        *,
        rule_weights: Weights = None,
        illegal: str = "raise",
        max_turns: int = DEFAULT_MAX_TURNS,
        threads: int = 1,
        encoding: str = "raw",
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        options = options_for_all_seats(options, ("seed", "rule_weights", "max_turns", *_SETTINGS))
        self._list = RuleList(rules, rule_weights, max_turns, options)
        self.rules = self._list.as_given
        """The `Rules` in force, or for a list a tuple of them."""
        self._ranks = encoder(encoding, *self._list.rule_sets)
        self._skips = switch(skip_forced, "skip_forced")
        self._loses = loses_on_illegal(illegal)
        self._threads = thread_count(threads)
        self._seed = checked_seed(seed)
        self._states = self._list.new_states(games)
        self._entries = np.zeros(len(self._states), np.int64)
        self._legal: Ints | None = None
        self._next_legal = np.empty_like(self._entries)
        # A lone player's reward so far in each game.
        self._paid = np.zeros(len(self._states) if self._list.players == 1 else 0)
        self._origin: States | None = None
        self._was_reset = False

    @classmethod
    def from_game(cls, game: Game, games: int, seed: int | None = None, **settings: Any) -> Self:
        """That many determinisations of a game in which a player is deciding, for rollouts.

        Each looks the same as `game`, with its own hidden cards. `reset` gives their observations, and draws
        them anew if called again. A finished game restarts as a new match, so count only its first ending.
        `settings` may be `illegal`, `threads`, `encoding` and `skip_forced`.
        """
        if not isinstance(game, Game):
            raise InputError(f"from_game takes a Game, not {type(game).__name__}.")
        if not game.deciding:
            raise InputError("Rollouts start at a decision: the game is over, or its next move is forced.")
        batch = cls(games, game.rules, seed, **keywords(settings, _SETTINGS))
        batch._origin = states_of(game)
        batch._begin_again(batch._seed)
        batch._legal = bits_of(observe_movers(batch._states, game.rules.players)[1])
        return batch

    @property
    def rule_index(self) -> Ints:
        """For each game that the last `Step` shows, the place of its rules in the list."""
        return self._entries.copy()

    def __len__(self) -> int:
        return len(self._states)

    def __copy__(self) -> "Batch":
        return copy.deepcopy(self)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start every game: from `seed`, or else the batch's own at first and the next games after that."""
        if seed is None and not self._was_reset:
            seed = self._seed
        if self._origin is None:
            seeds = None if seed is None else game_seeds(checked_seed(seed), len(self))
            self._entries = self._list.start_games(self._states, seeds, options)
            self._paid[:] = 0
            if self._skips:
                skip_to_first_choices(self._states)
        elif options:
            raise InputError("A batch from a game starts at that game, so reset takes no options.")
        else:
            self._begin_again(seed)
        self._was_reset = True
        seats, rewards = self._states["seat"].copy(), np.zeros((len(self), self._list.players), np.float32)
        flags = np.zeros((3, len(self)), np.bool_)
        step = Step(*observe_movers(self._states, self._list.players), seats, rewards, *flags)
        self._legal = bits_of(step.action_mask)
        return self._encoded(step)

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game. If any is refused, no game moves."""
        legal = self._legal
        if legal is None:
            raise InputError("Call reset() before step().")
        chosen, step, rules = integer_actions(actions, len(legal)), self._blank_step(), self._list
        work = functools.partial(
            _direct_step(),
            *(self._states, rules.blanks, rules.thresholds, self._entries, self._paid),
            *(self._skips, self._loses, chosen, legal, self._next_legal, *step),
        )
        if not split_among_threads(work, len(legal), self._threads):
            refuse_illegal(checked_actions(actions, len(legal)), legal)
        self._legal, self._next_legal = self._next_legal, legal
        return self._encoded(step)

    def _encoded(self, step: Step) -> Step:
        if self._ranks is None:
            return step
        return step._replace(observation=self._ranks.encode(step.observation, self._entries))

    def _begin_again(self, seed: int | None) -> None:
        seeds = following_seeds(self._states) if seed is None else game_seeds(checked_seed(seed), len(self))
        self._states[:] = self._origin
        determinise_games(self._states, seeds)
        self._paid[:] = seat_score(self._states, 0)

    def _blank_step(self) -> Step:
        games, players = len(self._states), self._list.players
        return Step(
            *empty_decisions(games, players),
            np.empty(games, np.int8),
            np.empty((games, players), np.float32),
            np.empty(games, np.bool_),
            np.empty(games, np.bool_),
            np.empty(games, np.bool_),
        )


def batch_states(batch: Batch, games: Ints) -> States:
    """A copy of the engine's state in these games, for this project's own analysis."""
    return batch._states[games]


@kernel
def _step(
    states: States,
    blanks: States,
    thresholds: Ints,
    entries: Ints,
    paid: Doubles,
    skips: bool,
    loses: bool,
    actions: Ints,
    legal: Ints,
    next_legal: Ints,
    observations: Int8s,
    masks: Int8s,
    seats: Int8s,
    rewards: Floats,
    done: Bools,
    truncated: Bools,
    illegal: Bools,
    start: int,
    stop: int,
) -> bool:
    """False if it refuses. Every thread checks every action, so that none has to wait for another."""
    if first_out_of_range(actions) < len(actions) or not (
        loses or first_illegal(actions, legal) == len(actions)
    ):
        return False
    spare = np.empty_like(states[:1])
    rewards[start:stop] = done[start:stop] = truncated[start:stop] = illegal[start:stop] = False
    for index in range(non_negative(start), stop):
        game = states[non_negative(index)]
        if legal[index] >> actions[index] & 1:
            engine.play(game, actions[index])
            if skips:
                engine.play_to_choice(game)
        else:
            engine.forfeit(game, game.seat)
            illegal[index] = True
        if game.players == 1:
            score = engine.score(game, 0)
            rewards[index, 0], paid[index] = score - paid[index], score * (game.phase != OVER)
        elif game.phase == OVER:
            for seat in range(game.players):
                rewards[index, seat] = engine.score(game, seat)
        if game.phase == OVER:
            done[index] = True
            truncated[index] = game.truncated
            deal_next_game(states, index, blanks, thresholds, entries)
            if skips:
                skip_to_first_choice(game, spare)
        seats[index] = game.seat
        bits = next_legal[index] = engine.legal_bits(game)
        write_observation(game, game.seat, observations, index)
        write_mask(bits, masks, index)
    return True


@functools.cache
def _direct_step() -> Callable[..., bool]:
    states, ints, step = np.zeros(1, STATE), np.zeros(1, np.int64), Batch(1)._blank_step()
    return without_dispatch(
        _step, states, states, ints, ints, np.zeros(1), False, False, *[ints] * 3, *step, 0, 0
    )

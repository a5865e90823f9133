"""Many games, each seen from one learner's seat: the core of the Gymnasium and SB3 environments."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trash_env.core import engine
from trash_env.core.actions import checked_actions, refuse_illegal
from trash_env.core.games import phases
from trash_env.core.observation import empty_decisions, write_mask, write_observation
from trash_env.core.rule_list import deal_next_game
from trash_env.core.seeds import LEARNER_SEAT, below, derive
from trash_env.core.state import NOBODY, State, States
from trash_env.core.weighted import Weights, drawn_place, thresholds_of
from trash_env.errors import InputError
from trash_env.indexes import DRAW, N_ACTIONS, OVER
from trash_env.opponents.rewards import play_with_luck, regret_penalties
from trash_env.opponents.seating import CALLER, NO_ACTION, decisions_in, play_policies
from trash_env.opponents.task import Opponent, Task
from trash_env.policy import Policy, ask
from trash_env.support.arrays import Bools, Doubles, Floats, Int8s, Ints, Seeds
from trash_env.support.jit import inlined, kernel


class Outcome(NamedTuple):
    """Fresh arrays with a row for each game."""

    observations: NDArray[Any]
    """In the task's encoding."""
    masks: Int8s
    rewards: Floats
    terminated: Bools
    truncated: Bools
    illegal: Bools
    raw_observations: Int8s
    luck: Floats | None
    """What the luck-free reward has taken off the outcome."""


class Learners:
    """Each game draws the learner's seat, unless it is fixed, and an opponent for each other seat."""

    def __init__(self, games: int, task: Task, opponents: Sequence[Opponent]) -> None:
        self.task, self.players = task, task.rules.players
        self.states = task.rules.new_states(games)
        count = len(self.states)
        self.entries = np.zeros(count, np.int64)
        """Each game's place in the list of rules."""
        self.places = np.zeros((count, self.players), np.int8)
        """Each seat's place in the list of opponents that it was drawn from, or CALLER."""
        self.fixed_seats = np.full(count, task.seat, np.int8)
        """NOBODY where each episode draws the learner's seat."""
        self.seats = np.zeros(count, np.int8)
        self.ended = np.zeros(count, np.bool_)
        """Where the last outcome was the end of an episode."""
        self.dealt = False
        self._legal = np.zeros(count, np.int64)
        self._scores = np.zeros(count)
        self._unpaid_luck = np.zeros(count)
        self.replace_opponents(opponents)

    def replace_opponents(self, opponents: Sequence[Opponent]) -> None:
        """At once, place for place, also in the games that are under way."""
        self._enlist(opponents, [])
        seated = self._policy_of[self.places, self.entries[:, None]]
        self._seating = np.where(self.places == CALLER, CALLER, seated)

    def change_opponents(self, opponents: Sequence[Opponent]) -> None:
        """From each game's next episode on."""
        seated = (self._seating != CALLER) & ~self.ended[:, None] & self.dealt
        staying, places = np.unique(self._seating[seated], return_inverse=True)
        self._seating[self._seating != CALLER] = 0
        self._seating[seated] = places
        self._enlist(opponents, [self._policies[index] for index in staying])

    def weigh_opponents(self, weights: Weights) -> None:
        """From each game's next episode on, until the opponents change."""
        self._thresholds = thresholds_of(weights, len(self.opponents), "opponent_weights", "opponent")

    def fix_layouts_by_game(self) -> None:
        """Under one set of rules: spread the games evenly over all sizes, each keeping its own for good."""
        self.states["layout"] -= np.arange(len(self.states)) % self.states["layout"]

    def reset(
        self, seeds: Seeds | None, options: Mapping[str, Any] | None = None, which: Bools | None = None
    ) -> Outcome:
        """Start every game, or those of `which`. Without `seeds`, each follows on from its last game."""
        new = np.ones(len(self.states), np.bool_) if which is None else which
        self._deal(new, None if seeds is None else seeds[new], options)
        return self._play_on(np.full(len(new), NO_ACTION), new, moved=np.zeros_like(new))

    def step(self, actions: ArrayLike, *, restart: bool = True) -> Outcome:
        """Play the learners' actions and the replies. A game whose episode has ended restarts instead.

        Without `restart` such a game stays as it is, and offers the draw.
        """
        if not self.dealt:
            raise InputError("No game is running. Call reset() first.")
        task, new = self.task, self.ended & restart
        chosen = checked_actions(actions, len(new), ignored=new)
        if not task.loses_on_illegal:
            refuse_illegal(chosen, np.where(new, -1, self._legal))
        regret = None
        if task.reward == "regret":
            legal = np.where(new, 1 << chosen, self._legal)
            regret = regret_penalties(self.states, legal, chosen, task.values, self.entries, self.players)
        if task.mixed_layouts:
            self._deal(new, None, None)
        rules = task.rules.blanks, task.rules.thresholds, self.entries
        playable = _forfeit_or_restart(
            self.states, *rules, self.seats, self._legal, new, not task.mixed_layouts, chosen
        )
        outcome = self._play_on(playable, new, moved=~new)
        return outcome if regret is None else outcome._replace(rewards=(0.0 - regret).astype(np.float32))

    def ask(self, policy: Policy) -> Ints:
        """A policy's action in each of the learners' seats, and the draw where the game is over."""
        actions, games = np.full(len(self.states), DRAW), np.flatnonzero(phases(self.states) != OVER)
        if len(games):
            actions[games] = ask(policy, *decisions_in(self.states, games, self.players), "the player")
        return actions

    def restart_ended(self) -> Outcome:
        """Restart the games whose episodes have ended, without a move in the others."""
        return self.reset(None, which=self.ended.copy())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that changes besides `states`, for a checkpoint. Write in place, then `replace_opponents`."""
        return {
            "seats": self.seats,
            "seating": self.places,
            "entries": self.entries,
            "legal": self._legal,
            "scores": self._scores,
            "ended": self.ended,
            "unpaid_luck": self._unpaid_luck,
        }

    def masks(self) -> Bools:
        return (self._legal[:, None] >> np.arange(N_ACTIONS) & 1).astype(np.bool_)

    def _enlist(self, opponents: Sequence[Opponent], leaving: list[Policy]) -> None:
        """`_seating` indexes `_policies`: those that only finish their games, then each opponent's own."""
        self.opponents, self._policies = list(opponents), leaving
        self._policy_of = np.empty((len(opponents), len(self.task.rules.rule_sets)), np.int64)
        for place, opponent in enumerate(opponents):
            distinct = {id(policy): policy for policy in opponent}
            indexes = {key: index for index, key in enumerate(distinct, len(self._policies))}
            self._policy_of[place] = [indexes[id(policy)] for policy in opponent]
            self._policies += distinct.values()
        self.weigh_opponents(None)

    def _deal(self, new: Bools, seeds: Seeds | None, options: Mapping[str, Any] | None) -> None:
        fresh = self.states[new]
        self.entries[new] = self.task.rules.start_games(fresh, seeds, options, self.task.mixed_layouts)
        self.states[new] = fresh

    def _play_on(self, actions: Ints, new: Bools, moved: Bools) -> Outcome:
        """Seat the `new` games, play `actions` and the replies, and pay the learners who have `moved`."""
        task, count, luck = self.task, len(self.states), None
        opponents = self._thresholds, self._policy_of, self.entries
        _seat(self.states, new, self.fixed_seats, *opponents, self.seats, self.places, self._seating)
        # If an opponent raises, its games stay on its move, and only a reset may follow.
        self.dealt = False
        if task.reward == "luck_free":
            self._unpaid_luck[new] = 0
            self._unpaid_luck += play_with_luck(
                self.states,
                actions,
                self._seating,
                self._policies,
                task.skip_forced,
                task.values,
                self.entries,
            )
            # The luck of the cards before the learner's first move is paid with that move.
            luck = np.where(moved, self._unpaid_luck, 0).astype(np.float32)
            self._unpaid_luck[moved] = 0
        else:
            names = ["the opponent"] * len(self._policies)
            play_policies(
                self.states, self._seating, self._policies, names, actions, skip_forced=task.skip_forced
            )
        self.dealt = True
        seen, masks = empty_decisions(count, self.players)
        rewards, flags = np.zeros(count, np.float32), np.zeros((3, count), np.bool_)
        _report(
            self.states,
            self.seats,
            new,
            moved,
            self._legal,
            self._scores,
            self.ended,
            seen,
            masks,
            rewards,
            flags,
        )
        encoded = seen if task.ranks is None else task.ranks.encode(seen, self.entries)
        return Outcome(
            encoded,
            masks,
            rewards if luck is None else rewards - luck,
            flags[0],
            flags[1],
            flags[2],
            seen,
            luck,
        )


@inlined
def offered_bits(game: State) -> int:
    """The learner's legal actions. A game that is over before its first move offers the draw."""
    return 1 << DRAW if game.phase == OVER else engine.legal_bits(game)


@kernel
def _forfeit_or_restart(
    states: States,
    blanks: States,
    thresholds: Ints,
    entries: Ints,
    seats: Int8s,
    legal: Ints,
    ended: Bools,
    deals: bool,
    actions: Ints,
) -> Ints:
    """Returns the actions that are still to be played, and NO_ACTION for the other games."""
    playable = np.full(len(states), NO_ACTION)
    for index in range(len(states)):
        game = states[index]
        if ended[index]:
            if deals:
                deal_next_game(states, index, blanks, thresholds, entries)
        elif not legal[index] >> actions[index] & 1:
            engine.forfeit(game, seats[index])
        elif game.phase != OVER:
            playable[index] = actions[index]
    return playable


@kernel
def _seat(
    states: States,
    new: Bools,
    fixed: Int8s,
    thresholds: Ints,
    policy_of: Ints,
    entries: Ints,
    seats: Int8s,
    places: Int8s,
    seating: Ints,
) -> None:
    for index in range(len(states)):
        if new[index]:
            game = states[index]
            key = derive(game.seed, LEARNER_SEAT)
            seats[index] = below(derive(key, 0), game.players) if fixed[index] == NOBODY else fixed[index]
            for seat in range(game.players):
                place = drawn_place(derive(key, 1 + seat), thresholds)
                places[index, seat], seating[index, seat] = place, policy_of[place, entries[index]]
            places[index, seats[index]] = seating[index, seats[index]] = CALLER


@kernel
def _report(
    states: States,
    seats: Int8s,
    new: Bools,
    moved: Bools,
    legal: Ints,
    scores: Doubles,
    ended: Bools,
    observations: Int8s,
    masks: Int8s,
    rewards: Floats,
    flags: Bools,
) -> None:
    """The rows of `flags` are terminated, truncated and illegal."""
    for index in range(len(states)):
        game = states[index]
        if new[index]:
            scores[index], ended[index] = 0.0, False
        elif moved[index]:
            score, over = engine.score(game, seats[index]), game.phase == OVER
            rewards[index], scores[index], ended[index] = score - scores[index], score, over
            flags[0, index], flags[1, index] = over and not game.truncated, over and game.truncated
            flags[2, index] = game.offender != NOBODY
        bits = legal[index] = offered_bits(game)
        write_observation(game, seats[index], observations, index)
        write_mask(bits, masks, index)

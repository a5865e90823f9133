"""Playing a run of deals, each once for every rotation of the seats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trash_agents.evaluation.marks import Marker
from trash_agents.solver import ExactValues
from trash_env.core.branches import step_to_stop
from trash_env.core.dealing import start_games
from trash_env.core.games import final_scores, movers, phases, truncated
from trash_env.core.seeds import game_seeds
from trash_env.core.state import States, is_chance, is_decision, new_states
from trash_env.core.values import ValueFunction, card_luck
from trash_env.indexes import FLIP, OVER
from trash_env.opponents.seating import decisions_in, play_policies
from trash_env.policy import Policy, ask
from trash_env.rules import Rules
from trash_env.support.arrays import Doubles, Int8s


class Played(NamedTuple):
    """Scores are deals by players: the share of the wins over all rotations, or a lone player's turns."""

    scores: Doubles
    truncated: int
    luck_free: Doubles | None = None
    marker: Marker | None = None


@dataclass(frozen=True)
class Rotation:
    rules: Rules
    policies: Sequence[Policy]
    names: Sequence[str]
    seed: int
    max_turns: int

    def play(self, deals: range) -> Played:
        states, seating = self._deal(deals)
        # A policy that fills several seats is asked once a step, not once a seat.
        firsts = [next(i for i, each in enumerate(self.policies) if each is one) for one in self.policies]
        play_policies(states, np.array(firsts, np.int8)[seating], self.policies, self.names)
        return Played(self._by_player(final_scores(states), seating), int(truncated(states).sum()))

    def play_judged(self, deals: range, values: ValueFunction, exact: ExactValues | None) -> Played:
        """The same games as `play`, a card at a time, to measure their luck and, given `exact`, mark them."""
        states, seating = self._deal(deals)
        players = self.rules.players
        luck, actions = np.zeros(seating.shape), np.zeros(len(states), np.int64)
        marker = Marker(exact, len(states)) if exact else None
        everyone = np.arange(len(states))
        while ((now := phases(states)) != OVER).any():
            if len(games := np.flatnonzero(is_chance(now))):
                luck[games] += card_luck(states.take(games), values, players)
            deciders = np.where(is_decision(now), seating[everyone, movers(states)], -1)
            choosing = np.zeros(len(states), np.bool_)
            for player, policy in enumerate(self.policies):
                if len(games := np.flatnonzero(deciders == player)):
                    seen, masks, legal, noise = decisions_in(states, games, players)
                    actions[games] = ask(policy, seen, masks, legal, noise, self.names[player])
                    choosing[games] = (legal & (legal - 1) != 0) & (now[games] != FLIP)  # flips are alike
            if marker and len(games := np.flatnonzero(choosing)):
                marker.mark(states, games, deciders[games], actions[games])
            step_to_stop(states, actions, False)
        scores = final_scores(states)
        raw, luck_free = self._by_player(scores, seating), self._by_player(scores - luck, seating)
        return Played(raw, int(truncated(states).sum()), luck_free, marker)

    def _deal(self, deals: range) -> tuple[States, Int8s]:
        """The games, and the player in each of their seats."""
        players = self.rules.players
        states = new_states(len(deals) * players, self.rules, self.max_turns)
        start_games(states, self.rules, np.repeat(game_seeds(self.seed, len(deals), deals.start), players))
        seats = np.arange(players, dtype=np.int8)
        return states, np.tile((seats - seats[:, None]) % players, (len(deals), 1))

    def _by_player(self, by_seat: Doubles, seating: Int8s) -> Doubles:
        if self.rules.players == 1:
            return -by_seat
        by_player = np.empty_like(by_seat)
        np.put_along_axis(by_player, seating, by_seat, axis=1)
        return by_player.reshape(-1, self.rules.players, self.rules.players).mean(axis=1)

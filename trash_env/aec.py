"""The PettingZoo AEC environment."""

import copy
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo.utils.env import AECEnv, AECIterable

from trash_env.cards import N_RANKS, RANK_BITS
from trash_env.core import engine
from trash_env.core.actions import checked_action, illegal_move, loses_on_illegal
from trash_env.core.dealing import skip_to_first_choices, start_games
from trash_env.core.games import seat_score
from trash_env.core.observation import observation_high, observe_seat, write_decision
from trash_env.core.seeds import checked_seed, game_seeds
from trash_env.core.state import DEFAULT_MAX_TURNS, MAX_CARDS, STATE, States, new_states
from trash_env.encoding import encoder, observation_box
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS, OVER
from trash_env.opponents.task import options_for_all_seats
from trash_env.render.modes import RENDER_FPS, RENDER_MODES, checked_render_mode, render_game
from trash_env.render.text import seat_names
from trash_env.rules import MAX_SLOTS, RulesLike, make_rules
from trash_env.support.arrays import Int8s
from trash_env.support.jit import kernel, without_dispatch
from trash_env.support.settings import switch

_GAME_OVER, _ILLEGAL = -1, -2


class TrashEnv(AECEnv):  # type: ignore[misc]
    """Trash for the agents `player_0`, `player_1`, ... as a PettingZoo AEC environment.

    It checks order and bounds itself, so it needs none of PettingZoo's wrappers, which would halve its speed.

    Args:
        rules: A preset's name, a TOML file, a dict of options or `Rules`.
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        illegal: What a masked-out action does: `"raise"` an `IllegalMove`, or `"lose"` the game.
        max_turns: A round that nobody has finished after this many turns truncates the game.
        encoding: `"raw"` for the int8 observation; `"ranks"` or `"ranks+rules"` for float features.
        skip_forced: Ask a player only where more than one action is legal.
        **options: Options of the rules, such as `players=3`.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "trash_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike = "classic",
        *,
        render_mode: str | None = None,
        illegal: str = "raise",
        max_turns: int = DEFAULT_MAX_TURNS,
        encoding: str = "raw",
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        own = ("render_mode", "illegal", "max_turns", "encoding", "skip_forced")
        self.rules = make_rules(rules, **options_for_all_seats(options, own))
        self._ranks, self._skips = encoder(encoding, self.rules), switch(skip_forced, "skip_forced")
        self.render_mode = checked_render_mode(render_mode)
        self._loses = loses_on_illegal(illegal)
        self._states = new_states(1, self.rules, max_turns)
        self._dealt = False
        players = self.rules.players
        self.possible_agents = seat_names(players)
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        high = observation_high(players)
        # `step` leaves the next mover's view here, which saves `last` a call into the engine.
        self._seen, self._mask = np.zeros_like(high), np.zeros(N_ACTIONS, np.int8)
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(self.rules, self._ranks),
                action_mask=spaces.Box(0, 1, (N_ACTIONS,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(N_ACTIONS) for agent in self.possible_agents}
        hidden = np.full(players * MAX_SLOTS + MAX_CARDS, N_RANKS, np.int8)
        self.state_space = spaces.Box(0, np.concatenate([high, hidden]), dtype=np.int8)

    def __copy__(self) -> "TrashEnv":
        return copy.deepcopy(self)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game. `options` may give the first round's `deck`, `sizes` and `first`."""
        seeds = None if seed is None and self._dealt else game_seeds(checked_seed(seed), 1)
        start_games(self._states, self.rules, seeds, options)
        if self._skips:
            skip_to_first_choices(self._states)
        self._dealt = True
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self._states["seat"][0]]
        self._seen_by: str | None = None
        self._skip_agent_selection = None
        # A lone player is paid at every step, and several only at the end.
        self._no_rewards = dict(self.rewards) if len(self.agents) > 1 else None
        self._scores = [0.0] * len(self.agents)
        if self.render_mode == "human":
            self.render()

    # agent_iter and last do what PettingZoo's own do, in fewer calls.
    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        if not self._dealt:
            raise _not_reset()
        return _AgentsInTurn(self, max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise _not_reset()
        agent, observation = self.agent_selection, None
        # A subclass or a wrapper may have its own `observe`.
        if observe and agent is self._seen_by and getattr(self.observe, "__func__", None) is _OWN_OBSERVE:
            observation = {"observation": self._seen.copy(), "action_mask": self._mask.copy()}
        elif observe:
            observation = self.observe(agent)
        return (
            observation,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def observe(self, agent: str) -> dict[str, Any]:
        if not self._dealt:
            raise _not_reset()
        if agent not in self._seats:
            raise InputError(f"Unknown agent {agent!r}. Choose from: {', '.join(self._seats)}.")
        seen: dict[str, Any] = observe_seat(self._states, self._seats[agent], len(self._seats))
        if self._ranks is not None:
            seen["observation"] = self._ranks.encode(seen["observation"][None])[0]
        return seen

    def step(self, action: Any) -> None:
        if not self.agents:
            raise _not_reset()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        number = action if type(action) is int and 0 <= action < N_ACTIONS else checked_action(action)
        seat = _direct_step()(self._states, number, self._loses, self._skips, self._seen, self._mask)
        if seat == _ILLEGAL and not self._loses:
            raise illegal_move(number, _legal_bits(self._states), agent)
        self._cumulative_rewards[agent] = 0.0
        if seat < 0 or self.rewards != self._no_rewards:
            self._pay()
        if seat >= 0:
            self.agent_selection = agent = self.agents[seat]
            self._seen_by = agent if self._ranks is None else None
        else:
            self._end(agent if seat == _ILLEGAL else None)
        if self.render_mode == "human":
            self.render()

    def state(self) -> Int8s:
        """For a centralised critic: `player_0`'s raw observation, the face-down cards and the stock."""
        if not self._dealt:
            raise _not_reset()
        seen = observe_seat(self._states, 0, self.rules.players)["observation"]
        game, players = self._states[0], self.rules.players
        face_down = game["face_down"][:players, None] >> np.arange(MAX_SLOTS) & 1
        slots = face_down * (1 + (game["slot_cards"][:players] & RANK_BITS))
        stock = 1 + (game["cards"][game["stock_at"] : game["n_cards"]] & RANK_BITS)
        return np.concatenate([seen, slots.ravel(), stock, np.zeros(MAX_CARDS - len(stock))]).astype(np.int8)

    def render(self) -> Any:
        if not self._dealt:
            raise _not_reset()
        return render_game(self._states, 0, self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo wants this beside `render`."""

    def _was_dead_step(self, action: Any) -> None:
        if action is None:
            # Where a wrapper has ended only some agents, the others cannot play on without them.
            self.truncations |= {agent: True for agent in self.agents if not self.terminations[agent]}
        super()._was_dead_step(action)

    def _pay(self) -> None:
        scores = [seat_score(self._states, seat) for seat in range(len(self.agents))]
        self.rewards = {agent: scores[seat] - self._scores[seat] for agent, seat in self._seats.items()}
        self._scores = scores
        self._accumulate_rewards()

    def _end(self, offender: str | None) -> None:
        self._seen_by = None
        truncated = bool(self._states["truncated"][0])
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.terminations = dict.fromkeys(self.agents, not truncated)
        if offender:
            self.infos = {agent: {"illegal_move": True, "offender": offender} for agent in self.agents}


_OWN_OBSERVE = TrashEnv.observe


class _AgentsInTurn(AECIterable):  # type: ignore[misc]
    def __iter__(self) -> Iterator[str]:
        env, count = self.env, self.max_iter
        while env.agents and count > 0:
            count -= 1
            yield env.agent_selection


def _not_reset() -> InputError:
    return InputError("No game is running. Call reset() first.")


@kernel
def _step(states: States, action: int, loses: bool, skips: bool, seen: Int8s, mask: Int8s) -> int:
    """Play the action if it is legal. Returns the seat to move next, _GAME_OVER or _ILLEGAL."""
    game = states[0]
    if not engine.legal_bits(game) >> action & 1:
        if loses:
            engine.forfeit(game, game.seat)
        return _ILLEGAL
    engine.play(game, action)
    if skips:
        engine.play_to_choice(game)
    write_decision(game, seen.reshape(1, len(seen)), mask, 0)
    return _GAME_OVER if game.phase == OVER else game.seat


@functools.cache
def _direct_step() -> Callable[[States, int, bool, bool, Int8s, Int8s], int]:
    return without_dispatch(
        _step, np.zeros(1, STATE), 0, False, False, np.zeros(1, np.int8), np.zeros(1, np.int8)
    )


@kernel
def _legal_bits(states: States) -> int:
    return engine.legal_bits(states[0])

"""The measures of the peers. speed.py runs each in a process of its own, in the peers' environment."""

import random
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from timing import GAMES, Work, aec_play, answer

_STEPS_A_CALL = 32


def pgx_leduc() -> Work:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def one_step(state: Any, key: Any) -> tuple[Any, Any]:
        choosing, stepping = jax.random.split(key)
        actions = act_randomly(choosing, state.legal_action_mask)
        state = step(state, actions, jax.random.split(stepping, GAMES))
        # Used, so that the compiler cannot leave the observations out.
        return state, state.observation.sum()

    @jax.jit
    def steps(state: Any, key: Any) -> tuple[Any, Any, Any]:
        keys = jax.random.split(key, _STEPS_A_CALL + 1)
        return *jax.lax.scan(one_step, state, keys[1:]), keys[0]

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, GAMES))

    def work() -> int:
        nonlocal state, key
        state, _, key = jax.block_until_ready(steps(state, key))
        return GAMES * _STEPS_A_CALL

    work()
    return work


def tictactoe() -> Work:
    return aec_play(pettingzoo.make("aec", "classic/tictactoe-v3"))


def crazy_eights() -> Work:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("crazy_eights")
    observation = make_observation(game)

    def work() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                observation.set_from(state, state.current_player())
                state.legal_actions_mask()
                decisions += 1
            legal = state.legal_actions()
            state.apply_action(legal[int(random.random() * len(legal))])
        return decisions

    return work


class _LeducSeat(gymnasium.Env[Any, Any]):
    """One seat of PettingZoo's Leduc against random play."""

    def __init__(self) -> None:
        self._game = pettingzoo.make("aec", "classic/leduc_holdem-v4")
        self._learner = self._game.possible_agents[0]
        self.observation_space = self._game.observation_space(self._learner)["observation"]
        self.action_space = self._game.action_space(self._learner)

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        while True:
            self._game.reset()
            observation, _, over, _, _ = self._replies()
            if not over:
                return observation, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._game.step(action)
        return self._replies()

    def action_masks(self) -> Any:
        return self._seen["action_mask"]

    def _replies(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game = self._game
        while game.agent_selection != self._learner and not game.terminations[self._learner]:
            game.step(random.choice(np.flatnonzero(game.last()[0]["action_mask"])))
        self._seen = game.observe(self._learner)
        return (
            self._seen["observation"],
            game.rewards[self._learner],
            game.terminations[self._learner],
            False,
            {},
        )


def ppo_leduc() -> Work:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    from trash_agents.training.recipe import read_recipe

    torch.set_num_threads(1)
    ours = read_recipe("ppo").ppo
    model = MaskablePPO(
        "MlpPolicy",
        DummyVecEnv([_LeducSeat] * ours.games),
        n_steps=ours.horizon,
        batch_size=ours.batch_size,
        n_epochs=ours.epochs,
        policy_kwargs={"net_arch": list(ours.hidden)},
        device="cpu",
    )

    def work() -> int:
        model.learn(ours.games * ours.horizon, reset_num_timesteps=False)
        return ours.games * ours.horizon

    return work


if __name__ == "__main__":
    answer({each.__name__: each for each in (pgx_leduc, tictactoe, crazy_eights, ppo_leduc)})

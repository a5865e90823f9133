"""Plain MaskablePPO on the Gymnasium env. `trash-env train ppo` does this much faster, on a native VecEnv."""

import argparse

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import trash_agents

# One short round an episode gives a far clearer signal than a whole match.
TABLE = {"rules": "classic", "layout": 5, "shrink": False}


def make_env():
    return gymnasium.make("trash_env:Trash-v0", opponent="random", **TABLE)


class Player:
    """It samples its moves: an untrained network's favourite move can be the right one by chance."""

    def __init__(self, model):
        self.model = model

    def act(self, observations, masks):
        return self.model.predict(observations, action_masks=masks)[0]


def report(label, model):
    found = trash_agents.evaluate([Player(model), "random"], matches=10_000, seed=0, luck_free=False, **TABLE)
    low, high = found.players[0].ci95
    print(
        f"{label}: wins {found.players[0].win_rate:.1%} against random (95% interval {low:.1%} to {high:.1%})"
    )


if __name__ == "__main__":  # SubprocVecEnv's workers import this file
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subprocesses", action="store_true", help="step two envs, each in its own process")
    options = parser.parse_args()

    envs = SubprocVecEnv([make_env] * 2) if options.subprocesses else DummyVecEnv([make_env] * 32)
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        n_steps=2048 // envs.num_envs,
        batch_size=512,
        n_epochs=4,
        learning_rate=1e-3,
        seed=options.seed,
        device="cpu",
    )
    report("Untrained", model)
    model.learn(options.steps)
    report("Trained", model)
    envs.close()

"""Tianshou's multi-agent DQN learns on the AEC env until it beats `random`. Needs `pip install tianshou`."""

import argparse
import logging
import sys

import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import trash_agents
import trash_env

# One short round an episode gives a far clearer signal than a whole match.
RULES = {"rules": "classic", "layout": 5, "shrink": False}
GAMES = 64
EPOCHS = 10


def make_env():
    return PettingZooEnv(trash_env.env(**RULES))


class Player:
    """The network's best legal move, in the form that `evaluate` takes."""

    def __init__(self, network):
        self.network = network

    def act(self, observations, masks):
        with torch.no_grad():
            values, _ = self.network(observations.astype(np.float32))
        return np.where(masks, values.numpy(), -np.inf).argmax(axis=1)


def interval(label, network, seed):
    players = [Player(network), "random"]
    mine = trash_agents.evaluate(players, matches=20_000, seed=seed, luck_free=False, **RULES).players[0]
    low, high = mine.ci95
    print(f"{label}: wins {mine.win_rate:.1%} against random (95% interval {low:.1%} to {high:.1%})")
    return low, high


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
np.random.seed(seed)
torch.manual_seed(seed)
logging.getLogger("tianshou").setLevel(logging.ERROR)  # it warns whenever returns come one for each seat

env = make_env()
network = Net(state_shape=env.observation_space["observation"].shape, action_shape=12, hidden_sizes=[64])
# An untrained network may favour the right move by chance. With all values equal, this one only draws.
torch.nn.init.zeros_(network.model.model[-1].weight)
torch.nn.init.zeros_(network.model.model[-1].bias)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.5)
# Tianshou's next observation is that of whoever moves next, so its value may be the opponent's.
# A horizon longer than a round takes the real result instead.
learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-4), gamma=1.0, n_step_return_horizon=100)
self_play = MultiAgentOffPolicyAlgorithm(algorithms=[learner, learner], env=env)

envs = DummyVectorEnv([make_env] * GAMES)
envs.seed(seed * GAMES)
buffer = VectorReplayBuffer(500_000, GAMES)
collector = Collector(self_play, envs, buffer, exploration_noise=True)
collector.reset()

interval("Untrained", network, seed)
for epoch in range(1, EPOCHS + 1):
    with policy_within_training_step(self_play.policy):
        collector.collect(n_step=400 * GAMES)
        for _ in range(150):
            self_play.update(buffer, sample_size=1024)
    low, _ = interval(f"After {collector.collect_step:,} steps", network, seed + epoch)
    # Well clear of a half, so that looking after every epoch cannot make luck pass for learning.
    if low > 0.52:
        break
else:
    sys.exit("It did not beat random.")

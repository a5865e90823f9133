"""Masked PPO in one file, in CleanRL's manner, on Gymnasium's vector env. It is evaluated and exported."""

import argparse

import gymnasium
import torch
from gymnasium.vector import AutoresetMode
from torch import nn
from torch.distributions import Categorical

import trash_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--reward", default="regret", help="which uses the oracle; or luck_free, or outcome")
parser.add_argument("--out", default="mine.mjs", help="a .mjs, .onnx or .safetensors file")
args = parser.parse_args()

NUM_ENVS, NUM_STEPS, MINIBATCHES, EPOCHS = 512, 8, 8, 2
LEARNING_RATE, GAE_LAMBDA, CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT, MAX_GRAD_NORM = 3e-3, 0.8, 0.2, 0.5, 0.01, 0.5
GAMMA = 0.0 if args.reward == "regret" else 1.0  # a move's regret already counts all that follows it


def mlp(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, outputs)
    )


class Agent(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.actor, self.critic = mlp(inputs, actions), mlp(inputs, 1)

    def forward(self, features, mask):
        """The policy over the legal actions, and the value."""
        logits = self.actor(features).masked_fill(~mask, -1e8)
        return Categorical(logits=logits, validate_args=False), self.critic(features)[:, 0]


torch.manual_seed(args.seed)
torch.set_num_threads(1)
# An episode is one round of any size, and a step is a real choice. Such a policy plays whole matches too.
envs = gymnasium.make_vec(
    "trash_env:Trash-v0",
    NUM_ENVS,
    rules="locked",
    shrink=False,
    mixed_layouts=True,
    skip_forced=True,
    opponent="counter",
    encoding="ranks",
    reward=args.reward,
    autoreset_mode=AutoresetMode.SAME_STEP,  # so that no step is spent on restarting a game
)
agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5)

observation, info = envs.reset(seed=args.seed * NUM_ENVS)
features, mask = torch.tensor(observation), torch.tensor(info["action_mask"] != 0)
updates = max(args.steps // (NUM_ENVS * NUM_STEPS), 1)
for update in range(updates):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)

    # Collect a rollout.
    rollout = []
    with torch.no_grad():
        for _ in range(NUM_STEPS):
            policy, value = agent(features, mask)
            action = policy.sample()
            observation, reward, terminated, truncated, info = envs.step(action.numpy())
            outcome = torch.tensor(reward), torch.tensor(~(terminated | truncated))
            rollout.append((features, mask, action, policy.log_prob(action), value, *outcome))
            features, mask = torch.tensor(observation), torch.tensor(info["action_mask"] != 0)
        next_value = agent(features, mask)[1]
    *batch, values, rewards, goes_on = map(torch.stack, zip(*rollout, strict=True))

    # Generalised advantage estimation.
    advantages, advantage = torch.zeros_like(rewards), 0
    for step in reversed(range(NUM_STEPS)):
        delta = rewards[step] + GAMMA * goes_on[step] * next_value - values[step]
        advantages[step] = advantage = delta + GAMMA * GAE_LAMBDA * goes_on[step] * advantage
        next_value = values[step]
    batch = [each.flatten(0, 1) for each in (*batch, advantages, advantages + values)]

    # Descend the clipped objective.
    for _ in range(EPOCHS):
        for rows in torch.randperm(NUM_ENVS * NUM_STEPS).chunk(MINIBATCHES):
            seen, legal, action, old_log_prob, advantage, target = (each[rows] for each in batch)
            policy, value = agent(seen, legal)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
            value_loss = (value - target).square().mean()
            loss = policy_loss + VALUE_WEIGHT * value_loss - ENTROPY_WEIGHT * policy.entropy().mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRAD_NORM)
            optimizer.step()
    if (update + 1) % max(updates // 10, 1) == 0:
        print(f"{(update + 1) * NUM_ENVS * NUM_STEPS:>10,} steps: mean reward {rewards.mean():.4f}")

# greedy takes every usable discard too, so only the wilds can make the agent stronger.
found = trash_agents.evaluate([agent, "greedy"], "locked", 1000, seed=0, marks=False)
low, high = found.players[0].luck_free.ci95
print(f"Against greedy it wins {low:.1%} to {high:.1%} of matches (95% interval, luck-free).")
print(f"Wrote {trash_agents.export(agent, args.out, 'locked')[0]}")

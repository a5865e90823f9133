"""A whole self-play learner in one file: actor-critic on `Batch`, from the win alone, with a regret curve."""

import argparse

import numpy as np
import torch
from torch import nn

import trash_agents
import trash_env

RULES = trash_env.make_rules("locked", shrink=False)
GAMES, HORIZON, TRACE, LEARNING_RATE = 512, 8, 0.8, 0.004
BLOCK = 11  # features for each rank, with two players and one pack


class Network(nn.Module):
    """Logits and the mover's value. All ten slots share one scorer, which sees only that rank's block."""

    def __init__(self, inputs):
        super().__init__()
        self.scorer = nn.Linear(BLOCK, 1)
        self.piles = nn.Parameter(torch.zeros(1, 2))
        self.critic = nn.Sequential(nn.Linear(inputs - 10 * BLOCK, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, features):
        blocks, rest = features[:, : 10 * BLOCK].reshape(-1, 10, BLOCK), features[:, 10 * BLOCK :]
        logits = torch.cat([self.piles.expand(features.shape[0], 2), self.scorer(blocks)[:, :, 0]], dim=1)
        return logits, self.critic(rest)[:, 0]


def evaluate(network, step):
    """The mover's policy, and each game's value for seat 0. One player often moves several times running."""
    logits, value = network(torch.from_numpy(step.observation))
    legal, sign = torch.from_numpy(step.action_mask != 0), torch.from_numpy(1 - 2 * step.seat).float()
    return torch.distributions.Categorical(logits=logits.masked_fill(~legal, -1e9)), sign * value, sign


def train(network, batch, updates):
    """Yields the number of updates done, after each."""
    optimiser, step = torch.optim.Adam(network.parameters(), LEARNING_RATE), batch.reset()
    for update in range(updates):
        history = []
        for _ in range(HORIZON):
            policy, value, sign = evaluate(network, step)
            actions = policy.sample()
            step = batch.step(actions.numpy())
            history.append((policy.log_prob(actions), value, sign, step))
        loss, target = 0, evaluate(network, step)[1].detach()
        for log_chance, value, sign, after in reversed(history):
            target = torch.where(torch.from_numpy(after.done), torch.from_numpy(after.rewards[:, 0]), target)
            advantage = sign * (target - value.detach())
            loss += ((target - value) ** 2 - advantage * log_chance).mean()
            target = TRACE * target + (1 - TRACE) * value.detach()  # the λ-return
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield update + 1


def positions_of_random_play():
    batch, random = (
        trash_env.Batch(1000, RULES, seed=0, skip_forced=True),
        trash_agents.load("random", RULES, 0),
    )
    steps = [batch.reset()]
    for _ in range(10):
        steps.append(batch.step(random.act(steps[-1].observation, steps[-1].action_mask)))
    return np.concatenate([s.observation for s in steps]), np.concatenate([s.action_mask for s in steps])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="export the network to this .onnx file")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)

    # The oracle only marks the learner, and never teaches it.
    observations, masks = positions_of_random_play()
    action_values = trash_agents.oracle(RULES).action_values(observations, masks)

    def report(label, player):
        actions = trash_agents.load(player, RULES).act(observations, masks)
        chosen = action_values[np.arange(len(actions)), actions]
        regret = 100 * (np.nanmax(action_values, axis=1) - chosen).mean()
        print(f"{label:>12}  {regret:.4f}  {'#' * min(round(200 * regret), 60)}")

    print("Regret: the points of a round's win given away by one choice, on average")
    report("greedy", "greedy")
    report("counter", "counter")
    batch = trash_env.Batch(GAMES, RULES, options.seed, encoding="ranks", skip_forced=True)
    network = Network(trash_env.rank_features(observations, RULES).shape[1])
    report("update 0", network)
    for done in train(network, batch, options.updates):
        if done % max(options.updates // 10, 1) == 0:
            report(f"update {done}", network)
    if options.out:
        print(f"Wrote {trash_agents.export(network, options.out, RULES)[0]}")

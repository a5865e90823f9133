"""MaskablePPO learns where a wild goes, from winning and losing alone. Then it is evaluated and exported."""

import argparse

from sb3_contrib import MaskablePPO

import trash_agents
from trash_agents.sb3 import RankPolicy, RegretCallback, VecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=400_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--reward", default="outcome", help="or luck_free or regret, which use the oracle")
parser.add_argument("--out", help="export the model to this .safetensors, .onnx or .mjs file")
options = parser.parse_args()

# One round an episode gives a far clearer signal than a whole match.
envs = VecEnv(
    512,
    rules="locked",
    shrink=False,
    mixed_layouts=True,
    opponent="counter",
    encoding="ranks",
    skip_forced=True,
    reward=options.reward,
)
model = MaskablePPO(
    RankPolicy,
    envs,
    n_steps=16,
    batch_size=1024,
    n_epochs=1,
    learning_rate=lambda left: 3e-3 * max(left, 0),
    gamma=1.0,
    gae_lambda=0.8,
    seed=options.seed,
    device="cpu",
)
print("Regret in a match, in points; the solver bot has none:")
model.learn(options.steps, callback=RegretCallback(every=100_000, rules="locked", verbose=1))

# greedy takes every usable discard too, so only the wilds can make the model stronger.
found = trash_agents.evaluate([model, "greedy"], "locked", 1000, seed=0, marks=False)
low, high = found.players[0].luck_free.ci95
print(f"Against greedy it wins {low:.1%} to {high:.1%} of matches (95% interval, luck-free).")
if options.out:
    print(f"Wrote {trash_agents.export(model, options.out, 'locked')[0]}")

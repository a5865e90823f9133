"""The mean and variance of the luck-free return beside the outcome's, and the share of forced decisions."""

import gymnasium
import numpy as np

import trash_agents
import trash_env

GAMES = 20_000


def returns(rules: trash_env.Rules, **settings: str) -> np.ndarray:
    """Of each game's first episode, with counter in both seats."""
    envs = gymnasium.make_vec(
        "trash_env:Trash-v0", GAMES, rules=rules, opponent="counter", seat=0, skip_forced=True, **settings
    )
    policy = trash_agents.load("counter", rules)
    observations, infos = envs.reset(seed=0)
    totals, running = np.zeros(GAMES), np.ones(GAMES, bool)
    while running.any():
        observations, rewards, terminated, _, infos = envs.step(
            policy.act(observations, infos["action_mask"])
        )
        totals += rewards * running
        running &= ~terminated
    return totals


def forced_share(preset: str) -> float:
    batch, bot = trash_env.Batch(4096, preset, seed=0), trash_agents.load("random", preset, seed=0)
    step, shares = batch.reset(), []
    for _ in range(2000):
        step = batch.step(bot.act(step.observation, step.action_mask))
        shares.append(np.mean(step.action_mask.sum(axis=1) == 1))
    return float(np.mean(shares))


def main() -> None:
    print("| rules | reward | mean return | variance |\n|---|---|---|---|")
    for preset in ("classic", "family"):
        rules = trash_env.make_rules(preset, shrink=False)
        print(f"| `{preset}` | the exact value | {2 * trash_agents.solve(rules).match - 1:.5f} | |")
        for label, settings in {
            "outcome": {},
            "luck-free, exact values": {"reward": "luck_free"},
            "luck-free, `hard`'s network": {"reward": "luck_free", "values": "hard"},
        }.items():
            found = returns(rules, **settings)
            margin = 1.96 * found.std() / GAMES**0.5
            print(f"| | {label} | {found.mean():.5f} ± {margin:.5f} | {found.var():.2g} |")
    print({preset: round(forced_share(preset), 3) for preset in ("classic", "school", "family", "locked")})


if __name__ == "__main__":
    main()

"""Small networks and quick training runs for the tests."""

import functools
import tempfile
from pathlib import Path

import numpy as np

import trash_agents
import trash_env
from trash_agents.network.policy_file import PolicyFile, PolicyInfo

TINY = {"games": 16, "horizon": 8, "batch_size": 64, "steps": 128 * 6, "points": 0, "layout": 3}
_FOLDER = tempfile.TemporaryDirectory()


def as_flags(settings):
    return " ".join(f"--set {key}={value}" for key, value in settings.items())


def random_policy(rules, architecture="lookahead", seed=0):
    info = PolicyInfo(rules=rules, architecture=architecture, hidden=(16,))
    random = np.random.default_rng(seed)
    shapes = info.shapes().items()
    return PolicyFile(info, {name: random.normal(0, 0.3, shape).astype("f4") for name, shape in shapes})


@functools.cache
def hard_path(preset, players):
    """`hard` as a file for this one table. It lasts as long as the process."""
    path = Path(_FOLDER.name, f"{preset}-{players}.safetensors")
    return trash_agents.export("hard", path, preset, players=players)[0]


def decisions(rules, games=64, steps=40):
    """Observations and masks from random play."""
    batch, random = trash_env.Batch(games, rules, seed=0), np.random.default_rng(0)
    seen = [batch.reset()]
    for _ in range(steps):
        seen.append(batch.step((seen[-1].action_mask * (1 + random.random((games, 12)))).argmax(axis=1)))
    return np.concatenate([s.observation for s in seen]), np.concatenate([s.action_mask for s in seen])


def same_weights(first, second):
    first, second = (PolicyFile.read(folder / "policy.safetensors").weights for folder in (first, second))
    return all(np.array_equal(first[name], second[name]) for name in first)

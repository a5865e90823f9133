"""Real positions on which an export is checked."""

from typing import Any

import numpy as np

from trash_env.batch import Batch, batch_states
from trash_env.indexes import AT_PHASE, AT_RESTOCK, AT_SEATS, AT_WINNER
from trash_env.position import position_of
from trash_env.rules import RulesLike
from trash_env.support.arrays import Int8s


def sample_positions(rules: RulesLike, count: int, seed: int) -> list[tuple[dict[str, Any], Int8s, Int8s]]:
    """Positions from random play, each with the observation and mask that the engine gave for it.

    Rare kinds of decision are favoured, so that a small sample tests another program well.
    """
    batch, generator = Batch(max(count, 64), rules, seed), np.random.default_rng(seed)
    step, found = batch.reset(), []
    # Half of the games never take a discard, which is how stocks run out.
    weights = np.ones(step.action_mask.shape)
    weights[::2, 1] = 0
    for _ in range(300):
        step = batch.step((step.action_mask * weights * (1 + generator.random(weights.shape))).argmax(axis=1))
        games = generator.choice(len(batch), max(count // 16, 16), replace=False)
        found.append((batch_states(batch, games), step.observation[games], step.action_mask[games]))
    states, observations, masks = map(np.concatenate, zip(*found, strict=True))
    reshuffled = observations[:, AT_RESTOCK:AT_SEATS].any(axis=1)
    traits = (observations[:, AT_PHASE], observations[:, AT_WINNER] == 0, ~reshuffled, masks.sum(axis=1) == 1)
    _, kinds, sizes = np.unique(np.stack(traits, axis=1), axis=0, return_inverse=True, return_counts=True)
    chances = 1 / (len(sizes) * sizes[kinds.ravel()])
    chosen = generator.choice(len(states), count, replace=False, p=chances)
    return [(position_of(states, batch.rules, row), observations[row], masks[row]) for row in chosen]

"""The `rank` architecture as it is played."""

import numpy as np

from trash_agents.network.dense import BLOCK, LINEAR, TILE, dense, packed, padded
from trash_agents.network.models import RankNetwork, blocks_and_rest
from trash_agents.network.ops import NumpyOps, Weights
from trash_env.encoding import RankEncoding
from trash_env.indexes import N_ACTIONS
from trash_env.support.arrays import Floats

# Rows a pass: few enough for every layer's output to stay in the processor's cache.
_ROWS = 128
_UNSHARED = np.empty((0, 1, BLOCK), np.float32)


class CompiledRanks(RankNetwork):
    """`RankNetwork` on the layers of `dense.py`, so that a row's result does not depend on its batch."""

    def __init__(self, weights: Weights, encoding: RankEncoding, activation: str) -> None:
        super().__init__(NumpyOps(), weights, encoding.players)
        self._rank_width, self._activation = encoding.rank_width, activation
        names = {name.partition(".")[0] for name in weights}
        self._layers = {name: packed(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names}

    def linear(self, name: str, inputs: Floats) -> Floats:
        layer, rows = self._layers[name], inputs.reshape(-1, inputs.shape[-1])
        wide = np.zeros((padded(len(rows), TILE), 1, padded(rows.shape[1])), np.float32)
        wide[: len(rows), 0, : rows.shape[1]] = rows
        out = np.empty((len(wide), 1, layer.shape[1]), np.float32)
        dense(wide, layer, _UNSHARED, LINEAR, 1, out)
        return out[: len(rows), 0, : len(self.weights[f"{name}.bias"])].reshape(*inputs.shape[:-1], -1)

    def __call__(self, features: Floats) -> Floats:
        logits = np.empty((len(features), N_ACTIONS), np.float32)
        for start in range(0, len(features), _ROWS):
            blocks, rest = blocks_and_rest(features[start : start + _ROWS], self._rank_width)
            logits[start : start + _ROWS] = self.logits(blocks, self.summary(blocks, rest), self._activation)
        return logits

"""Trained policies at the table."""

from abc import abstractmethod

import numpy as np

from trash_agents.network.compiled import CompiledLookahead, CompiledOps
from trash_agents.network.models import Mlp, RankNetwork, blocks_and_rest
from trash_agents.network.policy_file import PolicyFile
from trash_env.indexes import FIRST_SLOT, N_ACTIONS
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Floats, Int8s, Ints, Seeds
from trash_env.support.intrinsics import nonzero_bits
from trash_env.support.jit import kernel

# Rows a pass: few enough for every layer's output to stay in the processor's cache.
_ROWS = 192
# The lowest action of each set of them, as bits.
_LOWEST = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(1 << N_ACTIONS)], np.int8)


class NetworkPolicy(BasePolicy):
    """Plays its best legal action, or the lowest of several that are level, and so needs no randomness."""

    @abstractmethod
    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        """Rows by actions. Those of illegal actions mean nothing."""

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions, rows = np.empty(len(masks), np.int64), np.empty(len(masks), np.int64)
        rows = rows[: _find_choices(masks, actions, rows)]
        if len(rows):
            _choose(self.logits(observations.take(rows, 0), masks.take(rows, 0)), masks, rows, actions)
        return actions


class LookaheadPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file.playing(rules)
        self._network = CompiledLookahead(*self.file.lookahead_weights(), rules.can_tie)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        return self._network.logits(observations, masks)

    def outcomes(self, observations: Int8s) -> Floats:
        """`LookaheadNetwork.round_outcomes` for each row."""
        return self._network.outcomes(observations)


class EncodedPolicy(NetworkPolicy):
    """An MLP or a rank network, on any encoding."""

    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file.playing(rules)
        self._weights = CompiledOps.prepared(self.file.weights)
        self._ranks = file.info.ranks(rules)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        logits = np.empty((len(observations), N_ACTIONS), np.float32)
        for start in range(0, len(logits), _ROWS):
            logits[start : start + _ROWS] = self._logits(observations[start : start + _ROWS])
        return logits

    def _logits(self, observations: Int8s) -> Floats:
        info = self.file.info
        inputs = observations if info.encoding == "raw" else self._ranks.encode(observations)
        if info.architecture == "mlp":
            return Mlp(CompiledOps(), self._weights).logits(inputs, info.activations)
        network = RankNetwork(CompiledOps(), self._weights, self.rules.players)
        blocks, rest = blocks_and_rest(inputs, self._ranks.rank_width)
        return network.logits(blocks, network.summary(blocks, rest), info.activations[0])


def policy_of(file: PolicyFile, rules: Rules) -> LookaheadPolicy | EncodedPolicy:
    return (LookaheadPolicy if file.info.architecture == "lookahead" else EncodedPolicy)(file, rules)


@kernel
def _find_choices(masks: Int8s, actions: Ints, rows: Ints) -> int:
    """Write each row's lowest legal action. List and count the rows with several, those of a pile first."""
    count = 0
    for of_slots in range(2):
        for row in range(len(masks)):
            legal = nonzero_bits(masks, row * N_ACTIONS, N_ACTIONS)
            actions[row] = _LOWEST[legal]
            if count < len(rows):
                rows[count] = row
            count += (legal & (legal - 1) != 0) & ((legal >> FIRST_SLOT != 0) == of_slots)
    return count


@kernel
def _choose(logits: Floats, masks: Int8s, rows: Ints, actions: Ints) -> None:
    for index in range(len(rows)):
        row = rows[index]
        best, highest = actions[row], np.float32(-np.inf)
        for action in range(N_ACTIONS):
            better = (masks[row, action] != 0) & (logits[index, action] > highest)
            best, highest = action if better else best, logits[index, action] if better else highest
        actions[row] = best

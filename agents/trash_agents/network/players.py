"""Trained policies at the table."""

from abc import abstractmethod

import numpy as np

from trash_agents.network.compiled import CompiledLookahead, CompiledMlp
from trash_agents.network.compiled_ranks import CompiledRanks
from trash_agents.network.features import FeatureSpec
from trash_agents.network.policy_file import PolicyFile
from trash_env.indexes import FIRST_SLOT, N_ACTIONS
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Floats, Int8s, Ints, Seeds
from trash_env.support.intrinsics import nonzero_bits
from trash_env.support.jit import kernel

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


class MlpPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._network = CompiledMlp(file.weights, file.info.activations)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        return self._network.logits(observations)


class LookaheadPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._network = CompiledLookahead(
            file.weights, FeatureSpec.of(rules, file.info.training_rules), rules
        )

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        return self._network.logits(observations, masks)

    def outlooks(self, observations: Int8s) -> Floats:
        """`LookaheadNetwork.round_outlook` for each row."""
        return self._network.outlooks(observations)


class RanksPolicy(NetworkPolicy):
    """An MLP or a rank network on the `ranks` encoding."""

    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file, info = file, file.info
        self._encoding = info.ranks(rules)
        self._network = (
            CompiledMlp(file.weights, info.activations).logits
            if info.architecture == "mlp"
            else CompiledRanks(file.weights, self._encoding, info.activations[0])
        )

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        return self._network(self._encoding.encode(observations))


def policy_of(file: PolicyFile, rules: Rules) -> MlpPolicy | LookaheadPolicy | RanksPolicy:
    if file.info.encoding == "ranks":
        return RanksPolicy(file, rules)
    return MlpPolicy(file, rules) if file.info.architecture == "mlp" else LookaheadPolicy(file, rules)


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

"""Trained policies at the table, run with NumPy."""

from abc import abstractmethod

import numpy as np

from trash_agents.network.features import FeatureSpec, seat_features, slot_features
from trash_agents.network.models import LookaheadNetwork, Mlp
from trash_agents.network.ops import NumpyOps, Tensor
from trash_agents.network.policy_file import PolicyFile
from trash_env.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.support.arrays import Floats, Int8s, Ints, Seeds

# Seat-rows a pass: small enough for every layer to stay in the processor's cache.
_CHUNK = 1024
# A matrix product rounds a row by its place in the batch. So that a game does not depend on its batch, logits
# are worked out in double precision, and of those within this much of the best the lowest action is played.
_LEVEL = 1e-9


class NetworkPolicy(BasePolicy):
    """Plays its best legal action, and so needs no randomness."""

    @abstractmethod
    def logits(self, observations: Int8s, masks: Int8s) -> Tensor:
        """Rows by actions. Those of illegal actions mean nothing."""

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        legal = masks != 0
        actions: Ints = legal.argmax(axis=1)
        choices = np.flatnonzero(legal.sum(axis=1) > 1)
        for part in self._parts(len(choices)):
            rows = choices[part]
            logits = np.nan_to_num(self.logits(observations[rows], masks[rows]), copy=False)
            logits = np.where(legal[rows], logits, -np.inf)
            actions[rows] = (logits >= logits.max(axis=1, keepdims=True) - _LEVEL).argmax(axis=1)
        return actions

    def _parts(self, rows: int) -> list[slice]:
        size = _CHUNK // self.rules.players
        return [slice(start, start + size) for start in range(0, rows, size)]


class MlpPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._network = Mlp(NumpyOps(), _doubled(file))

    def logits(self, observations: Int8s, masks: Int8s) -> Tensor:
        return self._network.logits(observations.astype(np.float64), self.file.info.activation)


class LookaheadPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._spec = FeatureSpec.of(rules, file.info.training_rules)
        self._network = LookaheadNetwork(NumpyOps(), file.weights, rules)
        self._precise = LookaheadNetwork(NumpyOps(), _doubled(file), rules)

    def logits(self, observations: Int8s, masks: Int8s) -> Tensor:
        seats = seat_features(observations, self._spec).astype(np.float64)
        slots = slot_features(observations, self._spec).astype(np.float64)
        return self._precise.logits(seats[:, 0], self._precise.trunk(seats)[:, 0], slots)

    def outlooks(self, observations: Int8s) -> Floats:
        """`LookaheadNetwork.round_outlook` for each row."""
        outlooks = np.empty((len(observations), self.rules.players, 2), np.float32)
        for part in self._parts(len(outlooks)):
            seats = seat_features(observations[part], self._spec)
            outlooks[part] = self._network.round_outlook(seats, self._network.trunk(seats))
        return outlooks


def _doubled(file: PolicyFile) -> dict[str, Tensor]:
    return {name: tensor.astype(np.float64) for name, tensor in file.weights.items()}


def policy_of(file: PolicyFile, rules: Rules) -> MlpPolicy | LookaheadPolicy:
    return MlpPolicy(file, rules) if file.info.architecture == "mlp" else LookaheadPolicy(file, rules)

"""Trained policies at the table, run with NumPy."""

from abc import abstractmethod

import numpy as np

from trash_agents.network.features import Table, seat_features, slot_features
from trash_agents.network.models import LookaheadNetwork, Mlp
from trash_agents.network.ops import NumpyOps
from trash_agents.network.policy_file import PolicyFile
from trash_agents.policy import BasePolicy
from trash_env.rules import Rules
from trash_env.state import Floats, Int8s, Ints, Seeds

# Seat-rows a pass: small enough for every layer to stay in the processor's cache.
_CHUNK = 1024


class NetworkPolicy(BasePolicy):
    """Plays its best legal action, and so needs no randomness."""

    @abstractmethod
    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        """Rows by actions. Those of illegal actions mean nothing."""

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        legal = masks != 0
        actions: Ints = legal.argmax(axis=1)
        choices = np.flatnonzero(legal.sum(axis=1) > 1)
        for part in self._parts(len(choices)):
            rows = choices[part]
            logits = np.nan_to_num(self.logits(observations[rows], masks[rows]), copy=False)
            actions[rows] = np.where(legal[rows], logits, -np.inf).argmax(axis=1)
        return actions

    def _parts(self, rows: int) -> list[slice]:
        size = _CHUNK // self.rules.players
        return [slice(start, start + size) for start in range(0, rows, size)]


class MlpPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._network = Mlp(NumpyOps(), file.weights)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        logits: Floats = self._network.logits(observations.astype(np.float32), self.file.info.activation)
        return logits


class LookaheadPolicy(NetworkPolicy):
    def __init__(self, file: PolicyFile, rules: Rules) -> None:
        super().__init__(rules)
        self.file = file
        self._table = Table.of(rules, file.info.rules)
        self._network = LookaheadNetwork(NumpyOps(), file.weights, rules)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        seats = seat_features(observations, self._table)
        slots = slot_features(observations, self._table)
        logits: Floats = self._network.logits(seats[:, 0], self._network.trunk(seats)[:, 0], slots)
        return logits

    def outlooks(self, observations: Int8s) -> Floats:
        """`LookaheadNetwork.round_outlook` for each row."""
        outlooks = np.empty((len(observations), self.rules.players, 2), np.float32)
        for part in self._parts(len(outlooks)):
            seats = seat_features(observations[part], self._table)
            outlooks[part] = self._network.round_outlook(seats, self._network.trunk(seats))
        return outlooks


def policy_of(file: PolicyFile, rules: Rules) -> MlpPolicy | LookaheadPolicy:
    return MlpPolicy(file, rules) if file.info.architecture == "mlp" else LookaheadPolicy(file, rules)

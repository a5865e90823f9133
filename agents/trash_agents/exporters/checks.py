"""Holding an export to its source on real positions, and the test vectors that let others do the same."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trash_agents.network.graph_features import rule_vector
from trash_agents.network.graph_values import is_tabled
from trash_agents.network.players import LookaheadPolicy, NetworkPolicy
from trash_agents.network.policy_graph import PolicyGraph
from trash_env.batch import Batch, batch_states
from trash_env.cards import RANKS
from trash_env.errors import InputError
from trash_env.indexes import (
    AT_PHASE,
    AT_PILE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_UNSEEN,
    AT_WINNER,
)
from trash_env.position import observe_position, position_of
from trash_env.rules import RulesLike
from trash_env.support.arrays import Int8s
from trash_env.support.versions import VECTORS

VECTORS_FORMAT = "trash-env vectors"
NO_VALUES = "this policy has no values, so it gives no winning chance"
_CHECKED_POSITIONS = 1000
_VECTORS = 200
_TOLERANCE = 1e-3


class Check:
    """Real positions, and what the source makes of them."""

    def __init__(self, source: NetworkPolicy, policy: PolicyGraph) -> None:
        self._source, self._rules, self._policy = source, source.rules, policy
        self._positions, seen, legal = zip(*sample_positions(self._rules, _CHECKED_POSITIONS, 0), strict=True)
        self.observations, self.masks = np.array(seen), np.array(legal)
        logits = source.logits(self.observations, self.masks)
        self._logits = np.where(self.masks, logits, -np.inf)
        # Where two actions are level, rounding decides, and another runtime may round otherwise.
        self._runner_up, best = np.sort(self._logits, axis=1)[:, -2:].T
        spread = min(1, self._logits[np.isfinite(self._logits)].std())
        self._clear = np.flatnonzero(best - self._runner_up > _TOLERANCE * (spread + np.abs(best) / 100))

    def graph_outputs(self) -> dict[str, Any]:
        """What the graph itself gives, run with NumPy."""
        runs = (
            self._policy.graph.run(part, rule_vector(self._rules))
            for part in np.array_split(self.observations, 10)
        )
        parts = [[tensors[node.name] for node in self._policy.outputs.values()] for tensors in runs]
        outputs = dict(zip(self._policy.outputs, map(np.concatenate, zip(*parts, strict=True)), strict=True))
        return outputs | {"action": np.where(self.masks, outputs["logits"], -np.inf).argmax(axis=1)}

    def has_the_moves(self, actions: Any) -> bool:
        """Whether these are the source's actions, wherever its choice is clear."""
        best = self._logits.argmax(axis=1)
        return actions.shape == best.shape and bool((best == actions)[self._clear].all())

    def require_same(self, outputs: Mapping[str, Any], target: Path) -> None:
        if not self.has_the_moves(outputs["action"]):
            raise InputError(f"{target} was not written: it does not play as its source does.")
        allowed = _TOLERANCE * (1 if self._rules.players > 1 else 10)
        errors = np.zeros(1)
        if isinstance(self._source, LookaheadPolicy) and "outcomes" in outputs:
            errors = np.abs(outputs["outcomes"] - self._source.outcomes(self.observations))
        elif self._policy.values and is_tabled(self._rules):
            errors = self._errors(outputs)
        if not errors.max() < allowed:
            raise InputError(f"{target} was not written: it does not judge positions as its source does.")

    def judged_by(self, outputs: Mapping[str, Any]) -> str:
        """Where the export's values come from, with their measured error if they are approximated."""
        if self._policy.values is None:
            return NO_VALUES
        if is_tabled(self._rules):
            return self._policy.values.description
        points = 100 * self._errors(outputs)
        return (
            f"a fit to {self._policy.values.description}; on {len(points):,} positions it is off by "
            f"{points.mean():.2f} points on average, and by {points.max():.2f} at most"
        )

    def vectors_bytes(self, outputs: Mapping[str, Any]) -> bytes:
        # Real choices first: most decisions have one legal action.
        clear = np.array(sorted(self._clear, key=lambda row: bool(np.isinf(self._runner_up[row]))))
        rows = list(
            dict.fromkeys([*clear[_covering(np.hstack([self.observations, self.masks])[clear])], *clear])
        )
        values = [name for name in self._policy.outputs if name != "logits"]
        vectors = [
            {
                "position": self._positions[row],
                "observation": self.observations[row].tolist(),
                "action_mask": self.masks[row].tolist(),
                "action": int(outputs["action"][row]),
            }
            | {name: round(float(outputs[name][row]), 6) for name in values}
            for row in rows[:_VECTORS]
        ]
        content = {
            "format": VECTORS_FORMAT,
            "version": VECTORS.version,
            "rules": self._rules.model_dump(mode="json"),
            "judged_by": self.judged_by(outputs),
            "vectors": vectors,
        }
        return json.dumps(content, separators=(",", ":")).encode()

    def _errors(self, outputs: Mapping[str, Any]) -> Any:
        assert self._policy.values is not None
        exported = outputs["winning_chance"] if self._rules.players > 1 else -outputs["turns_left"]
        return np.abs(exported - self._policy.values.values(self.observations)[:, 0])


def _covering(rows: Int8s) -> list[int]:
    """A few rows in which each column has every value that it has in any, those that add most first."""
    codes, chosen = rows + 128 * np.arange(rows.shape[1]), []
    is_new = np.ones(128 * rows.shape[1], np.bool_)
    while (gains := is_new[codes].sum(axis=1)).any():
        chosen.append(int(gains.argmax()))
        is_new[codes[chosen[-1]]] = False
    return chosen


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
    samples = [(position_of(states, batch.rules, row), observations[row], masks[row]) for row in chosen]
    samples[::8] = [_late_in_the_stock(*sample, generator) for sample in samples[::8]]
    return samples


def _late_in_the_stock(
    position: dict[str, Any], observation: Int8s, mask: Int8s, generator: np.random.Generator
) -> tuple[dict[str, Any], Int8s, Int8s]:
    """As if the stock had been discarded, and maybe reshuffled. Under many rules play seldom gets there."""
    if position["reshuffled_stock"] or not position["discards"]:
        return position, observation, mask
    stock = 10 * int(observation[AT_STOCK_TENS]) + int(observation[AT_STOCK_UNITS])
    drawn = generator.permutation(np.repeat(RANKS, observation[AT_UNSEEN:AT_PILE])).tolist()[:stock]
    *buried, top = position["discards"]
    if generator.random() < 0.25:
        position = position | {"discards": [*drawn[generator.integers(4) :], *buried, top]}
    else:
        cards = generator.permutation(drawn + buried).tolist()
        left = generator.integers(len(cards) + 1)
        position = position | {"reshuffled_stock": cards[:left], "discards": [*cards[left:], top]}
    seen = observe_position(position)
    return position, seen["observation"], seen["action_mask"]

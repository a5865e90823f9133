"""The compiled back end of `ops.py`: float32, on the layers of `dense.py`.

A row's result does not depend on its batch. `CompiledOps` runs a definition a layer a call. The lookahead
network has too many small layers for that, so its definition is traced once into steps that one kernel runs.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from trash_agents.network.dense import LINEAR, RELU, TILE, aligned, dense, packed, padded
from trash_agents.network.features import FeatureSpec, describe_score, describe_seats, describe_slots
from trash_agents.network.models import CERTAIN, LookaheadNetwork
from trash_agents.network.ops import NumpyOps, Weights
from trash_env.indexes import AT_WINNER, FIRST_SLOT, N_ACTIONS
from trash_env.rules import MAX_SLOTS
from trash_env.support.arrays import Floats, Int8s, Ints
from trash_env.support.intrinsics import nonzero_bits
from trash_env.support.jit import kernel, subroutine

# Rows a pass: few enough for every layer's output to stay in the processor's cache.
_ROWS = 32
# The first buffers of a program hold the features.
_SEATS, _SLOTS, _SCORE = range(3)
_NONE = -1


class CompiledOps(NumpyOps):
    """For weights that `prepared` has packed."""

    @staticmethod
    def prepared(weights: Weights) -> Weights:
        names = (name.removesuffix(".bias") for name in weights if name.endswith(".bias"))
        layers = {
            f"{name}.weight": packed(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names
        }
        return {**weights, **layers}

    def linear(self, inputs: Any, weight: Floats, bias: Floats) -> Floats:
        rows = inputs.reshape(-1, inputs.shape[-1])
        wide = np.zeros((padded(len(rows), TILE), 1, padded(rows.shape[1])), np.float32)
        wide[: len(rows), 0, : rows.shape[1]] = rows
        out = np.empty((len(wide), 1, weight.shape[1]), np.float32)
        dense(wide, weight, out[:0], LINEAR, 1, out)
        return out[: len(rows), 0, : len(bias)].reshape(*inputs.shape[:-1], len(bias))


@dataclass(frozen=True, eq=False)
class _Units:
    """A traced tensor of rows by groups by units: a buffer of features, a mean, or a sum of layers."""

    groups: int
    width: int
    buffer: int = _NONE
    mean_of: "_Units | None" = None
    terms: tuple[tuple["_Units", Floats], ...] = ()
    """Each an input and a packed layer. All but the last have one group, which every group shares."""
    floor: np.float32 = LINEAR

    def __add__(self, shared: "_Units") -> "_Units":
        return replace(self, terms=shared.terms + self.terms)

    def __getitem__(self, key: tuple[slice, int | None]) -> "_Units":
        """`[:, 0]` keeps the first group, and `[:, None]` is how a single group is held anyway."""
        return replace(self, groups=1)

    def mean(self, axis: int) -> "_Units":
        return _Units(1, self.width, mean_of=self)


class _Tracer(NumpyOps):
    def linear(self, inputs: Any, weight: Floats, bias: Floats) -> _Units:
        parts = inputs if isinstance(inputs, Sequence) else [inputs]
        # A layer on several arrays joined is the sum of a layer on each.
        weights = np.split(weight, np.cumsum([part.width for part in parts[:-1]], dtype=int))
        layers = (packed(each, bias * (index == 0)) for index, each in enumerate(weights))
        return _Units(parts[0].groups, len(bias), terms=tuple(zip(parts, layers, strict=True)))

    def apply(self, name: str, inputs: _Units) -> _Units:
        return replace(inputs, floor={"relu": RELU}[name])

    def concat(self, parts: Sequence[_Units]) -> Sequence[_Units]:
        return parts


class _Program(NamedTuple):
    """Each step writes a buffer of its own, and the last one is the result."""

    steps: Ints
    """By row: the buffers read and shared, the groups, whether it has a ReLU, and where its layer lies."""
    layers: Floats
    reads: int
    """A bit for each buffer of features that it needs."""
    groups: int
    width: int
    """Of the largest buffer."""

    @classmethod
    def of(cls, result: _Units) -> "_Program":
        steps: list[tuple[int, ...]] = []
        layers: list[Floats] = []
        placed: dict[_Units, int] = {}

        def place(units: _Units) -> int:
            if units not in placed:
                last = units.buffer
                if units.mean_of:
                    steps.append((place(units.mean_of), _NONE, units.mean_of.groups, 0, 0, 0, units.width))
                    last = _SCORE + len(steps)
                for inputs, layer in units.terms:
                    relu = layer is units.terms[-1][1] and units.floor == RELU
                    source, groups = place(inputs), min(inputs.groups, units.groups)
                    steps.append((source, last, groups, int(relu), sum(map(np.size, layers)), *layer.shape))
                    layers.append(layer.ravel())
                    last = _SCORE + len(steps)
                placed[units] = last
            return placed[units]

        place(result)
        reads = sum({1 << units.buffer for units in placed if units.buffer != _NONE})
        groups, width = max(units.groups for units in placed), padded(max(units.width for units in placed))
        return cls(np.array(steps), aligned(np.concatenate(layers)), reads, groups, width)


class CompiledLookahead:
    """`LookaheadNetwork`, from observations. Safe across threads."""

    def __init__(self, weights: Weights, spec: FeatureSpec, can_tie: bool) -> None:
        self._network, self._spec, self._can_tie = LookaheadNetwork(_Tracer(), weights), spec, can_tie
        self._seats = _Units(spec.players, spec.seat_width, _SEATS)

    def outcomes(self, observations: Int8s, learners: Ints | None = None) -> Floats:
        """`round_outcomes`. `learners` is as for `seat_features`."""
        seen = np.ascontiguousarray(observations, np.int8)
        found = np.empty((len(seen), self._spec.players, 2), np.float32)
        learners = np.zeros(len(seen), np.int64) if learners is None else learners
        _run(seen, learners, seen[:0], 0, *self._spec, *self._round, 0, found)
        _to_probabilities(seen, self._can_tie, found)
        return found

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        """Those of illegal actions mean nothing. It is quickest with the choices of a slot side by side."""
        seen, legal = np.ascontiguousarray(observations, np.int8), np.ascontiguousarray(masks, np.int8)
        learners, logits = np.zeros(len(seen), np.int64), np.zeros((len(seen), N_ACTIONS), np.float32)
        piles, slots = self._policy
        _run(seen, learners, legal, (1 << FIRST_SLOT) - 1, *self._spec, *piles, 0, logits[:, None])
        _run(seen, learners, legal, -1 << FIRST_SLOT, *self._spec, *slots, FIRST_SLOT, logits[:, :, None])
        return logits

    @functools.cached_property
    def _round(self) -> _Program:
        return _Program.of(self._network.round_scores(self._network.trunk(self._seats)))

    @functools.cached_property
    def _policy(self) -> tuple[_Program, _Program]:
        network, spec, mover = self._network, self._spec, self._seats[:, 0]
        slots, score = _Units(MAX_SLOTS, spec.slot_width, _SLOTS), _Units(1, spec.players * MAX_SLOTS, _SCORE)
        context = network.context(mover, network.trunk(self._seats)[:, 0], score)
        return _Program.of(network.pile_logits(mover, context)), _Program.of(
            network.slot_logits(slots, context)
        )


@kernel
def _run(
    observations: Int8s,
    learners: Ints,
    masks: Int8s,
    actions: int,
    players: int,
    cards: int,
    wilds: int,
    locked_wilds: bool,
    ace_finish: bool,
    last_layout: int,
    bins: int,
    sees_stock: bool,
    steps: Ints,
    layers: Floats,
    reads: int,
    groups: int,
    width: int,
    first_group: int,
    out: Floats,
) -> None:
    """Run a program into `out`, from `first_group` on. Given masks, only where one of `actions` is legal."""
    buffers = np.empty((_SCORE + 1 + len(steps), _ROWS, groups, width), np.float32)
    for start in range(0, len(observations), _ROWS):
        seen, legal = observations[start : start + _ROWS], 0
        for row in range(start, min(start + _ROWS, len(masks))):
            legal |= nonzero_bits(masks, row * N_ACTIONS, N_ACTIONS)
        if len(masks) and not legal & actions:
            continue
        rows = -(-len(seen) // TILE) * TILE
        seats, slots, score = buffers[_SEATS, :rows], buffers[_SLOTS, :rows], buffers[_SCORE, :rows]
        _clear(seats, players)
        describe_seats(
            seen, learners[start:], players, cards, wilds, locked_wilds, ace_finish, bins, sees_stock, seats
        )
        if reads >> _SLOTS & 1:
            _clear(slots, MAX_SLOTS)
            describe_slots(seen, players, locked_wilds, bins, slots)
        if reads >> _SCORE & 1:
            _clear(score, 1)
            describe_score(seen, players, last_layout, score)
        for index in range(len(steps)):
            source, shared, count, relu, at, inputs, outputs = steps[index]
            read, written = buffers[source, :rows], buffers[_SCORE + 1 + index, :rows]
            if inputs:
                layer, floor = (
                    layers[at : at + inputs * outputs].reshape(inputs, outputs),
                    RELU if relu else LINEAR,
                )
                dense(read, layer, buffers[shared, : rows * (shared != _NONE)], floor, count, written)
            else:
                _average(read, count, outputs, written)
        for row in range(len(seen)):
            for group in range(steps[-1, 2]):
                for unit in range(min(out.shape[2], 2)):
                    out[start + row, first_group + group, unit] = buffers[-1, row, group, unit]


@subroutine
def _clear(units: Floats, groups: int) -> None:
    for row in range(len(units)):
        for group in range(groups):
            for unit in range(units.shape[2]):
                units[row, group, unit] = 0


@subroutine
def _average(units: Floats, groups: int, width: int, out: Floats) -> None:
    weight = np.float32(1 / groups)
    _clear(out, 1)
    for row in range(len(units)):
        for group in range(groups):
            for unit in range(width):
                out[row, 0, unit] += weight * units[row, group, unit]


@kernel
def _to_probabilities(observations: Int8s, can_tie: bool, scores: Floats) -> None:
    """The end of `round_outcomes`, in place. In NumPy it would cost as much as a layer."""
    players = scores.shape[1]
    for row in range(len(scores)):
        if players == 1:
            scores[row, 0, 1] = 0
            continue
        highest, total = LINEAR, np.float32(0)
        for seat in range(players):
            scores[row, seat, 0] += (observations[row, AT_WINNER] == seat + 1) * CERTAIN
            highest = max(highest, scores[row, seat, 0])
        for seat in range(players):
            scores[row, seat, 0] = math.exp(scores[row, seat, 0] - highest)
            total += scores[row, seat, 0]
        for seat in range(players):
            first = scores[row, seat, 0] = scores[row, seat, 0] / total
            scores[row, seat, 1] = (1 - first) / (1 + math.exp(-scores[row, seat, 1])) if can_tie else 0

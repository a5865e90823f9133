"""The networks of `models.py` as they are played: in float32, on the layers of `dense.py`.

A row's result does not depend on its batch. A test holds both networks to their definitions.
"""

import math

import numpy as np

from trash_agents.network.dense import BLOCK, LINEAR, RELU, TILE, dense, packed, padded
from trash_agents.network.features import (
    HAS_WON,
    FeatureSpec,
    describe_seats,
    describe_slots,
    score_thresholds,
)
from trash_agents.network.models import CERTAIN
from trash_agents.network.ops import Weights
from trash_env.indexes import AT_SEATS, AT_TOP, FIRST_SLOT, N_ACTIONS, SEAT_WIDTH, SIZE
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.support.arrays import Floats, Int8s, Ints
from trash_env.support.intrinsics import non_negative, nonzero_bits
from trash_env.support.jit import kernel, subroutine

# Rows a pass: few enough for every layer's output to stay in the processor's cache.
_ROWS, _MLP_ROWS = 32, 256
_UNSHARED = np.empty((0, 1, BLOCK), np.float32)
_ROUND_LAYERS = ("seat", "table", "own", "hidden", "out")
_SEAT, _TABLE, _OWN, _ROUND_HIDDEN, _ROUND_OUT = range(5)
_POLICY_LAYERS = ("pile_hidden", "pile", "slot_context", "slot_hidden", "slot")
_PILE_HIDDEN, _PILE, _SLOT_CONTEXT, _SLOT_HIDDEN, _SLOT, _CONTEXT_OF_SEAT, _CONTEXT_OF_TRUNK = range(5, 12)
_CONTEXT_OF_SCORE = 12


class CompiledMlp:
    def __init__(self, weights: Weights, activations: tuple[str, ...]) -> None:
        self._layers = [_layer(weights, f"layer{index}") for index in range(len(weights) // 2)]
        self._activations = (*activations, "")

    def logits(self, observations: Int8s | Floats) -> Floats:
        logits = np.empty((len(observations), N_ACTIONS), np.float32)
        for start in range(0, len(logits), _MLP_ROWS):
            part = observations[start : start + _MLP_ROWS]
            units = np.zeros((padded(len(part), TILE), 1, padded(part.shape[1])), np.float32)
            units[: len(part), 0, : part.shape[1]] = part
            for layer, activation in zip(self._layers, self._activations, strict=True):
                inputs, units = units, np.zeros((len(units), 1, padded(layer.shape[1])), np.float32)
                dense(inputs, layer, _UNSHARED, RELU if activation == "relu" else LINEAR, 1, units)
                if activation == "tanh":
                    np.tanh(units, out=units)
            logits[start : start + _MLP_ROWS] = units[: len(part), 0, :N_ACTIONS]
        return logits


class CompiledLookahead:
    """`LookaheadNetwork`, from observations. Safe across threads."""

    def __init__(self, weights: Weights, spec: FeatureSpec, rules: Rules) -> None:
        self._spec, self._can_tie = spec, rules.can_tie
        self._wild_discard_logits = spec.wild_discard_logits
        self._sees_score = "policy.score.weight" in weights
        self._lowest_score = int(score_thresholds(rules)[0])
        context, bias = weights["policy.context.weight"], weights["policy.context.bias"]
        # A layer on two arrays joined is the sum of a layer on each.
        halves = packed(context[: spec.seat_width], bias), packed(context[spec.seat_width :], 0 * bias)
        self._layers = (
            *(_layer(weights, f"round.{name}") for name in _ROUND_LAYERS),
            *(_layer(weights, f"policy.{name}") for name in _POLICY_LAYERS),
            *halves,
            # Every network has as many layers, so that one kernel serves them all.
            _layer(weights, "policy.score") if self._sees_score else halves[0],
        )

    def outlooks(self, observations: Int8s, learners: Ints | None = None) -> Floats:
        """`round_outlook`. `learners` is as for `seat_features`."""
        outlooks = np.empty((len(observations), self._spec.players, 2), np.float32)
        self._run(observations, learners, np.empty((0, N_ACTIONS), np.int8), outlooks)
        return outlooks

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        """Those of illegal actions mean nothing. It is quickest with the choices of a slot side by side."""
        logits = np.zeros((len(observations), N_ACTIONS, 1), np.float32)
        self._run(observations, None, np.ascontiguousarray(masks, np.int8), logits)
        if self._spec.holds_wild_discards:
            logits[:, :, 0] += self._wild_discard_logits.take(observations[:, AT_TOP], 0, mode="clip")
        return logits.reshape(-1, N_ACTIONS)

    def _run(self, observations: Int8s, learners: Ints | None, masks: Int8s, out: Floats) -> None:
        seen = np.ascontiguousarray(observations, np.int8)
        learners = np.zeros(len(seen), np.int64) if learners is None else learners
        rows, width = min(padded(len(seen), TILE), _ROWS), padded(self._layers[0].shape[1])
        players = self._spec.players
        seats = np.empty((rows, players, padded(self._spec.seat_width)), np.float32)
        slots = np.empty((rows * bool(len(masks)), MAX_SLOTS, padded(self._spec.slot_width)), np.float32)
        by_seat = np.zeros((2, rows, players, width), np.float32)
        by_row = np.zeros((2, rows, 1, width), np.float32)
        by_slot = np.zeros((len(slots), MAX_SLOTS, width), np.float32)
        score = np.zeros((len(slots) * self._sees_score, 1, padded(players * MAX_SLOTS)), np.float32)
        scratch = seats, slots, score, by_seat[0], by_seat[1], by_row[0], by_row[1], by_slot
        of_rules = *self._spec[1:], self._can_tie, self._lowest_score
        _lookahead(seen, learners, masks, *of_rules, self._layers, *scratch, out)


def _layer(weights: Weights, name: str) -> Floats:
    return packed(weights[f"{name}.weight"], weights[f"{name}.bias"])


@kernel
def _lookahead(
    observations: Int8s,
    learners: Ints,
    masks: Int8s,
    cards: int,
    wilds: int,
    locked_wilds: bool,
    ace_finish: bool,
    full_rank: int,
    bins: int,
    knows_starter: bool,
    holds_wild_discards: bool,
    can_tie: bool,
    lowest_score: int,
    layers: tuple[Floats, ...],
    seats: Floats,
    slots: Floats,
    score: Floats,
    hidden: Floats,
    trunk: Floats,
    shared: Floats,
    context: Floats,
    by_slot: Floats,
    out: Floats,
) -> None:
    """Write the logits, given masks, and else the outlooks. The arrays from `seats` on are scratch."""
    players, none = seats.shape[1], shared[:0]
    for start in range(0, len(observations), _ROWS):
        seen = observations[start : start + _ROWS]
        rows = len(seen)
        _clear(seats)
        describe_seats(
            seen,
            learners[start:],
            cards,
            wilds,
            locked_wilds,
            ace_finish,
            full_rank,
            bins,
            knows_starter,
            holds_wild_discards,
            seats,
        )
        dense(seats, layers[_SEAT], none, RELU, players, hidden)
        _average_seats(hidden, context)
        dense(context, layers[_TABLE], none, LINEAR, 1, shared)
        dense(hidden, layers[_OWN], shared, RELU, 1 if len(masks) else players, trunk)
        if not len(masks):
            dense(trunk, layers[_ROUND_HIDDEN], none, RELU, players, hidden)
            dense(hidden, layers[_ROUND_OUT], none, LINEAR, players, trunk)
            _write_outlooks(seats, trunk, can_tie, start, rows, out)
            continue
        if len(score):
            _describe_score(seen, players, lowest_score, score)
            dense(score, layers[_CONTEXT_OF_SCORE], none, LINEAR, 1, context)
        dense(seats, layers[_CONTEXT_OF_SEAT], context[: len(score)], LINEAR, 1, shared)
        dense(trunk, layers[_CONTEXT_OF_TRUNK], shared, RELU, 1, context)
        legal = 0
        for row in range(start, start + rows):
            legal |= nonzero_bits(masks, row * N_ACTIONS, N_ACTIONS)
        if legal % (1 << FIRST_SLOT):
            dense(context, layers[_PILE_HIDDEN], none, RELU, 1, hidden)
            dense(hidden, layers[_PILE], none, LINEAR, 1, trunk)
            for row in range(rows):
                for action in range(FIRST_SLOT):
                    out[start + row, action, 0] = trunk[row, 0, action]
        if legal >> FIRST_SLOT:
            _clear(slots)
            describe_slots(seen, players, locked_wilds, full_rank, bins, slots)
            dense(context, layers[_SLOT_CONTEXT], none, LINEAR, 1, shared)
            dense(slots, layers[_SLOT_HIDDEN], shared, RELU, MAX_SLOTS, by_slot)
            dense(by_slot, layers[_SLOT], none, LINEAR, MAX_SLOTS, slots)
            for row in range(rows):
                for slot in range(MAX_SLOTS):
                    out[start + row, FIRST_SLOT + slot, 0] = slots[row, slot, 0]


@subroutine
def _clear(units: Floats) -> None:
    flat = units.flat
    for index in range(units.size):
        flat[non_negative(index)] = 0


@subroutine
def _describe_score(observations: Int8s, players: int, lowest: int, out: Floats) -> None:
    """`score_features`, given the lowest of `score_thresholds`."""
    for row in range(len(observations)):
        for seat in range(players):
            size = observations[row, AT_SEATS + seat * SEAT_WIDTH + SIZE]
            for step in range(MAX_SLOTS):
                out[row, 0, seat * MAX_SLOTS + step] = size > lowest + step


@subroutine
def _average_seats(units: Floats, out: Floats) -> None:
    rows, players, width = units.shape
    weight = np.float32(1 / players)
    _clear(out)
    for row in range(rows):
        for seat in range(players):
            for unit in range(width):
                out[row, 0, unit] += weight * units[row, seat, unit]


@subroutine
def _write_outlooks(seats: Floats, raw: Floats, can_tie: bool, start: int, rows: int, out: Floats) -> None:
    players = seats.shape[1]
    for row in range(rows):
        if players == 1:
            out[start + row, 0, 0], out[start + row, 0, 1] = raw[row, 0, 0], 0
            continue
        highest, total = LINEAR, np.float32(0)
        for seat in range(players):
            raw[row, seat, 0] += seats[row, seat, HAS_WON] * CERTAIN
            highest = max(highest, raw[row, seat, 0])
        for seat in range(players):
            raw[row, seat, 0] = math.exp(raw[row, seat, 0] - highest)
            total += raw[row, seat, 0]
        for seat in range(players):
            first = out[start + row, seat, 0] = raw[row, seat, 0] / total
            out[start + row, seat, 1] = (1 - first) / (1 + math.exp(-raw[row, seat, 1])) if can_tie else 0

"""The architectures: a plain MLP, the lookahead network and the rank network."""

from collections.abc import Sequence
from itertools import pairwise

from trash_agents.network.features import HAS_WON, FeatureSpec
from trash_agents.network.ops import Layers, Ops, Tensor, Weights, layer_shapes
from trash_env.encoding import IS_TOP, USED_BY, RankEncoding
from trash_env.indexes import FIRST_SLOT, N_ACTIONS
from trash_env.rules import MAX_SLOTS

# A lone player's values are turns, and a network likes numbers near 1.
ROUND_TURNS = 10.0
CERTAIN = 30.0


class Mlp(Layers):
    """Observation to logits, as Stable-Baselines3 trains it."""

    @staticmethod
    def shapes(inputs: int, hidden: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        widths = (inputs, *hidden, N_ACTIONS)
        return layer_shapes({f"layer{index}": size for index, size in enumerate(pairwise(widths))})

    def logits(self, observations: Tensor, activations: Sequence[str]) -> Tensor:
        for index, activation in enumerate(activations):
            observations = self.ops.apply(activation, self.linear(f"layer{index}", observations))
        return self.linear(f"layer{len(activations)}", observations)


class LookaheadNetwork(Layers):
    """Two parts: who will finish the round, and what to do.

    A round is short and its decisions matter only through its outcome, so that outcome can be learnt far more
    precisely than the match's. Seats are counted from the one to move.
    """

    @staticmethod
    def shapes(spec: FeatureSpec, width: int, sees_score: bool = False) -> dict[str, tuple[int, ...]]:
        half = (width + 1) // 2
        return layer_shapes(
            {
                "round.seat": (spec.seat_width, width),
                "round.own": (width, width),
                "round.table": (width, width),
                "round.hidden": (width, half),
                "round.out": (half, 2),
                "policy.context": (spec.seat_width + width, width),
                "policy.pile_hidden": (width, half),
                "policy.pile": (half, 2),
                "policy.slot_context": (width, half),
                "policy.slot_hidden": (spec.slot_width, half),
                "policy.slot": (half, 1),
            }
            | ({"policy.score": (spec.players * MAX_SLOTS, width)} if sees_score else {})
        )

    def trunk(self, seats: Tensor) -> Tensor:
        """Each seat in the light of the whole table."""
        alone = self.relu("round.seat", seats)
        table = self.linear("round.table", alone.mean(1))
        return self.ops.apply("relu", self.linear("round.own", alone) + table[:, None])

    def round_scores(self, trunk: Tensor) -> Tensor:
        return self.linear("round.out", self.relu("round.hidden", trunk))

    def round_outcomes(self, seats: Tensor, trunk: Tensor, can_tie: Tensor) -> Tensor:
        """Rows by seats by 2: the chance to finish first, and to finish after another.

        `can_tie` is 0 or 1, for all rows or for each.
        """
        out = self.round_scores(trunk)
        first = self.ops.softmax(out[:, :, 0] + seats[:, :, HAS_WON] * CERTAIN)[:, :, None]
        later = (1.0 - first) * self.ops.apply("sigmoid", out[:, :, 1:]) * can_tie
        return self.ops.concat([first, later])

    def lone_outcomes(self, trunk: Tensor) -> Tensor:
        """In the same shape, for a lone player: minus the turns left in the round, in ROUND_TURNS."""
        out = self.round_scores(trunk)
        return self.ops.concat([out[:, :, :1], out[:, :, 1:] * 0.0])

    def logits(self, mover: Tensor, trunk: Tensor, slots: Tensor, score: Tensor) -> Tensor:
        """Rows by actions, from the features and the trunk of the seat to move, and its slots' features."""
        context = self.context(mover, trunk, score)
        return self.ops.concat([self.pile_logits(mover, context), self.slot_logits(slots, context)[:, :, 0]])

    def context(self, mover: Tensor, trunk: Tensor, score: Tensor) -> Tensor:
        """The score, if the network sees it, tells which rival it is better to lose a round to."""
        context = self.linear("policy.context", self.ops.concat([mover, trunk]))
        if "policy.score.weight" in self.weights:
            context = context + self.linear("policy.score", score)
        return self.ops.apply("relu", context)

    def pile_logits(self, mover: Tensor, context: Tensor) -> Tensor:
        piles = self.linear("policy.pile", self.relu("policy.pile_hidden", context))
        # Not learnt: `folding.py` adds this layer, for the discards that are always taken.
        return piles + self.linear("policy.sure", mover) if "policy.sure.weight" in self.weights else piles

    def slot_logits(self, slots: Tensor, context: Tensor) -> Tensor:
        each = self.linear("policy.slot_hidden", slots) + self.linear("policy.slot_context", context)[:, None]
        return self.linear("policy.slot", self.ops.apply("relu", each))


class RankNetwork(Layers):
    """Its inputs are the encoding's `blocks`, rows by ranks by features, and the `rest` that follows them.

    Exchanging two ranks only exchanges their slots' logits, so what it learns of one it knows of all.
    """

    def __init__(self, ops: Ops, weights: Weights, players: int) -> None:
        super().__init__(ops, weights)
        self.players = players

    @staticmethod
    def summary_width(encoding: RankEncoding) -> int:
        return encoding.width + (encoding.players + 1 - MAX_SLOTS) * encoding.rank_width

    @staticmethod
    def shapes(encoding: RankEncoding, hidden: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        """The last of `hidden` is the scorer's width. The others, or else it too, see the whole table."""
        widths = (RankNetwork.summary_width(encoding), *(hidden[:-1] or hidden))
        wide, narrow = widths[-1], hidden[-1]
        return layer_shapes(
            {f"context{index}": size for index, size in enumerate(pairwise(widths))}
            | {
                "piles": (wide, FIRST_SLOT),
                "slot_context": (wide, narrow),
                "slot_hidden": (encoding.rank_width, narrow),
                "slot": (narrow, 1),
            }
        )

    def summary(self, blocks: Tensor, rest: Tensor) -> Tensor:
        """The rest, the top discard's block, and for each seat the sum of the blocks that it can use."""
        chosen = (IS_TOP, *range(USED_BY, USED_BY + self.players))
        return self.ops.concat([rest, *((blocks * blocks[:, :, at : at + 1]).sum(1) for at in chosen)])

    def logits(self, blocks: Tensor, summary: Tensor, activation: str) -> Tensor:
        context = summary
        for index in range(sum(name.startswith("context") for name in self.weights) // 2):
            context = self.ops.apply(activation, self.linear(f"context{index}", context))
        each = self.linear("slot_hidden", blocks) + self.linear("slot_context", context)[:, None]
        slots = self.linear("slot", self.ops.apply(activation, each))[:, :, 0]
        return self.ops.concat([self.linear("piles", context), slots])


def blocks_and_rest(features: Tensor, rank_width: int) -> tuple[Tensor, Tensor]:
    """The two parts of encoded observations, in NumPy or torch."""
    end = MAX_SLOTS * rank_width
    return features[:, :end].reshape(-1, MAX_SLOTS, rank_width), features[:, end:]

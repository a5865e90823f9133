"""The `rank` architecture: a policy on the `ranks` encoding, in which all ten slots share one scorer."""

from itertools import pairwise

from trash_agents.network.ops import Layers, Ops, Tensor, Weights, layer_shapes
from trash_env.encoding import IS_TOP, USED_BY, RankEncoding
from trash_env.indexes import FIRST_SLOT
from trash_env.rules import MAX_SLOTS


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

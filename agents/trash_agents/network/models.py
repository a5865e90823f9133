"""Two architectures: a plain MLP, and the lookahead network, whose weights all seats and ranks share."""

from itertools import pairwise

from trash_agents.network.features import HAS_WON, FeatureSpec
from trash_agents.network.ops import Layers, Ops, Tensor, Weights, layer_shapes
from trash_env.indexes import N_ACTIONS
from trash_env.rules import MAX_SLOTS, Rules

# A lone player's values are turns, and a network likes numbers near 1.
ROUND_TURNS = 10.0
CERTAIN = 30.0


class Mlp(Layers):
    """Observation to logits, as Stable-Baselines3 trains it."""

    @staticmethod
    def shapes(inputs: int, hidden: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        widths = (inputs, *hidden, N_ACTIONS)
        return layer_shapes({f"layer{index}": size for index, size in enumerate(pairwise(widths))})

    def logits(self, observations: Tensor, activation: str) -> Tensor:
        last = len(self.weights) // 2 - 1
        for index in range(last):
            observations = self.ops.apply(activation, self.linear(f"layer{index}", observations))
        return self.linear(f"layer{last}", observations)


class LookaheadNetwork(Layers):
    """Two parts: who will finish the round, and what to do.

    A round is short and its decisions matter only through its outcome, so that outcome can be learnt far more
    precisely than the match's. Seats are counted from the one to move.
    """

    def __init__(self, ops: Ops, weights: Weights, rules: Rules) -> None:
        super().__init__(ops, weights)
        self.rules = rules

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

    def round_outlook(self, seats: Tensor, trunk: Tensor) -> Tensor:
        """Rows by seats by 2: the chance to finish first, and to finish after another.

        For a lone player the first is minus the turns left in the round, in ROUND_TURNS.
        """
        out = self.linear("round.out", self.relu("round.hidden", trunk))
        if self.rules.players == 1:
            return self.ops.concat([out[:, :, :1], out[:, :, 1:] * 0.0])
        first = self.ops.softmax(out[:, :, 0] + seats[:, :, HAS_WON] * CERTAIN)[:, :, None]
        later = (1.0 - first) * self.ops.apply("sigmoid", out[:, :, 1:]) * float(self.rules.can_tie)
        return self.ops.concat([first, later])

    def logits(self, mover: Tensor, trunk: Tensor, slots: Tensor, score: Tensor) -> Tensor:
        """Rows by actions, from the features and the trunk of the seat to move, and its slots' features.

        The score of the match, if the network sees it, tells which rival it is better to lose a round to.
        """
        context = self.linear("policy.context", self.ops.concat([mover, trunk]))
        if "policy.score.weight" in self.weights:
            context = context + self.linear("policy.score", score)
        context = self.ops.apply("relu", context)
        piles = self.linear("policy.pile", self.relu("policy.pile_hidden", context))
        each = self.linear("policy.slot_hidden", slots) + self.linear("policy.slot_context", context)[:, None]
        return self.ops.concat([piles, self.linear("policy.slot", self.ops.apply("relu", each))[:, :, 0]])

"""The two architectures: a plain MLP, and the lookahead network, whose weights all seats and ranks share."""

from itertools import pairwise

from trash_agents.network.features import HAS_WON, Table
from trash_agents.network.ops import Layers, Ops, Tensor, Weights, layer_shapes
from trash_env.observation import observation_size
from trash_env.rules import MAX_SLOTS, Rules
from trash_env.state import N_ACTIONS

# A lone player's values are turns, and a network likes numbers near 1.
ROUND_TURNS, MATCH_TURNS = 10.0, 50.0
_CERTAIN = 30.0
_MATCH_INPUTS = 2 * MAX_SLOTS + 4


class Mlp(Layers):
    """Observation to logits, as Stable-Baselines3 trains it."""

    @staticmethod
    def shapes(players: int, hidden: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        widths = (observation_size(players), *hidden, N_ACTIONS)
        return layer_shapes({f"layer{index}": size for index, size in enumerate(pairwise(widths))})

    def logits(self, observations: Tensor, activation: str) -> Tensor:
        last = len(self.weights) // 2 - 1
        for index in range(last):
            observations = self.ops.apply(activation, self.linear(f"layer{index}", observations))
        return self.linear(f"layer{last}", observations)


class LookaheadNetwork(Layers):
    """Three parts: who will finish the round, who will then win the match, and what to do.

    A round is short and its decisions matter only through its outcome, so that outcome can be learnt far more
    precisely than the match's. Seats are counted from the one to move.
    """

    def __init__(self, ops: Ops, weights: Weights, rules: Rules) -> None:
        super().__init__(ops, weights)
        self.rules = rules

    @staticmethod
    def shapes(table: Table, width: int) -> dict[str, tuple[int, ...]]:
        half = (width + 1) // 2
        return layer_shapes(
            {
                "round.seat": (table.seat_width, width),
                "round.own": (width, width),
                "round.table": (width, width),
                "round.hidden": (width, half),
                "round.out": (half, 2),
                "match.seat": (_MATCH_INPUTS, half),
                "match.own": (half, half),
                "match.table": (half, half),
                "match.hidden": (half, half),
                "match.out": (half, 1),
                "policy.context": (table.seat_width + width, width),
                "policy.pile_hidden": (width, half),
                "policy.pile": (half, 2),
                "policy.slot_context": (width, half),
                "policy.slot_hidden": (table.slot_width, half),
                "policy.slot": (half, 1),
            }
        )

    def trunk(self, seats: Tensor) -> Tensor:
        """Each seat in the light of the whole table."""
        return self._compare_seats("round", seats)

    def round_outlook(self, seats: Tensor, trunk: Tensor) -> Tensor:
        """Rows by seats by 2: the chance to finish first, and to finish after another.

        For a lone player the first is minus the turns left in the round, in ROUND_TURNS.
        """
        out = self.linear("round.out", self.relu("round.hidden", trunk))
        if self.rules.players == 1:
            return self.ops.concat([out[:, :, :1], out[:, :, 1:] * 0.0])
        first = self.ops.softmax(out[:, :, 0] + seats[:, :, HAS_WON] * _CERTAIN)[:, :, None]
        later = (1.0 - first) * self.ops.apply("sigmoid", out[:, :, 1:]) * float(self.rules.can_tie)
        return self.ops.concat([first, later])

    def game_values(self, sizes: Tensor, outlook: Tensor) -> Tensor:
        """Rows by seats: the chance of winning the game, or minus the turns left for a lone player."""
        first, finishing = outlook[:, :, :1], outlook.sum(2)[:, :, None]
        if self.rules.players == 1:
            later_rounds = self._match_scores(sizes, first * 0.0, first * 0.0) * (1.0 - sizes[:, :, 0])
            return first[:, :, 0] * ROUND_TURNS + later_rounds * (MATCH_TURNS * self.rules.shrink)
        if not self.rules.shrink:
            # Exact for two players and where no ties occur; close otherwise.
            lead = finishing[:, :, 0] - finishing.mean(1)
            shares = self.ops.apply("relu", lead + 1 / self.rules.players)
            return shares / shares.sum(1)[:, None]
        return self.ops.softmax(self._match_scores(sizes, first, finishing))

    def logits(self, mover: Tensor, trunk: Tensor, slots: Tensor) -> Tensor:
        """Rows by actions, from the features and the trunk of the seat to move, and its slots' features."""
        context = self.relu("policy.context", self.ops.concat([mover, trunk]))
        piles = self.linear("policy.pile", self.relu("policy.pile_hidden", context))
        each = self.linear("policy.slot_hidden", slots) + self.linear("policy.slot_context", context)[:, None]
        return self.ops.concat([piles, self.linear("policy.slot", self.ops.apply("relu", each))[:, :, 0]])

    def _compare_seats(self, part: str, seats: Tensor) -> Tensor:
        alone = self.relu(f"{part}.seat", seats)
        table = self.linear(f"{part}.table", alone.mean(1))
        return self.ops.apply("relu", self.linear(f"{part}.own", alone) + table[:, None])

    def _match_scores(self, sizes: Tensor, first: Tensor, finishing: Tensor) -> Tensor:
        last_slot = sizes[:, :, :1]
        # On a last slot the round decides the match, so its chances enter as logarithms too.
        odds = [
            self.ops.apply("log", chance + 1e-3) * last_slot * 0.3 for chance in (finishing, 1.0 - finishing)
        ]
        inputs = self.ops.concat(
            [sizes * finishing, sizes * (1.0 - finishing), first, first * last_slot, *odds]
        )
        return self.linear("match.out", self.relu("match.hidden", self._compare_seats("match", inputs)))[
            :, :, 0
        ]

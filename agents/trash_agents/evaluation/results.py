"""What an evaluation found."""

from dataclasses import dataclass
from typing import Any

from trash_agents.evaluation.scores import PlayerResult, Score
from trash_agents.evaluation.verdicts import standing_of, verdict_on
from trash_agents.solver.ceilings import Ceiling, ceiling_against
from trash_env.rules import Rules
from trash_env.support.versions import JSON_OUTPUT

__all__ = ["Evaluation", "PlayerResult", "Score"]


@dataclass(frozen=True)
class Evaluation:
    rules: Rules
    seed: int
    matches: int
    truncated: int
    """Matches stopped at the turn limit. They count as ties, and a lone player's as the turns played."""
    luck_free_matches: int
    values: str | None
    """Which values measured the luck."""
    players: tuple[PlayerResult, ...]
    steady_opponent: str | None = None
    """greedy or counter, if that bot is one of the players."""
    precision: float | None = None
    """The margin that was asked for. `margin` is larger only if the matches ran out first."""
    same_as: tuple[int, ...] = ()
    """For each player, the first of the list that is the same policy."""

    @property
    def ceiling(self) -> Ceiling | None:
        return ceiling_against(self.steady_opponent, self.rules)

    @property
    def margin(self) -> float:
        """The widest margin among the players' best estimates."""
        return max(player.best_estimate.margin for player in self.players)

    def standing(self, player: int = 0) -> str:
        """stronger, weaker or not distinguishable: this player, against a fair share of the wins.

        It compares the player with another only if that one fills all the other seats.
        """
        return standing_of(self.players[player].best_estimate, len(self.players))

    def verdict(self, player: int = 0) -> str:
        """This player's result as a sentence."""
        rivals = list(range(len(self.players)))
        del rivals[player]
        policies = {self.same_as[rival] for rival in rivals} if self.same_as else rivals
        rival = self.players[rivals[0]].name if len(policies) == 1 else None
        return verdict_on(self.players[player], len(self.players), rival)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_OUTPUT.version,
            "rules": self.rules.model_dump(mode="json"),
            "seed": self.seed,
            "matches": self.matches,
            "truncated": self.truncated,
            "luck_free_matches": self.luck_free_matches,
            "precision": self.precision,
            "values": self.values,
            "players": [player.to_json() for player in self.players],
            "verdict": self.verdict(),
            "ceiling": self.ceiling and self.ceiling._asdict(),
        }

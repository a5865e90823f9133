"""The costliest slips of a match, each with the better move and the reason."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from trash_agents import advice
from trash_agents.evaluation.review import KEPT_A_SEAT, MoveReview, Review
from trash_env import Game
from trash_env.core.values import ValueFunction
from trash_env.indexes import FIRST_SLOT

MOST_SLIPS = 6


class Slip(NamedTuple):
    position: int
    """How many moves came before it."""
    seat: int
    round: int
    played: str
    cost: str
    move: int
    """The better one."""
    advice: str
    reason: str


def costliest(game: Game, review: Review, values: ValueFunction, people: Collection[int]) -> list[Slip]:
    """In the order of play. Each seat's worst is among them; beside people, a computer has no other."""
    least = advice.LEAST_TURNS if game.rules.players == 1 else advice.LEAST_CHANCE
    by_cost = sorted(enumerate(review.moves), key=lambda each: -each[1].regret)
    counts: Counter[int] = Counter()
    ranked = []
    for position, move in by_cost:
        counts[move.seat] += 1
        most = KEPT_A_SEAT if move.seat in people or not people else 1
        if move.regret >= least and counts[move.seat] <= most:
            ranked.append((counts[move.seat], position))
    ranked.sort(key=lambda each: each[0])
    positions = sorted(position for _, position in ranked[:MOST_SLIPS])
    record = game.record()
    slips = [_slip(Game.load(record, moves=each), review.moves[each], values) for each in positions]
    # A hint takes a discard where leaving it gains too little to show, so that is no slip.
    return [slip for slip in slips if slip.move != review.moves[slip.position].move]


def _slip(before: Game, made: MoveReview, values: ValueFunction) -> Slip:
    better, seen = advice.hint(before, values), before.observe()
    # Without values, because a hint's comparison is with the worst move, and this one is with the move made.
    reason = advice.reason(before.rules, seen["observation"], seen["action_mask"], better.move)
    cost = f"{made.regret:.2f} turns" if before.rules.players == 1 else f"{100 * made.regret:.1f} points"
    played = f"{before.names[made.seat]} {_did(before, made.move)}"
    return Slip(len(before.moves), made.seat, made.round, played, cost, better.move, better.advice, reason)


def _did(before: Game, move: int) -> str:
    if move < FIRST_SLOT:
        return "drew from the stock" if move == Game.DRAW else "took the discard"
    return f"{'put the wild' if before.view().hand else 'picked up the card'} in slot {move - FIRST_SLOT + 1}"

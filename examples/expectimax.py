"""A search agent: expectimax over the next cards, on a game built from each observation."""

import numpy as np

import trash_agents
from trash_env import Game, indexes, make_rules


class Expectimax:
    """Looks `cards` cards ahead within its own turn, and then judges its layout by a rule of thumb."""

    def __init__(self, rules, cards=1):
        self.rules, self.cards = rules, cards

    def act(self, observations, masks):
        actions = masks.argmax(axis=1)
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            game = Game.from_observation(observations[row], self.rules, seed=0)  # we are seat 0
            actions[row] = max(game.legal_moves(), key=lambda move: self.worth(game, move, self.cards))
        return actions

    def worth(self, game, move, cards):
        outcomes = game.outcomes(move, merge=True)
        left = cards - (len(outcomes) > 1)
        return sum(chance * self.value(after, left) for chance, after in outcomes)

    def value(self, game, cards):
        seen = game.observe(0)["observation"]
        if not seen[indexes.AT_SEATS + indexes.OPEN]:
            return 0.0
        if game.over or game.seat != 0 or (cards == 0 and game.deciding) or cards < 0:
            return -waiting_time(seen)
        return max(self.worth(game, move, cards) for move in game.legal_moves())


def waiting_time(seen):
    """An open slot costs more, the fewer copies of its number are hidden. A wild in hand fills the worst."""
    slots = seen[indexes.AT_SEATS : indexes.AT_SEATS + 10]
    copies = (
        seen[indexes.AT_UNSEEN : indexes.AT_UNSEEN + 10] + seen[indexes.AT_RESTOCK : indexes.AT_RESTOCK + 10]
    )
    costs = np.sort(1 / (copies[(slots == indexes.FACE_DOWN) | (slots == indexes.EMPTY)] + 4.0))
    return costs[:-1].sum() if seen[indexes.AT_PHASE] == indexes.WILD else costs.sum()


if __name__ == "__main__":
    rules = make_rules("locked", shrink=False)
    found = trash_agents.evaluate([Expectimax(rules), "greedy"], rules, matches=300, seed=0)
    low, high = found.players[0].luck_free.ci95
    print(f"Without luck it wins {low:.2%} to {high:.2%} of rounds against greedy.")
    print(found.verdict())

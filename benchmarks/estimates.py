"""How near the oracle's estimates come to independent rollouts, where careless play uses up the stock."""

import numpy as np

import trash_agents
from trash_agents.evaluation.intervals import Z
from trash_env import Batch, Game, Rules, make_rules
from trash_env.indexes import AT_RESTOCK, AT_SEATS, AT_STOCK_TENS, AT_STOCK_UNITS
from trash_env.support.arrays import Int8s

TABLES = (
    make_rules("school"),
    make_rules("locked", shrink=False),
    make_rules("family", wilds=[], jokers=False, rounds_to_win=2),
)
POSITIONS, ROLLOUTS = 200, 4000


def late_positions(rules: Rules) -> Int8s:
    """Decisions of players who only draw, within two cards of a reshuffle or after one."""
    batch, bot = Batch(4096, rules, seed=0), trash_agents.load("draw-only", rules)
    step, found = batch.reset(), list[Int8s]()
    while len(found) < 20 * POSITIONS:
        step = batch.step(bot.act(step.observation, step.action_mask))
        seen = step.observation
        nearly = (seen[:, AT_STOCK_TENS] == 0) & (seen[:, AT_STOCK_UNITS] <= 2)
        found += list(seen[nearly | seen[:, AT_RESTOCK:AT_SEATS].any(axis=1)])
    return np.random.default_rng(0).choice(np.array(found), POSITIONS, replace=False)


def played_out(game: Game, action: int, seed: int) -> float:
    """The mover's share of the win after this action, with `counter` in both seats."""
    batch, bot = Batch.from_game(game, ROLLOUTS, seed), trash_agents.load("counter", game.rules)
    actions, going, total = np.full(ROLLOUTS, action), np.ones(ROLLOUTS, bool), 0.0
    while going.any():
        step = batch.step(actions)
        total += float(step.rewards[going, game.seat].sum())
        going &= ~step.done
        actions = np.asarray(bot.act(step.observation, step.action_mask))
    return (total / ROLLOUTS + 1) / 2


if __name__ == "__main__":
    print("| rules | mean distance, in points | mean error |\n|---|---|---|")
    for table in TABLES:
        positions, errors = late_positions(table), []
        for number, values in enumerate(trash_agents.oracle(table).action_values(positions)):
            start = Game.from_observation(positions[number], table, number)
            move = start.legal_moves()[-(number % 2)]
            errors.append(100 * (values[move] - played_out(start, move, number)))
        cells = [
            f"{np.mean(each):.2f} ± {Z * np.std(each) / POSITIONS**0.5:.2f}"
            for each in (np.abs(errors), errors)
        ]
        print(f"| `{table}` | {' | '.join(cells)} |", flush=True)

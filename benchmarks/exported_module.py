"""The figures of docs/javascript.md: the exported module's size and speed, and how it agrees with Python."""

import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import trash_agents
from trash_agents.exporters.checks import sample_positions
from trash_env import Game, Rules, make_rules
from trash_env.indexes import AT_PHASE, AT_RESTOCK, AT_SEATS, FLIP
from trash_env.rules import MAX_PLAYERS, PRESETS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import chromium
from javascript import in_node, in_page
from tables import random_table

POSITIONS, HOUSE_RULES, CLEAR = 300, 2, 1e-3
COUNTS = ("choices", "clear", "flips", "reshuffled", "differ")
TIMED = """({ advise }, positions) => {
  positions.slice(0, 20).forEach((position) => advise(position));
  const started = performance.now();
  const answers = positions.map((position) => advise(position));
  return [(performance.now() - started) / positions.length, answers];
}"""


def compare(rules: Rules, path: Path, page: Any) -> dict[str, Any]:
    """On real choices: positions with several legal actions."""
    trash_agents.export("hard", path, rules)
    choices = [each for each in sample_positions(rules, 2 * POSITIONS, 0) if each[2].sum() > 1][:POSITIONS]
    positions, seen, masks = zip(*choices, strict=True)
    seen, masks = np.array(seen), np.array(masks)
    logits = np.where(masks, trash_agents.load("hard", rules).logits(seen, masks), -np.inf)
    clear = np.diff(np.sort(logits)[:, -2:])[:, 0] > CLEAR
    found: dict[str, Any] = {
        "kB": path.stat().st_size / 1000,
        "choices": len(seen),
        "clear": clear.sum(),
        "flips": (seen[:, AT_PHASE] == FLIP).sum(),
        "reshuffled": seen[:, AT_RESTOCK:AT_SEATS].any(axis=1).sum(),
    }
    found["ms"], in_a_process = in_node(path, TIMED, positions)
    runs = in_a_process, in_page(page, path, TIMED, positions)[1]
    actions = np.array([[each["action"] for each in run] for run in runs])
    chances = np.array([[each["winning_chance"] for each in run] for run in runs], float)
    found["differ"] = (actions != logits.argmax(axis=1))[:, clear].sum()
    if rules.players > 1:
        network = trash_agents.oracle(rules, policy="hard").values(seen)[:, 0]
        found["off"] = 100 * np.abs(chances - network)
    if rules in map(make_rules, PRESETS):
        print(f"{rules}: {error_in_play(rules, path)} points from the exact values", file=sys.stderr)
    return found


def error_in_play(rules: Rules, path: Path) -> str:
    """Over the choices of matches between `medium` players."""
    bot, positions, seen = trash_agents.load("medium", rules, seed=0), [], []
    for seed in range(20):
        game = Game(rules, seed)
        while not game.over:
            moves = game.legal_moves()
            if len(moves) > 1:
                positions.append(game.position())
                seen.append(game.observe()["observation"])
                moves = [bot.act(seen[-1], game.observe()["action_mask"])]
            game.step(int(moves[0]))
    chances = [each["winning_chance"] for each in in_node(path, TIMED, positions)[1]]
    errors = 100 * np.abs(chances - trash_agents.oracle(rules).values(seen)[:, 0])
    return f"on {len(errors)} choices, a mean of {errors.mean():.3f} and at most {errors.max():.2f}"


def main() -> None:
    generator = random.Random(0)
    print(f"| players | kB | ms | {' | '.join(COUNTS)} | mean points off | most |")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = browser.new_page()
        for players in range(1, MAX_PLAYERS + 1):
            tables = [make_rules(preset, players=players) for preset in PRESETS]
            while len(tables) < len(PRESETS) + HOUSE_RULES:
                rules = make_rules(random_table(generator) | {"players": players, "decks": 2})
                # One slot may leave nothing to choose.
                tables += [rules] * (rules.layout > 1)
            found = [compare(rules, Path(folder, "hard.mjs"), page) for rules in tables]
            size, time = (max(each[key] for each in found) for key in ("kB", "ms"))
            counts = " | ".join(str(sum(each[key] for each in found)) for key in COUNTS)
            off = np.hstack([each.get("off", np.zeros((2, 1))) for each in found])
            print(f"| {players} | {size:.0f} | {time:.2f} | {counts} | {off.mean():.3f} | {off.max():.3f} |")


if __name__ == "__main__":
    main()

"""The exported JavaScript file: its size and speed, and how it agrees with Python under random rules."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import trash_agents
from trash_agents.exporters.checks import sample_positions
from trash_agents.solver import is_solved
from trash_env import Rules, make_rules, sample_rules
from trash_env.indexes import AT_RESTOCK, AT_SEATS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import chromium
from javascript import in_node, in_page

SEED, SETS_A_SIZE, POSITIONS, CLEAR = 2026, 5, 300, 1e-3
ASK = """({ advise }, positions) => positions.map((position) => advise(position, { level: "hard" }))"""
TIMED = """({ advise }, groups) => groups.map((positions) => {
  const times = positions.map((position) => {
    const started = performance.now();
    advise(position);
    return performance.now() - started;
  });
  return [times[0], times.slice(1).reduce((total, each) => total + each) / (times.length - 1)];
})"""


def speed(path: Path, page: Any) -> None:
    """In a fresh process or page for each number of players, so that the first call of all is in it."""
    print("| players | runtime | ms for the first call under new rules | ms a move |")
    for players in (2, 4, 6):
        tables = [make_rules(preset, players=players) for preset in ("classic", "family", "locked")]
        groups = [[each[0] for each in sample_positions(rules, POSITIONS, SEED)] for rules in tables]
        for name, found in (
            ("Node", in_node(path, TIMED, groups)),
            ("Chromium", in_page(page, path, TIMED, groups)),
        ):
            first, move = np.array(found).T
            print(f"| {players} | {name} | {first.min():.0f} to {first.max():.0f} | {move.mean():.2f} |")


def compare(rules: Rules, path: Path, page: Any) -> tuple[int, int, Any, Any]:
    """The clear choices, how many of them differ, and the meter's errors from Python's and the exact one."""
    positions, seen, masks = zip(*sample_positions(rules, POSITIONS, SEED), strict=True)
    seen, masks = np.array(seen), np.array(masks)
    logits = np.where(masks, trash_agents.load("hard", rules).logits(seen, masks), -np.inf)
    lead = np.diff(np.sort(logits)[:, -2:])[:, 0]
    clear = (lead > CLEAR) & np.isfinite(lead)
    runs = in_node(path, ASK, positions), in_page(page, path, ASK, positions)
    differ = (np.array([[each["action"] for each in run] for run in runs]) != logits.argmax(axis=1))[
        :, clear
    ].sum()
    chances, errors = np.array([each["winning_chance"] for each in runs[0]], float), [np.empty(0)] * 2
    if rules.players > 1:
        errors[0] = 100 * abs(chances - trash_agents.oracle(rules, policy="hard").values(seen)[:, 0])
    if rules.players == 2 and is_solved(rules):
        exact = trash_agents.oracle(rules).is_exact(seen) & ~seen[:, AT_RESTOCK:AT_SEATS].any(axis=1)
        errors[1] = 100 * abs(chances[exact] - trash_agents.oracle(rules).values(seen[exact])[:, 0])
    return int(clear.sum()), int(differ), *errors


def agreement(path: Path, page: Any) -> None:
    print("| players | clear choices | unlike Python's | points from Python's meter | from the exact one |")
    for players in range(1, 7):
        tables = sample_rules(
            SETS_A_SIZE * (3 if players == 2 else 1),
            SEED,
            players=players,
            **{"decks": 1} if players == 2 else {},
        )
        clear, differ, *errors = zip(*(compare(rules, path, page) for rules in tables), strict=True)
        cells = [
            f"{each.mean():.2f}, at most {each.max():.1f}" if len(each) else ""
            for each in map(np.hstack, errors)
        ]
        print(f"| {players} | {sum(clear)} | {sum(differ)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        module = trash_agents.export("hard", Path(folder, "hard.mjs"))[0]
        print(f"{module.stat().st_size:,} bytes")
        for part in (speed, agreement):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(module, browser.new_page())

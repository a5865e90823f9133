"""Train the shipped `hard` weights: all of them, or those named, such as `locked-3`."""

import sys
import tempfile

import trash_agents
from trash_agents.network.shipped import hard_path, hard_recipe
from trash_env.rules import MAX_PLAYERS, PRESETS


def main(names: list[str]) -> None:
    everything = [f"{preset}-{players}" for players in range(1, MAX_PLAYERS + 1) for preset in PRESETS]
    for name in names or everything:
        preset, players = name.split("-")
        with tempfile.TemporaryDirectory() as folder:
            recipe = hard_recipe(preset, int(players))
            trash_agents.train(recipe, folder, rules=preset, players=players, device="cpu")
            print(*trash_agents.export(folder, hard_path(preset, int(players))), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

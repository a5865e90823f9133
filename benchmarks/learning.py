"""The reference scores and the learning curves of docs/benchmark.md. About 20 minutes of one core."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

import trash_agents
from trash_agents.evaluation.benchmark import OPPONENT, TASKS
from trash_agents.evaluation.intervals import student_t95
from trash_agents.evaluation.regret import mean_regret
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.training.loop import trainer_for
from trash_agents.training.recipe import read_recipe
from trash_agents.training.trainer import schedule

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "learning.png"
TASK, SEEDS, STEPS, POINTS, CURVE_MATCHES = "locked", (0, 1, 2), 600_000, 6, 1000
BOTS = ("random", "medium", "greedy", "counter", "hard", "solver")
POLICIES = {"RankPolicy": {}, "MlpPolicy": {"policy": "mlp", "hidden": "64,64"}}
REWARDS = ("outcome", "luck_free", "regret")
LEARNERS = {
    **{
        f"PPO, {policy}, {reward}": ("ppo", changes | {"reward": reward, "gamma": 1})
        for policy, changes in POLICIES.items()
        for reward in REWARDS
    },
    "lookahead": ("classic", {}),
}


def learn(label: str, seed: int) -> dict[str, object]:
    """One run's curve, as steps and points given away, and its score on the benchmark."""
    name, changes = LEARNERS[label]
    recipe = read_recipe(name, changes | {"rules": TASK, "seed": seed, "steps": STEPS, "device": "cpu"})
    trainer, curve = trainer_for(recipe), []
    updates = -(-STEPS // trainer.steps_per_update)
    due = {round(updates * point / POINTS) for point in range(1, POINTS + 1)}
    for done in range(1, updates + 1):
        trainer.update(done - 1, schedule(done - 1, updates))
        if done in due:
            player = policy_of(PolicyFile(trainer.info, trainer.weights()), recipe.rules)
            lost = mean_regret(player, OPPONENT, recipe.rules, CURVE_MATCHES, seed=0)
            curve.append((done * trainer.steps_per_update, lost.points))
    return {"curve": curve, "score": trash_agents.benchmark(player, TASK).scores[TASK].points}


def remembered(folder: Path, name: str, work: Callable[[], Any]) -> Any:
    """So that an interrupted run goes on where it stopped."""
    path = folder / f"{name}.json"
    if not path.exists():
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def draw(runs: dict[str, list[dict[str, Any]]], bots: dict[str, float]) -> None:
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.subplots()
    for label, seeds in runs.items():
        colour = next((f"C{at}" for at, reward in enumerate(REWARDS) if reward in label), "C3")
        style = {"color": colour, "linestyle": "--" if "Mlp" in label else "-"}
        curves = np.array([run["curve"] for run in seeds])
        axes.plot(curves[0, :, 0], curves[:, :, 1].T, linewidth=0.6, alpha=0.4, **style)
        axes.plot(*curves.mean(axis=0).T, linewidth=2, label=label, **style)
    for name in ("random", "greedy", "counter"):
        axes.axhline(bots[name], color="grey", linestyle=":")
        axes.annotate(name, (1.01, bots[name]), xycoords=("axes fraction", "data"), va="center", color="grey")
    axes.set(yscale="log", xlabel="steps", ylabel="points given away in a match")
    axes.set_title(f"The task {TASK}: each of {len(SEEDS)} seeds, and their mean")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(PICTURE, dpi=100)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bots = {}
    print(f"| player | {' | '.join(TASKS)} |")
    for bot in BOTS:
        tasks = remembered(folder, bot, lambda bot=bot: trash_agents.benchmark(bot, TASKS).to_json()["tasks"])
        cells = [f"{each['given_away']:.4f} ± {each['ci95'][1] - each['given_away']:.4f}" for each in tasks]
        bots[bot] = tasks[TASKS.index(TASK)]["given_away"]
        print(f"| `{bot}` | {' | '.join(cells)} |", flush=True)
    runs = {}
    print(f"| learner | {' | '.join(f'seed {seed}' for seed in SEEDS)} | mean |")
    for label in LEARNERS:
        runs[label] = [
            remembered(folder, f"{label} {seed}", lambda label=label, seed=seed: learn(label, seed))
            for seed in SEEDS
        ]
        scores = np.array([run["score"] for run in runs[label]])
        margin = student_t95(len(SEEDS) - 1) * scores.std(ddof=1) / len(SEEDS) ** 0.5
        cells = [*(f"{score:.3f}" for score in scores), f"{scores.mean():.3f} ± {margin:.3f}"]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    draw(runs, bots)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/learning"), help="where results are kept")
    main(parser.parse_args().out)

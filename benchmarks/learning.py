"""The benchmark's reference results and their picture. About an hour of one core."""

import argparse
import functools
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

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "learning.png"
SEEDS, BUDGET, POINTS = (0, 1, 2), 1_000_000, 5
BOTS = ("random", "medium", "greedy", "counter", "hard", "solver")
TRAINING_RULES = {
    "locked": "locked",
    "wilds": {"wilds": "J Q K", "jokers": True},
    "house": {"sample": 64, "seed": 0, "players": 2, "decks": 1},
}
LEARNERS = {
    "PPO, wins alone": ("ppo", {}),
    "lookahead, wins alone": ("classic", {}),
    "PPO, regret from the oracle": ("ppo", {"reward": "regret"}),
}
LONG_ATTEMPT = ("ppo", {"steps": 15 * BUDGET, "gae_lambda": 0.3, "batch_size": 4096, "opponents": "counter"})
"""Outside the protocol: whether PPO passes `counter` from wins alone, with more steps and less noise."""


def learn(folder: Path, task: str, config: str, changes: dict[str, Any], seed: int) -> dict[str, Any]:
    """One run's score on the benchmark, and its curve as steps and points."""
    settings = {"rules": TRAINING_RULES[task], "steps": BUDGET, "device": "cpu", "points": 0} | changes
    settings |= {"seed": seed, "keep_every": settings["steps"] // POINTS}
    run = trash_agents.train(config, folder, resume=folder.exists(), **settings)
    curve = []
    for path in run.glob("policies/*.safetensors"):
        players = {rules: trash_agents.load(path, rules) for rules in TASKS[task]}
        curve.append((int(path.stem.removeprefix("step-")), mean_regret(players, OPPONENT, 1, seed=0).points))
    return {"curve": sorted(curve), "score": trash_agents.benchmark(run, task).scores[task].points}


def remembered(path: Path, work: Callable[[], Any]) -> Any:
    """So that an interrupted run goes on where it stopped."""
    if not path.exists():
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def runs_of(folder: Path, task: str, label: str, config: str, changes: dict[str, Any]) -> list[Any]:
    places = [folder / f"{task} {label} {seed}" for seed in SEEDS]
    return [
        remembered(place.with_suffix(".json"), functools.partial(learn, place, task, config, changes, seed))
        for place, seed in zip(places, SEEDS, strict=True)
    ]


def row(task: str, label: str, runs: list[Any], counters: float) -> str:
    scores = np.array([run["score"] for run in runs])
    mean, margin = scores.mean(), student_t95(len(SEEDS) - 1) * scores.std(ddof=1) / len(SEEDS) ** 0.5
    seeds, removed = (
        ", ".join(f"{each:.3f}" for each in scores),
        f"{1 - mean / counters:z.0%} ± {margin / counters:.0%}",
    )
    return f"| `{task}` | {label} | {seeds} | {mean:.3f} ± {margin:.3f} | {removed} |"


def draw(runs: dict[str, dict[str, list[Any]]], bots: dict[str, dict[str, float]]) -> None:
    figure = Figure(figsize=(9.6, 3.9), layout="constrained")
    for axes, (task, learners) in zip(figure.subplots(1, 3, sharey=True), runs.items(), strict=True):
        for colour, (label, seeds) in enumerate(learners.items()):
            curves = np.array([run["curve"] for run in seeds])
            axes.plot(curves[0, :, 0], curves[:, :, 1].T, f"C{colour}", linewidth=0.6, alpha=0.4)
            axes.plot(*curves.mean(axis=0).T, f"C{colour}", linewidth=2, label=label)
        for name, style in (("counter", ":"), ("hard", "--")):
            axes.axhline(bots[name][task], color="grey", linestyle=style, label=name)
        axes.set(yscale="log", xlabel="steps", title=task, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("points given away in a match")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    figure.savefig(PICTURE, dpi=100)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    runs = {
        task: {label: runs_of(folder, task, label, *recipe) for label, recipe in LEARNERS.items()}
        for task in TRAINING_RULES
    }
    bots = {}
    print(f"| player | {' | '.join(TASKS)} |")
    for bot in BOTS:
        tasks = remembered(
            folder / f"{bot}.json", lambda bot=bot: trash_agents.benchmark(bot).to_json()["tasks"]
        )
        cells = [f"{each['given_away']:.4f} ± {each['ci95'][1] - each['given_away']:.4f}" for each in tasks]
        bots[bot] = {each["task"]: each["given_away"] for each in tasks}
        print(f"| `{bot}` | {' | '.join(cells)} |", flush=True)
    print("| task | learner | seeds | mean | share of counter's removed |")
    for task, learners in runs.items():
        print(*(row(task, *each, bots[OPPONENT][task]) for each in learners.items()), sep="\n")
    draw(runs, bots)
    label = "PPO, wins alone, 15 times the steps"
    print(row("locked", label, runs_of(folder, "locked", label, *LONG_ATTEMPT), bots[OPPONENT]["locked"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/learning"), help="where results are kept")
    main(parser.parse_args().out)

"""A sweep's one table and one plot."""

import csv
import io
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trash_agents.evaluation.tally import student_t95
from trash_agents.sweeps.trials import Trial
from trash_agents.training.plots import sweep_plot
from trash_agents.training.scoring import Score, score_name
from trash_env.rules import Rules
from trash_env.support.files import write_atomically


class Row(NamedTuple):
    point: str
    rules: Rules
    seeds: int
    score: Score


def summarise(trials: Sequence[Trial], out: Path) -> list[Row]:
    """A row for each point of the grid that has a finished trial. Also writes results.csv and results.png."""
    scores: dict[tuple[str, Rules], list[Score]] = {}
    for trial in trials:
        if score := trial.saved_score(out):
            scores.setdefault((trial.point, trial.recipe.rules), []).append(score)
    rows = [Row(point, rules, len(each), over_seeds(each)) for (point, rules), each in scores.items()]
    if rows:
        text = io.StringIO()
        lines = [(row.point, row.seeds, *row.score) for row in rows]
        csv.writer(text, lineterminator="\n").writerows(
            [("settings", "seeds", "mean", "low", "high"), *lines]
        )
        write_atomically(out / "results.csv", text.getvalue().encode())
        title = f"{score_name(rows[0].rules, trials[0].against)}: mean over seeds, with 95% intervals"
        percent = all(row.rules.players > 1 for row in rows)
        plot = sweep_plot([row.point for row in rows], [row.score for row in rows], title, percent)
        write_atomically(out / "results.png", plot)
    return rows


def over_seeds(scores: Sequence[Score]) -> Score:
    """The mean, and an interval for both the spread between seeds and the error of the evaluation.

    Every seed meets the same deals, so that error does not shrink with more seeds. One seed shows it alone.
    """
    mean = statistics.fmean(each.score for each in scores)
    evaluation = statistics.fmean((each.high - each.low) / 2 for each in scores)
    count = len(scores)
    seeds = 0.0
    if count > 1:
        seeds = student_t95(count - 1) * statistics.stdev(each.score for each in scores) / math.sqrt(count)
    half = math.hypot(seeds, evaluation)
    return Score(mean, mean - half, mean + half)

"""The pictures of runs and sweeps."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from trash_agents.training.scoring import Score, score_name
from trash_env.rules import Rules


def learning_curve(points: Sequence[dict[str, float]], rules: Rules, against: str) -> bytes:
    """The whole curve, and beside it the points after the first: their differences are tiny."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{rules}: {score_name(rules, against)}, with 95% intervals", parse_math=False, wrap=True)
    start = f"{points[0]['steps']:,} steps" if points[0]["steps"] else "the untrained network"
    panels = {f"From {start}": points, "Without the first point": points[1:]}
    for axes, (title, shown) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        steps, score, low, high = ([point[key] for point in shown] for key in ("steps", *Score._fields))
        axes.fill_between(steps, low, high, alpha=0.25, linewidth=0)
        axes.plot(steps, score, marker="o")
        axes.set(title=title, xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        _style(axes)
        if rules.players > 1:
            axes.axhline(1 / rules.players, color="grey", linestyle="--", label="an even share")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.legend(loc="lower right", frameon=False)
    return _png(figure)


def sweep_plot(labels: Sequence[str], scores: Sequence[Score], title: str, percent: bool) -> bytes:
    figure = Figure(figsize=(8, min(1.4 + 0.4 * len(labels), 200)), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    axes = figure.subplots()
    score, low, high = np.array(scores).T
    axes.errorbar(score, range(len(labels)), xerr=[score - low, high - score], fmt="o", capsize=4)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.locator_params("x", nbins=5)
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    _style(axes)
    return _png(figure)


def _style(axes: Axes) -> None:
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()

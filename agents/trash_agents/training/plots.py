"""The pictures of runs and sweeps."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from trash_agents.training.scoring import Score, score_name
from trash_env.rules import Rules

Curves = dict[str, dict[int, list[tuple[int, float]]]]
"""By setting and then by seed: the steps and the score of each point."""
SIGNATURE = "trash-env"
_CEILING: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1, "label": "perfect play"}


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


def sweep_plot(
    labels: Sequence[str],
    means: Sequence[Score],
    seeds: Sequence[Sequence[float]],
    ceilings: Sequence[float | None],
    title: str,
    percent: bool,
) -> bytes:
    """A row for each setting: its mean and interval, the score of each seed, and the ceiling if known."""
    figure = Figure(figsize=(8, min(1.8 + 0.4 * len(labels), 200)), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    axes, rows = figure.subplots(), np.arange(len(labels))
    score, low, high = np.array(means).T
    axes.errorbar(score, rows, xerr=[score - low, high - score], fmt="o", capsize=4, label="mean")
    below = np.repeat(rows + 0.25, list(map(len, seeds)))
    axes.plot(np.concatenate(seeds), below, ".", color="grey", label="one seed")
    if any(ceilings):
        axes.vlines(np.array(ceilings, float), rows - 0.5, rows + 0.5, **_CEILING)
    axes.set_yticks(rows, labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.locator_params("x", nbins=5)
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    _style(axes)
    return _png(figure)


def sweep_curves(curves: Curves, ceiling: float | None, title: str, percent: bool) -> bytes:
    """As `learning_curve`, with a colour for each setting."""
    figure = Figure(figsize=(10, 4 + 0.12 * len(curves)), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    panels = {"From the untrained network": 0, "Without the first point": 1}
    for axes, (heading, first) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for number, (label, by_seed) in enumerate(curves.items()):
            style: dict[str, Any] = {"color": f"C{number}", "linestyle": "-" if number < 10 else ":"}
            by_steps: dict[int, list[float]] = {}
            for points in by_seed.values():
                axes.plot(*zip(*points[first:], strict=True), linewidth=0.7, alpha=0.5, **style)
                for steps, score in points[first:]:
                    by_steps.setdefault(steps, []).append(score)
            # A dollar sign would start a formula.
            name = label.replace("$", r"\$")
            means = [np.mean(by_steps[steps]) for steps in sorted(by_steps)]
            axes.plot(sorted(by_steps), means, linewidth=2, marker="o", label=name, **style)
        if ceiling:
            axes.axhline(ceiling, **_CEILING)
        axes.set(title=heading, xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _style(axes)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return _png(figure)


def _style(axes: Axes) -> None:
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, metadata={"Author": SIGNATURE})
    return picture.getvalue()

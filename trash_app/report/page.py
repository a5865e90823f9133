"""Evaluations as one HTML page that needs no other file."""

import base64
import io
import warnings
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trash_agents import Evaluation, Score
from trash_agents.evaluation.marks import KINDS
from trash_app.console import plain
from trash_app.report.summary import MARKS_TITLE, Entry, Summary, mistake_in_words
from trash_env import InputError
from trash_env.support.files import refuse_to_replace, write_atomically

_RAW, _LUCK_FREE, _KIND_COLOURS = "#8a929b", "#0b6b4a", ("#0072b2", "#cc79a7", "#e69f00")
# Names stay text, never formulas or outlines; and the same results give the same bytes.
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "trash-env", "font.size": 10}


def check_destination(path: str) -> None:
    """Refuse a name that is no page's, and a file that is no report."""
    if not path.lower().endswith((".html", ".htm")):
        raise InputError(f"--report needs a name that ends in .html, not {path!r}.")
    refuse_to_replace(path, "report", b"<title>Trash evaluation: ")


def write_report(path: str, found: Sequence[Evaluation], command: str, conclusion: str | None = None) -> Path:
    check_destination(path)
    summary = Summary(found)
    source = resources.files("trash_app.report").joinpath("page.html").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser draws the letters, so those that matplotlib's font lacks do no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        page = template.render(
            summary=summary,
            conclusion=conclusion and plain(conclusion),
            scores_plot=[_scores_plot(summary, narrow) for narrow in (False, True)],
            marks_plot=[_marks_plot(summary.entries(both_sides=True), narrow) for narrow in (False, True)],
            marks_title=MARKS_TITLE,
            in_words=mistake_in_words,
            command=command,
            version=metadata.version("trash-env"),
        )
    return write_atomically(path, page.encode("utf-8", "replace"))


def _scores_plot(summary: Summary, narrow: bool) -> str:
    entries = summary.entries()
    figure, axes = _rows_of([entry.names for entry in entries], narrow)
    scale = 1 if summary.lone else 100
    raw: list[Score | None] = [entry.result for entry in entries]
    second = [summary.second_score(entry.result) for entry in entries]
    for label, scores, colour, shift in (
        ("raw", raw, _RAW, -0.14),
        (summary.second_label, second, _LUCK_FREE, 0.14),
    ):
        for row, score in enumerate(scores):
            if score:
                arms = [[scale * (score.mean - score.ci95[0])], [scale * (score.ci95[1] - score.mean)]]
                name = None if row else label
                axes.errorbar(
                    scale * score.mean,
                    row + shift,
                    xerr=arms,
                    fmt="o",
                    ms=3.5,
                    capsize=3,
                    color=colour,
                    label=name,
                )
    if summary.fair_share:
        axes.axvline(scale * summary.fair_share, color="black", lw=0.8, ls="--", label="fair share")
    axes.set_xlabel("mean turns" if summary.lone else "matches won (%)")
    return _as_address(figure, narrow)


def _marks_plot(entries: list[Entry], narrow: bool) -> str | None:
    """One bar a player: the mean of its pairings."""
    by_name: dict[str, list[list[float]]] = {}
    for names, result in entries:
        if result.marks:
            by_name.setdefault(names[0], []).append([100 * kind.given_away for kind in result.marks.kinds])
    if not any(any(row) for rows in by_name.values() for row in rows):
        return None
    figure, axes = _rows_of([[name] for name in by_name], narrow)
    means = np.array([np.mean(rows, axis=0) for rows in by_name.values()])
    starts = means.cumsum(axis=1) - means
    for kind, (label, colour) in enumerate(zip(KINDS, _KIND_COLOURS, strict=True)):
        bars = axes.barh(
            range(len(means)),
            means[:, kind],
            0.35 if narrow else 0.55,
            left=starts[:, kind],
            color=colour,
            label=label,
        )
    axes.bar_label(bars, [f"{total:.3f}" for total in means.sum(axis=1)], padding=4)
    axes.set_xlim(0, (1.25 if narrow else 1.15) * means.sum(axis=1).max())
    axes.set_xlabel("points given away a match")
    return _as_address(figure, narrow)


def _rows_of(names: list[list[str]], narrow: bool) -> tuple[Figure, Axes]:
    """For a phone, each row has its name above it."""
    figure = Figure(
        (3.3, 1.5 + 0.6 * len(names)) if narrow else (8, 1.2 + 0.36 * len(names)), layout="constrained"
    )
    axes = figure.subplots()
    labels = [" against ".join(map(_shortened, row)) for row in names]
    axes.set_yticks([] if narrow else range(len(names)), [] if narrow else labels)
    for row, label in enumerate(labels if narrow else []):
        axes.text(
            0.02, row - 0.3, _shortened(label, 36), transform=axes.get_yaxis_transform(), in_layout=False
        )
    axes.set_ylim(len(names) - 0.5, -0.7 if narrow else -0.5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", color="#e4e7ea")
    axes.set_axisbelow(True)
    return figure, axes


def _shortened(name: str, longest: int = 28) -> str:
    return name if len(name) <= longest else f"…{name[-longest:]}"


def _as_address(figure: Figure, narrow: bool) -> str:
    figure.legend(loc="outside upper right", ncols=1 if narrow else 3, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"

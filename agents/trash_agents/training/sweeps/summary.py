"""What a sweep found, as CSV files and pictures."""

import contextlib
import csv
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from trash_agents.solver import ceiling
from trash_agents.training.plots import SIGNATURE, Curves, sweep_curves, sweep_plot
from trash_agents.training.recipe import read_recipe
from trash_agents.training.run_folder import PICTURE_MARK, RunFolder, csv_bytes
from trash_agents.training.scoring import Score, score_name
from trash_agents.training.sweeps.intervals import Difference, difference, has_own_deals, over_seeds
from trash_agents.training.sweeps.trials import Result, Trial
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.files import MAX_TEXT_BYTES, decode, is_file, read_bytes, refuse_to_replace
from trash_env.support.settings import canonical

# With more settings than this, each is compared with the first only, and the curves are not drawn.
MANY_SETTINGS = 20
# Three faults that no match showed, each worth a quarter of a win, or a turn of a lone player.
_UNSEEN_WINS, _UNSEEN_TURNS = 0.75, 3.0
_HEADINGS = {
    "results.csv": b"settings,seeds,mean,low,high",
    "seeds.csv": b"settings,seed,score,low,high",
    "differences.csv": b"settings,minus,seeds,mean",
    "curves.csv": b"settings,seed,against,steps",
}


@dataclass(frozen=True)
class Setting:
    """One point of the grid, with its finished trials by seed."""

    point: str
    rules: Rules
    ceiling: float | None
    trials: dict[int, Trial]
    results: dict[int, Result]

    @property
    def score(self) -> Score:
        results = list(self.results.values())
        return over_seeds([each.score for each in results], own_deals=has_own_deals(results))


class Comparison(NamedTuple):
    setting: Setting
    baseline: Setting
    difference: Difference


class Summary(NamedTuple):
    settings: list[Setting]
    comparisons: list[Comparison]
    measure: str
    written: list[str]


def refuse_files_of_others(out: Path) -> None:
    """Before a sweep trains, so that it does not end without a table."""
    for name, mark in _marks(out).items():
        refuse_to_replace(out / name, "table or picture", mark)


def summarise(trials: Sequence[Trial], folder: RunFolder) -> Summary:
    """Gather the finished trials, and write the sweep's files. One that cannot be written is told of."""
    settings = _finished(trials, folder.path)
    measure = " or ".join(dict.fromkeys(score_name(each.rules, trials[0].against) for each in settings))
    comparisons = list(_comparisons(settings, trials[0].matches))
    curves = list(_curve_rows(settings, folder.path))
    rows_of = {
        "results.csv": [
            {"settings": each.point, "seeds": len(each.results)} | _mean(each.score) for each in settings
        ],
        "seeds.csv": list(_seed_rows(settings)),
        "differences.csv": [
            {"settings": setting.point, "minus": baseline.point, "seeds": found.seeds}
            | _mean(found.score)
            | {"paired_by": found.paired_by}
            for setting, baseline, found in comparisons
        ],
        "curves.csv": curves,
    }
    # A file with nothing to show is deleted: it would be of another sweep into this folder.
    files = {name: csv_bytes(rows) if rows else None for name, rows in rows_of.items()}
    files["results.png"] = _results_picture(settings, measure) if settings else None
    files["curves.png"] = (
        _curves_picture(settings, curves) if curves and len(settings) <= MANY_SETTINGS else None
    )
    marks, written = _marks(folder.path), []
    for name, content in files.items():
        if folder.replace_if_possible(folder.path / name, marks[name], content) and content:
            written.append(name)
    return Summary(settings, comparisons, measure, written)


def _marks(out: Path) -> dict[str, bytes]:
    """What tells each of a sweep's files from a user's. A stored picture may be unsigned beside its table."""
    return _HEADINGS | {
        f"{name}.png": PICTURE_MARK if is_file(out / f"{name}.csv") else SIGNATURE.encode()
        for name in ("results", "curves")
    }


def _finished(trials: Sequence[Trial], out: Path) -> list[Setting]:
    settings: dict[str, Setting] = {}
    for trial in trials:
        if result := trial.saved_result(out):
            rules, seed = trial.recipe.rules, trial.recipe.seed
            if trial.point not in settings:
                settings[trial.point] = Setting(trial.point, rules, _ceiling(trial.against, rules), {}, {})
            settings[trial.point].trials[seed], settings[trial.point].results[seed] = trial, result
    return list(settings.values())


@functools.cache
def _ceiling(against: str, rules: Rules) -> float | None:
    """The most that anyone can win, where the solver can tell."""
    with contextlib.suppress(InputError):
        return ceiling(canonical(against), rules) if rules.players == 2 else None
    return None


def _comparisons(settings: Sequence[Setting], matches: int) -> Iterator[Comparison]:
    """Between settings with the same rules: under others, a score measures something else."""
    by_rules: dict[Rules, list[Setting]] = {}
    for setting in settings:
        by_rules.setdefault(setting.rules, []).append(setting)
    for rules, group in by_rules.items():
        unseen = (_UNSEEN_TURNS if rules.players == 1 else _UNSEEN_WINS) / matches
        most = len(group) - 1 if len(group) > MANY_SETTINGS else None
        for baseline, setting in itertools.islice(itertools.combinations(group, 2), most):
            if found := difference(baseline.results, setting.results, unseen):
                yield Comparison(setting, baseline, found)


def _mean(score: Score) -> dict[str, Any]:
    return {"mean": score.score, "low": score.low, "high": score.high}


def _seed_rows(settings: Sequence[Setting]) -> Iterator[dict[str, Any]]:
    for setting in settings:
        for seed, result in setting.results.items():
            about = {
                "ceiling": setting.ceiling,
                "seconds": result.seconds,
                "folder": setting.trials[seed].name,
                "rules": str(setting.rules),
            }
            yield {"settings": setting.point, "seed": seed} | result.score._asdict() | about


def _curve_rows(settings: Sequence[Setting], out: Path) -> Iterator[dict[str, Any]]:
    for setting in settings:
        for seed, trial in setting.trials.items():
            run = RunFolder(out / trial.name)
            # A trial may have no curve, or one that a spreadsheet has rewritten.
            with contextlib.suppress(KeyError, TypeError, ValueError):
                against = read_recipe(run.config).progress.against
                yield from [
                    {
                        "settings": setting.point,
                        "seed": seed,
                        "against": against,
                        "steps": int(point["steps"]),
                    }
                    | {key: float(point[key]) for key in ("seconds", *Score._fields)}
                    for point in csv.DictReader(decode(read_bytes(run.metrics, MAX_TEXT_BYTES)).splitlines())
                ]


def _rules_text(settings: Sequence[Setting]) -> str:
    first, *others = dict.fromkeys(str(each.rules) for each in settings)
    return f"{first} and {len(others)} more (see seeds.csv)" if others else first


def _results_picture(settings: Sequence[Setting], measure: str) -> bytes:
    return sweep_plot(
        [each.point for each in settings],
        [each.score for each in settings],
        [[result.score.score for result in each.results.values()] for each in settings],
        [each.ceiling for each in settings],
        f"{_rules_text(settings)}: {measure}, mean over seeds, with 95% intervals",
        percent=all(each.rules.players > 1 for each in settings),
    )


def _curves_picture(settings: Sequence[Setting], rows: Sequence[dict[str, Any]]) -> bytes:
    curves: Curves = {}
    for row in rows:
        curves.setdefault(row["settings"], {}).setdefault(row["seed"], []).append(
            (row["steps"], row["score"])
        )
    rules_of = {each.point: each.rules for each in settings}
    met = dict.fromkeys((row["against"], rules_of[row["settings"]]) for row in rows)
    measure = " or ".join(dict.fromkeys(score_name(rules, against) for against, rules in met))
    return sweep_curves(
        curves,
        _ceiling(*next(iter(met))) if len(met) == 1 else None,
        f"{_rules_text(settings)}: {measure}, the mean (thick) and each seed (thin)",
        percent=all(rules.players > 1 for _, rules in met),
    )

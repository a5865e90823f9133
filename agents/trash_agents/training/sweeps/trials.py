"""A sweep's file and its trials. A trial is one point of the grid with one seed: trained, then scored."""

import functools
import hashlib
import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from trash_agents.players.loading import load
from trash_agents.training.launch import Plan, run_plan
from trash_agents.training.opponents import Digests, digests, is_factory, opponents_of
from trash_agents.training.recipe import (
    DEFAULT_RECIPE,
    SHIPPED,
    Progress,
    Recipe,
    find_config,
    give_notices,
    given_settings,
    read_recipe,
)
from trash_agents.training.run_folder import RunFolder
from trash_agents.training.scoring import Score, score_of
from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.support.files import PathLike, is_file, read_json, read_toml, write_atomically
from trash_env.support.settings import Count, Settings, canonical
from trash_env.support.versions import RECIPE, SWEEP, SWEEP_RESULT

MAX_TRIALS = 10_000
SHIPPED_SWEEPS = SHIPPED / "sweeps"
RESULT = "result.json"
_CURVE_POINTS = 5

Files = dict[str, bytes]
"""The content of a folder, by relative path."""


def _dotted(data: object) -> object:
    """TOML reads `ppo.epochs = 2` as a section."""
    if not isinstance(data, dict):
        return data
    dotted: dict[str, Any] = {}
    for key, value in data.items():
        inner = _dotted(value)
        dotted |= (
            {f"{key}.{name}": each for name, each in inner.items()}
            if isinstance(inner, dict)
            else {key: value}
        )
    return dotted


class Sweep(Settings):
    version: Annotated[int, BeforeValidator(SWEEP.check)] = 1
    recipe: str = DEFAULT_RECIPE
    seeds: tuple[Seed, ...] = Field((0, 1, 2), min_length=1, max_length=MAX_TRIALS)
    against: str = "counter"
    matches: Count = Field(4000, ge=12, le=10**9)
    set: Annotated[dict[str, Any], BeforeValidator(_dotted)] = Field(default_factory=dict)
    grid: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_dotted)] = Field(
        default_factory=dict
    )


class Result(NamedTuple):
    score: Score
    deals: int
    """The seed of the deals that it was scored on."""
    seconds: float


@dataclass(frozen=True)
class Trial:
    point: str
    """Its place in the grid, in words."""
    recipe: Recipe
    against: str
    matches: int
    digests: Digests
    """Of its opponents, as they were when the sweep was read."""
    source: str
    """The recipe as the sweep names it."""
    given: frozenset[str]
    """The full names of the settings that the user gave; `against` is the sweep's."""
    finished_in: str | None = None

    @functools.cached_property
    def name(self) -> str:
        """Of its folder. It changes with any setting and any opponent's content, but not with their paths."""
        against = self.digests.get(self.against, self.against)
        return self.finished_in or folder_name(self.recipe, self.digests, against, self.matches)

    def saved_result(self, out: Path) -> Result | None:
        path = out / self.name / RESULT
        if not is_file(path):
            return None
        try:
            result = SWEEP_RESULT.migrate(read_json(path))
        except InputError as error:
            raise InputError(f"{error} Delete it to run the trial again.") from None
        SWEEP_RESULT.check(result.get("version"))
        try:
            score = Score(*(float(result[key]) for key in Score._fields))
            return Result(score, int(result["deals"]), float(result["seconds"]))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: it has no score. Delete it to run the trial again.") from None

    def save(self, out: Path, files: Files) -> None:
        # The result goes last: it marks the trial as finished.
        for name in sorted(files, key=lambda name: name == RESULT):
            write_atomically(out / self.name / name, files[name])


def read_trials(config: PathLike) -> list[Trial]:
    """Every trial of a sweep, all checked before any runs."""
    path = find_config(config, SHIPPED_SWEEPS, "sweep")
    sweep = Sweep.parse(read_toml(path), str(path))
    count = len(sweep.seeds) * math.prod(map(len, sweep.grid.values()))
    if count > MAX_TRIALS:
        raise InputError(f"{path}: {count:,} trials are more than the limit of {MAX_TRIALS:,}.")
    if "seed" in map(canonical, sweep.set | sweep.grid):
        raise InputError(f"{path}: give the seeds as seeds = [0, 1, 2], not under set or grid.")
    notices = list(_misplaced_keys(sweep))
    try:
        beside = path.parent / sweep.recipe
        source = find_config(beside if is_file(beside) else sweep.recipe)
        trials = list({trial.name: trial for trial in _trials(sweep, source, notices)}.values())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(trials) < count:
        notices.append(f"{count - len(trials)} of the {count} trials repeat another, and are left out.")
    give_notices(f"{path}: {notice}" for notice in notices)
    return trials


def run_trial(trial: Trial, out: Path) -> None:
    """Train into `out`, and score. Each seed has deals of its own, which are the same for every setting."""
    recipe = trial.recipe
    _refuse_other_opponents(trial)
    history = run_plan(Plan(recipe, recipe.model_dump(mode="json"), RunFolder(out), resumes=False))
    score = score_of(load(out), recipe, trial.against, trial.matches, deals=recipe.seed)
    _refuse_other_opponents(trial)
    result = {"version": SWEEP_RESULT.version, "point": trial.point, "seconds": history.seconds}
    result |= score._asdict() | {"deals": recipe.seed, "against": trial.against, "digests": trial.digests}
    result |= {"recipe": trial.source, "given": sorted(trial.given)}
    write_atomically(out / RESULT, json.dumps(result, indent=1).encode())


def _misplaced_keys(sweep: Sweep) -> Iterator[str]:
    fixed, varied = (list(map(canonical, keys)) for keys in (sweep.set, sweep.grid))
    yield from (f"{key} under [set] is ignored, because [grid] has it too." for key in fixed if key in varied)
    yield from (
        f"{key} under [set] or [grid] is for the learning curves only. The results' {key} goes above both."
        for key in ("against", "matches")
        if key in fixed + varied
    )


def _trials(sweep: Sweep, source: Path, notices: list[str]) -> Iterator[Trial]:
    if read_recipe(source).seed:
        notices.append("The recipe's seed is ignored, because the sweep has its own seeds.")
    digests_of = functools.cache(digests)
    usual_curve = {"against": sweep.against, "matches": sweep.matches // _CURVE_POINTS}
    for values in itertools.product(*sweep.grid.values()):
        point = dict(zip(sweep.grid, values, strict=True))
        words = ", ".join(f"{key}={value}" for key, value in point.items()) or sweep.recipe
        recipe = read_recipe(source, sweep.set | point, notices)
        given = given_settings(source, sweep.set | point) | {"seed"} | {"against"} & sweep.model_fields_set
        curve = Progress.parse(usual_curve | recipe.progress.model_dump(exclude_unset=True))
        recipe = recipe.model_copy(update={"progress": curve})
        # A training opponent's code first runs in its trial's process, where a crash harms no other.
        for opponent in dict.fromkeys(
            (sweep.against, *itertools.filterfalse(is_factory, opponents_of(recipe)))
        ):
            load(opponent, recipe.rules)
        known = digests_of((*recipe.opponents, curve.against, sweep.against))
        for seed in sweep.seeds:
            seeded = recipe.model_copy(update={"seed": seed})
            yield Trial(words, seeded, sweep.against, sweep.matches, known, sweep.recipe, frozenset(given))


def _refuse_other_opponents(trial: Trial) -> None:
    here = digests((*trial.recipe.opponents, trial.recipe.progress.against, trial.against))
    for name in here | trial.digests:
        if here.get(name) != trial.digests.get(name):
            raise InputError(
                f"{name} has changed since the sweep began, or is not the same where the trial runs as where "
                "the sweep was started."
            )


def folder_name(recipe: Recipe, known: Digests, against: str, matches: int) -> str:
    data = RECIPE.without_added(recipe.model_dump(mode="json"))
    data["opponents"] = [known.get(name, name) for name in recipe.opponents]
    data["progress"]["against"] = known.get(recipe.progress.against, recipe.progress.against)
    settings = json.dumps([data, against, matches], sort_keys=True)
    return f"seed{recipe.seed}-{hashlib.sha256(settings.encode()).hexdigest()[:10]}"

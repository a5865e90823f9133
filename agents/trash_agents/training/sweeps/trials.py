"""A sweep's file and its trials. A trial is one point of the grid with one seed: trained, then scored."""

import contextlib
import functools
import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from trash_agents.players.loading import FACTORY, load
from trash_agents.training.launch import Plan, run_plan
from trash_agents.training.notices import give_notices, ignored_settings
from trash_agents.training.opponents import Digests, digests, opponents_of
from trash_agents.training.recipe import (
    DEFAULT_RECIPE,
    SHIPPED,
    Progress,
    Recipe,
    all_forms,
    changed,
    find_config,
    read_recipe,
)
from trash_agents.training.run_folder import RunFolder
from trash_agents.training.scoring import Score, score_of
from trash_agents.training.sizes import refuse_if_too_large
from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.support.files import PathLike, is_file, read_json, read_toml, write_atomically
from trash_env.support.settings import Count, Settings, canonical
from trash_env.support.versions import RECIPE, SWEEP, SWEEP_RESULT

MAX_TRIALS = 10_000
SHIPPED_SWEEPS = SHIPPED / "sweeps"
_RESULT = "result.json"
_CURVE_POINTS = 5

Files = dict[str, bytes]
"""The content of a folder, by relative path."""


def _dotted(data: object) -> object:
    """TOML reads `ppo.epochs = 2` as a section."""
    if not isinstance(data, dict):
        return data
    flat: dict[str, Any] = {}
    for key, value in data.items():
        inner = _dotted(value)
        flat |= (
            {f"{key}.{name}": each for name, each in inner.items()}
            if isinstance(inner, dict)
            else {key: value}
        )
    return flat


class Sweep(Settings):
    version: Annotated[int, BeforeValidator(SWEEP.check)] = 1
    recipe: str = DEFAULT_RECIPE
    seeds: tuple[Seed, ...] = Field((0, 1, 2), min_length=1)
    against: str = "greedy"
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
    curve: Progress
    """In place of the recipe's own. It changes no result, so it is no part of the name."""

    @functools.cached_property
    def name(self) -> str:
        """Of its folder. It changes with any setting and any opponent's content, but not with their paths."""
        return self._name(self.digests)

    @property
    def name_by_paths(self) -> str:
        """The name that release 1 gave it, which knew an opponent only by its path."""
        return self._name({})

    def _name(self, known: Digests) -> str:
        recipe = RECIPE.oldest_form(self.recipe.model_dump(mode="json"))
        recipe["opponents"] = [known.get(name, name) for name in self.recipe.opponents]
        recipe["progress"]["against"] = known.get(self.recipe.progress.against, self.recipe.progress.against)
        settings = json.dumps([recipe, known.get(self.against, self.against), self.matches], sort_keys=True)
        return f"seed{self.recipe.seed}-{hashlib.sha256(settings.encode()).hexdigest()[:10]}"

    def saved_result(self, out: Path) -> Result | None:
        path = out / self.name / _RESULT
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
        for name in sorted(files, key=lambda name: name == _RESULT):
            write_atomically(out / self.name / name, files[name])


def read_trials(config: PathLike, out: Path | None = None) -> list[Trial]:
    """Every trial of a sweep, all checked before any runs. `out` is the folder that it may have begun in."""
    path = find_config(config, SHIPPED_SWEEPS, "sweep")
    sweep = Sweep.parse(read_toml(path), str(path))
    count = len(sweep.seeds) * math.prod(map(len, sweep.grid.values()))
    if count > MAX_TRIALS:
        raise InputError(f"{path}: {count:,} trials are more than the limit of {MAX_TRIALS:,}.")
    if "seed" in map(canonical, sweep.set | sweep.grid):
        raise InputError(f"{path}: give the seeds as seeds = [0, 1, 2], not under set or grid.")
    notices = list(_misplaced_keys(sweep))
    try:
        source = _recipe_file(sweep, path.parent, out, notices)
        trials = {trial.name: trial for trial in _trials(sweep, source, notices)}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(trials) < count:
        notices.append(f"{count - len(trials)} of the {count} trials repeat another, and are left out.")
    give_notices(f"{path}: {notice}" for notice in notices)
    return list(trials.values())


def _misplaced_keys(sweep: Sweep) -> Iterator[str]:
    fixed, varied = (list(map(canonical, keys)) for keys in (sweep.set, sweep.grid))
    yield from (f"{key} under [set] is ignored, because [grid] has it too." for key in fixed if key in varied)
    yield from (
        f"{key} under [set] or [grid] is for the learning curves only. The results' {key} goes above both."
        for key in ("against", "matches")
        if key in fixed + varied
    )


def _recipe_file(sweep: Sweep, folder: Path, out: Path | None, notices: list[str]) -> Path:
    """A sweep that began on an earlier form of a shipped recipe keeps it, and so its finished trials."""
    today, *earlier = all_forms(folder / sweep.recipe if is_file(folder / sweep.recipe) else sweep.recipe)
    for form in earlier:
        with contextlib.suppress(InputError):
            if out and any(is_file(out / each.name_by_paths / _RESULT) for each in _trials(sweep, form, [])):
                notices.append(f"It goes on with the recipe {sweep.recipe} as that was when the sweep began.")
                return form
    return today


def _trials(sweep: Sweep, source: Path, notices: list[str]) -> Iterator[Trial]:
    if read_recipe(source).seed:
        notices.append("The recipe's seed is ignored, because the sweep has its own seeds.")
    sets_points = any(canonical(key).endswith("points") for key in sweep.set | sweep.grid)
    digests_of = functools.cache(digests)
    for values in itertools.product(*sweep.grid.values()):
        point = dict(zip(sweep.grid, values, strict=True))
        words = ", ".join(f"{key}={value}" for key, value in point.items()) or sweep.recipe
        recipe = read_recipe(source, sweep.set | point, notices)
        # A training opponent's code first runs in its trial's process, where a crash harms no other.
        harmless = [name for name in opponents_of(recipe) if not FACTORY.fullmatch(name)]
        for opponent in dict.fromkeys((sweep.against, *harmless)):
            load(opponent, recipe.rules)
        notices += ignored_settings(recipe)
        usual = {"points": _CURVE_POINTS, "against": sweep.against, "matches": sweep.matches // _CURVE_POINTS}
        curve = Progress.parse(usual | recipe.progress.model_dump(exclude_unset=True))
        if not sets_points:
            # Release 1 drew no curve unless the sweep set its points, and the trial's name still says so.
            recipe = changed(recipe.model_dump(), {"points": 0})
        known = digests_of((*recipe.opponents, curve.against, sweep.against))
        for seed in sweep.seeds:
            yield Trial(
                words, recipe.model_copy(update={"seed": seed}), sweep.against, sweep.matches, known, curve
            )


def unfinished(trials: Sequence[Trial], out: Path, *, on_this_machine: bool) -> list[Trial]:
    """The trials that are still to run. Refuses if one of them is too large."""
    waiting = [trial for trial in trials if trial.saved_result(out) is None]
    for trial in waiting:
        try:
            refuse_if_too_large(trial.recipe, on_this_machine=on_this_machine)
        except InputError as error:
            raise InputError(f"{trial.point}: {error}") from None
    give_notices(
        f"{trial.name_by_paths} did not record its opponents' content. It is kept, and the trial runs again."
        for trial in waiting
        if trial.digests and is_file(out / trial.name_by_paths / _RESULT)
    )
    return waiting


def run_trial(trial: Trial, out: Path) -> None:
    """Train into `out`, and score. Each seed has deals of its own, which are the same for every setting."""
    recipe, folder = trial.recipe.model_copy(update={"progress": trial.curve}), RunFolder(out)
    refuse_if_too_large(recipe)
    _refuse_other_opponents(trial)
    history = run_plan(Plan(recipe, recipe.model_dump(mode="json"), folder, resumes=False))
    score = score_of(load(out), recipe.rules, trial.against, trial.matches, deals=recipe.seed)
    _refuse_other_opponents(trial)
    result = {"version": SWEEP_RESULT.version, "point": trial.point, "seconds": history.seconds}
    result |= score._asdict() | {"deals": recipe.seed, "digests": trial.digests}
    write_atomically(out / _RESULT, json.dumps(result, indent=1).encode())


def _refuse_other_opponents(trial: Trial) -> None:
    here = digests((*trial.recipe.opponents, trial.curve.against, trial.against))
    for name in here | trial.digests:
        if here.get(name) != trial.digests.get(name):
            raise InputError(
                f"{name} has changed since the sweep began, or is not the same where the trial runs as where "
                "the sweep was started."
            )

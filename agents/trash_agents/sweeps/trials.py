"""Sweeps: a grid of settings times seeds, one training run each."""

import hashlib
import itertools
import json
import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from trash_agents.loading import load
from trash_agents.training.launch import Plan, run_plan
from trash_agents.training.recipe import DEFAULT_RECIPE, SHIPPED, Recipe, find_config, read_recipe
from trash_agents.training.run_folder import RunFolder
from trash_agents.training.scoring import Score, score_of
from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.support.files import PathLike, is_file, read_json, read_toml, write_atomically
from trash_env.support.settings import Count, Settings, canonical
from trash_env.support.versions import RECIPE, SWEEP, SWEEP_RESULT

MAX_TRIALS = 10_000
SHIPPED_SWEEPS = SHIPPED / "sweeps"
_RESULT = "result.json"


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


@dataclass(frozen=True)
class Trial:
    point: str
    """Its place in the grid, in words."""
    recipe: Recipe
    against: str
    matches: int

    @property
    def name(self) -> str:
        """Of its folder. It changes with any setting, so a rerun never takes another trial's result."""
        settings = json.dumps(
            [RECIPE.oldest_form(self.recipe.model_dump(mode="json")), self.against, self.matches],
            sort_keys=True,
        )
        return f"seed{self.recipe.seed}-{hashlib.sha256(settings.encode()).hexdigest()[:10]}"

    def saved_score(self, out: Path) -> Score | None:
        path = out / self.name / _RESULT
        if not is_file(path):
            return None
        result = read_json(path)
        SWEEP_RESULT.check(result.get("version"))
        try:
            return Score(*(float(result[key]) for key in Score._fields))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: it has no score. Delete it to run the trial again.") from None

    def save(self, out: Path, files: Mapping[str, bytes]) -> None:
        # The result goes last: it marks the trial as finished.
        for name in sorted(files, key=lambda name: name == _RESULT):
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
    recipe = path.parent / sweep.recipe if is_file(path.parent / sweep.recipe) else sweep.recipe
    no_curve = (
        {} if any(canonical(key).endswith("points") for key in sweep.set | sweep.grid) else {"points": 0}
    )
    trials = {}
    for values, seed in itertools.product(itertools.product(*sweep.grid.values()), sweep.seeds):
        point = dict(zip(sweep.grid, values, strict=True))
        try:
            settings = read_recipe(recipe, no_curve | sweep.set | point | {"seed": seed})
            load(sweep.against, settings.rules)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        words = ", ".join(f"{key}={value}" for key, value in point.items()) or sweep.recipe
        trial = Trial(words, settings, sweep.against, sweep.matches)
        trials[trial.name] = trial
    return list(trials.values())


def run_trial(trial: Trial) -> dict[str, bytes]:
    """Train and score. The run folder comes back as bytes, because a worker may have a disk of its own."""
    recipe = trial.recipe
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(scratch)
        history = run_plan(Plan(recipe, recipe.model_dump(mode="json"), folder, resumes=False))
        score = score_of(load(folder.path), recipe.rules, trial.against, trial.matches)
        result = {
            "version": SWEEP_RESULT.version,
            "point": trial.point,
            "seconds": history.seconds,
        } | score._asdict()
        write_atomically(folder.path / _RESULT, json.dumps(result, indent=1).encode())
        files = (path for path in folder.path.rglob("[!.]*") if path.is_file())
        return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in files}

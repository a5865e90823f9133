"""Starting or resuming a run: which recipe, in which folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trash_agents.extras import require
from trash_agents.players.loading import load
from trash_agents.training.opponents import digests, identity, opponents_of
from trash_agents.training.recipe import (
    DEFAULT_RECIPE,
    Recipe,
    changed,
    find_config,
    flat,
    give_notices,
    given_settings,
    read_recipe,
    with_settings,
)
from trash_agents.training.run_folder import History, RunFolder, default_folder
from trash_env.errors import InputError
from trash_env.support.files import PathLike
from trash_env.support.versions import RECIPE

_FREE_TO_CHANGE = {"steps", "device", "threads", "progress"}
# Opponents are compared by their content.
_NOT_COMPARED = {*_FREE_TO_CHANGE, "opponents"}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    based_on: dict[str, Any]
    """The recipe as its file has it, before any change of the command line."""
    folder: RunFolder
    resumes: bool


def plan_run(config: PathLike | None, out: PathLike | None, changes: Mapping[str, Any], resume: bool) -> Plan:
    """Check everything that can be checked without torch, and touch nothing."""
    source = find_config(config or DEFAULT_RECIPE)
    folder = RunFolder(out or default_folder(source.stem, resume=resume))
    notices: list[str] = []
    if resume and folder.has_run():
        plan = _plan_resume(source if config else None, folder, changes, notices)
    else:
        # With a recipe named, --resume also starts a run that was killed before it wrote anything.
        if resume and config is None:
            raise InputError(
                f"{folder.path} holds no run to resume. Check --out, or name a recipe to start one."
            )
        folder.refuse_unless_free()
        recipe = read_recipe(source, changes, notices)
        plan = Plan(recipe, read_recipe(source).model_dump(mode="json"), folder, False)
    require("train", "Training")
    if plan.recipe.progress.points:
        load(plan.recipe.progress.against, plan.recipe.rules)
    give_notices(notices)
    return plan


def _plan_resume(
    source: Path | None, folder: RunFolder, changes: Mapping[str, Any], notices: list[str]
) -> Plan:
    """The run's own config.toml, with what was edited in its recipe since it began, and with `changes`."""
    about, stored = folder.about(), read_recipe(folder.config)
    based_on, edited = about.get("based_on") or stored.model_dump(mode="json"), {}
    if source:
        before, after = flat(Recipe.parse(RECIPE.migrate(based_on))), flat(read_recipe(source))
        edited = {key: after[key] for key in given_settings(source, {}) if after[key] != before[key]}
    recipe = changed(with_settings(stored, edited), changes, notices)
    now, then = digests(opponents_of(recipe)), about["digests"]
    if not isinstance(then, dict):
        then = {name: now[name] for name in opponents_of(stored) if name in now}
        notices += [
            f"{folder.path} did not record the content of {name}, so it is taken to be unchanged."
            for name in then
        ]
    differing = [key for key, value in recipe if key not in _NOT_COMPARED and value != getattr(stored, key)]
    for new, old in zip(recipe.opponents, stored.opponents, strict=False):
        if identity(old, then) == then.get(old) != now.get(new):
            raise InputError(
                f"{folder.path} was started against {old}, and {new} "
                f"{'differs from what that was then' if new in now else 'is no such file'}. Put "
                "that opponent back, say where it lies with --set opponents=PATH, or start a new run."
            )
    opponents = [identity(name, now) for name in recipe.opponents]
    if opponents != [identity(name, then) for name in stored.opponents]:
        differing.append("opponents")
    if differing:
        raise InputError(
            f"{folder.path} was started with other settings for {', '.join(differing)}. "
            f"A resumed run may change only {', '.join(sorted(_FREE_TO_CHANGE))}."
        )
    return Plan(recipe, based_on, folder, True)


def run_plan(plan: Plan, on_progress: Callable[[float], None] = lambda _: None) -> History:
    from trash_agents.training.loop import Run, borrowing_torch

    with borrowing_torch(plan.recipe):
        # The trainer comes first, so that a recipe which it refuses leaves no folder behind.
        run = Run(plan.recipe, plan.folder)
        with plan.folder.locked():
            if plan.resumes:
                run.resume()
            else:
                plan.folder.refuse_unless_free()
            plan.folder.describe(plan.recipe.model_dump(mode="json"), plan.based_on, run.digests)
            run.train(on_progress)
    return run.history


def train(
    config: PathLike | None = None, out: PathLike | None = None, *, resume: bool = False, **changes: Any
) -> Path:
    """Train from a recipe, as `trash-env train` does, and return the run folder. Keywords change settings."""
    plan = plan_run(config, out, changes, resume)
    run_plan(plan)
    return plan.folder.path

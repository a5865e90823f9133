"""Starting or resuming a run: which recipe, in which folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trash_agents.extras import require
from trash_agents.loading import load
from trash_agents.training.recipe import DEFAULT_RECIPE, Recipe, changed, find_config, read_recipe
from trash_agents.training.run_folder import History, RunFolder, default_folder
from trash_env.errors import InputError
from trash_env.support.files import PathLike

_FREE_TO_CHANGE = {"steps", "device", "threads", "progress"}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    based_on: dict[str, Any]
    folder: RunFolder
    resumes: bool


def plan_run(config: PathLike | None, out: PathLike | None, changes: Mapping[str, Any], resume: bool) -> Plan:
    """Check everything that can be checked without torch, and touch nothing."""
    source = find_config(config or DEFAULT_RECIPE)
    folder = RunFolder(out or default_folder(source.stem, resume=resume))
    if resume and folder.has_run():
        plan = _plan_resume(source if config else None, folder, changes)
    else:
        # With a recipe named, --resume also starts a run that was killed before it wrote anything.
        if resume and config is None:
            raise InputError(
                f"{folder.path} holds no run to resume. Check --out, or name a recipe to start one."
            )
        folder.refuse_unless_free()
        plan = Plan(read_recipe(source, changes), read_recipe(source).model_dump(mode="json"), folder, False)
    require("train", "Training")
    if plan.recipe.progress.points:
        load(plan.recipe.progress.against, plan.recipe.rules)
    return plan


def _plan_resume(source: Path | None, folder: RunFolder, changes: Mapping[str, Any]) -> Plan:
    based_on = folder.about().get("based_on", {})
    stored = read_recipe(folder.config)
    if source is None or read_recipe(source) == Recipe.parse(based_on):
        recipe = changed(stored.model_dump(), changes)
    else:
        recipe = read_recipe(source, changes)
    differing = [key for key, value in recipe if key not in _FREE_TO_CHANGE and value != getattr(stored, key)]
    if differing:
        raise InputError(
            f"{folder.path} was started with other settings for {', '.join(differing)}. "
            f"A resumed run may change only {', '.join(sorted(_FREE_TO_CHANGE))}."
        )
    return Plan(recipe, based_on, folder, True)


def run_plan(plan: Plan, on_progress: Callable[[float], None] = lambda _: None) -> History:
    from trash_agents.training.loop import Run

    # The trainer comes first, so that a recipe which it refuses leaves no folder behind.
    run = Run(plan.recipe, plan.folder)
    with plan.folder.locked():
        if plan.resumes:
            run.resume()
        else:
            plan.folder.refuse_unless_free()
        plan.folder.describe(plan.recipe.model_dump(mode="json"), plan.based_on)
        run.train(on_progress)
    return run.history


def train(
    config: PathLike | None = None, out: PathLike | None = None, *, resume: bool = False, **changes: Any
) -> Path:
    """Train from a recipe, as `trash-env train` does, and return the run folder. Keywords change settings."""
    plan = plan_run(config, out, changes, resume)
    run_plan(plan)
    return plan.folder.path

"""Going on with a sweep: which of its trials a folder has finished, even though defaults have changed."""

import contextlib
import itertools
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from trash_agents.training.opponents import Digests, identity
from trash_agents.training.recipe import Recipe, flat, give_notices, read_recipe, with_settings
from trash_agents.training.run_folder import RunFolder
from trash_agents.training.sweeps.trials import RESULT, Trial, folder_name
from trash_env.errors import InputError
from trash_env.support.files import is_file, read_json
from trash_env.support.versions import NOT_GIVEN, SWEEP_RESULT


class _Finished(NamedTuple):
    name: str
    result: dict[str, Any]
    recipe: Recipe | None
    """None if only its result was kept."""


def as_begun(trials: list[Trial], out: Path) -> list[Trial]:
    """A sweep that began under other defaults keeps them: for its finished trials, and so for the rest."""
    names, spare = {trial.name for trial in trials}, defaultdict[str, list[_Finished]](list)
    for path in sorted(out.glob(f"seed*-*/{RESULT}")):
        if (name := path.parent.name) not in names:
            with contextlib.suppress(InputError):
                config = RunFolder(path.parent).config
                recipe = read_recipe(config) if is_file(config) else None
                result = SWEEP_RESULT.migrate(read_json(path))
                spare[name.partition("-")[0]].append(_Finished(name, result, recipe))
    found, outdated = {}, {}
    for trial in trials:
        candidates = [] if is_file(out / trial.name / RESULT) else spare[f"seed{trial.recipe.seed}"]
        if was := next(filter(None, (_recognised(trial, each) for each in candidates)), None):
            found[trial.name] = was
            if was.against != trial.against or _defaults(was) != _defaults(trial):
                outdated[trial.point] = was
    if not outdated:
        return [found.get(trial.name, trial) for trial in trials]
    give_notices([f"{out} goes on with the defaults that it began with. For today's, give another --out."])
    first = next(iter(outdated.values()))
    return [
        was
        if (was := found.get(trial.name)) and was.against == first.against
        else _following(trial, outdated.get(trial.point, first), first.against)
        for trial in trials
    ]


def _defaults(trial: Trial) -> dict[str, Any]:
    """The settings that change its result, and that nobody gave."""
    settings = flat(trial.recipe).items()
    return {
        key: value for key, value in settings if key not in trial.given and not key.startswith("progress.")
    }


def _following(trial: Trial, model: Trial, against: str) -> Trial:
    settings = _defaults(model) | {"progress.against": against}
    kept = {key: value for key, value in settings.items() if key not in trial.given}
    return replace(trial, recipe=Recipe.parse(with_settings(trial.recipe, kept)), against=against)


def _recognised(trial: Trial, finished: _Finished) -> Trial | None:
    """The trial as it was finished, if that differs only in settings that nobody gave, then or now."""
    result, then = finished.result, finished.result["digests"]
    usual = {key: values[0] for key, values in NOT_GIVEN.items() if key not in trial.given}
    recipe = finished.recipe or Recipe.parse(with_settings(trial.recipe, usual))
    wanted = _by_identity(trial.recipe, trial.digests)
    if result["given"] is None and not recipe.progress.points:
        # It may have been trained with no curve, whatever its recipe said.
        wanted["progress.points"] = 0
    for key, value in _by_identity(recipe, then).items():
        was_given = value not in NOT_GIVEN.get(key, ()) if result["given"] is None else key in result["given"]
        if value != wanted[key] and (key in trial.given or (was_given and not key.startswith("progress."))):
            return None
    if result["recipe"] not in (None, trial.source):
        return None
    # Only the folder's name vouches for the matches and their opponent. A stored name may have been made
    # before the sweep filled in the settings of the curve.
    chosen = "against" in trial.given or "against" in (result["given"] or ())
    curve = recipe.progress
    for against, points, curve_against, matches in itertools.product(
        [trial.against] if chosen else [trial.against, result["against"]],
        (curve.points, 0),
        (curve.against, "greedy"),
        (curve.matches, 0),
    ):
        progress = curve.model_copy(update={"points": points, "against": curve_against, "matches": matches})
        opponent = trial.digests.get(against) or then.get(against, against)
        named = folder_name(recipe.model_copy(update={"progress": progress}), then, opponent, trial.matches)
        if named == finished.name:
            return replace(trial, recipe=recipe, against=against, finished_in=named)
    return None


def _by_identity(recipe: Recipe, known: Digests) -> dict[str, Any]:
    return flat(recipe) | {
        "opponents": tuple(identity(name, known) for name in recipe.opponents),
        "progress.against": identity(recipe.progress.against, known),
    }

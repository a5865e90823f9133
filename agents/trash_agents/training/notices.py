"""Settings that would have no effect. They get a notice and no refusal, so that stored recipes still run."""

import logging
from collections.abc import Iterable, Iterator

from trash_agents.training.recipe import SELF, TRAINERS, Recipe, lookahead_info
from trash_env.support.settings import Settings, canonical


def give_notices(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        logging.getLogger(__name__).warning("%s", notice)


def ignored_settings(recipe: Recipe) -> Iterator[str]:
    """A sentence for each setting that was chosen and that nothing will read."""
    # A run's config.toml has a section for every trainer.
    has_every_section = recipe.model_fields_set >= {*TRAINERS, "trainer"}
    for other in TRAINERS:
        given = other != recipe.trainer and other in recipe.model_fields_set
        if given and (_off_default(getattr(recipe, other)) or not has_every_section):
            yield (
                f"The [{other}] section is ignored, because the trainer is {recipe.trainer}. "
                f'To use it, set trainer = "{other}".'
            )

    settings, opponents = getattr(recipe, recipe.trainer), [canonical(name) for name in recipe.opponents]
    chosen = {
        *(f"{recipe.trainer}.{key}" for key in _off_default(settings)),
        *(f"progress.{key}" for key in _off_default(recipe.progress)),
        *["opponents"] * (set(opponents) != {SELF}),
    }
    copies = ("ppo.frozen_copies", "ppo.freeze_every")
    of_any_size = recipe.ppo.one_round and recipe.rules.shrink
    for keys, applies, reason in (
        (("opponents", "progress.against", *copies), recipe.rules.players == 1, "a lone player meets nobody"),
        (("lookahead.sees_score",), not lookahead_info(recipe).sees_score, "this game has no score"),
        (("ppo.mixed_layouts",), not of_any_size, "it needs ppo.one_round and a match"),
        (copies, SELF not in opponents, f'"{SELF}" is not among the opponents'),
        (("progress.against", "progress.matches"), not recipe.progress.points, "progress.points is 0"),
    ):
        yield from (f"{key} is ignored, because {reason}." for key in keys if applies and key in chosen)

    steps = settings.games * settings.horizon
    if f"{recipe.trainer}.batch_size" in chosen and settings.batch_size > steps:
        yield f"{recipe.trainer}.batch_size is cut to {steps:,}, the steps of one update (games × horizon)."
    if recipe.trainer == "lookahead" and settings.games < len(opponents):
        yield f"Only the first {settings.games} of the opponents are met: each needs one of lookahead.games."


def _off_default(section: Settings) -> list[str]:
    return [key for key, value in section if value != type(section).model_fields[key].default]

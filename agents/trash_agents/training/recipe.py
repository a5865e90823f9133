"""Recipes: every setting of a training run.

A new setting needs a default that trains as before, and an entry with that value in `RECIPE.added`. Stored
recipes are then read unchanged, and finished sweep trials keep their names.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trash_agents.network.policy_file import DEFAULT_ACTIVATIONS, Hidden, PolicyInfo, Width
from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.opponents.seating import MAX_POLICIES
from trash_env.rules import PRESETS, Rules, make_rules
from trash_env.support.files import PathLike, is_file, names_a_file, read_toml, user_path
from trash_env.support.settings import Count, Settings, canonical, choose, named
from trash_env.support.versions import RECIPE

DEFAULT_RECIPE = "classic"
SELF = "self"
TRAINERS = ("lookahead", "ppo")
MAX_SAMPLES_IN_MEMORY = 2**24

_PACKAGED = Path(__file__).parent.parent / "configs"
# A wheel carries the recipes; an editable install reads them from the checkout.
SHIPPED = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "configs"


def _as_list(typed: object) -> object:
    if isinstance(typed, str):
        return [part.strip() for part in typed.strip("[]").split(",")]
    return [typed] if isinstance(typed, int) else typed


def _setting(default: Any, text: str, **limits: Any) -> Any:
    return Field(default, description=text, **limits)


class Lookahead(Settings):
    """Settings of trainer = "lookahead". A step is one decision, or one card about to be seen."""

    games: Count = _setting(256, "Games played side by side.", ge=1, le=2**16)
    horizon: Count = _setting(16, "Steps of each game between updates.", ge=1, le=256)
    batch_size: Count = _setting(256, "Steps in one gradient step.", ge=1, le=MAX_SAMPLES_IN_MEMORY)
    learning_rate: float = _setting(3e-3, "At its peak; it falls to zero at the end.", gt=0)
    optimiser: Literal["adam", "soap"] = _setting(
        "adam",
        '"soap" needs about half the steps, at a learning_rate near 0.015; it is slow above width 256.',
    )
    sees_score: bool = _setting(
        False, "Play for the match, so that of two rivals the leader is hindered more. Slow above 4 players."
    )
    width: Width = _setting(64, "Units in the network's wide layers.")
    trace: float = _setting(0.9, "The lambda of TD(lambda).", ge=0, le=1)
    exploration: float = _setting(0.05, "The share of moves made at random (epsilon-greedy).", ge=0, le=1)
    fine_gap: float = _setting(0.01, "Regrets are fitted linearly below this, and by their log above.", gt=0)


class Ppo(Settings):
    """Settings of trainer = "ppo" (MaskablePPO). A step is one decision of the learner."""

    policy: Literal["mlp", "rank"] = _setting("mlp", '"mlp", or "rank": one scorer shared by all slots.')
    encoding: Literal["raw", "ranks"] = _setting("raw", '"raw" or "ranks", which the rank policy needs.')
    reward: Literal["outcome", "luck_free", "regret"] = _setting(
        "outcome", '"outcome"; or "luck_free" or "regret", which use the oracle.'
    )
    skip_forced: bool = _setting(False, "Ask the learner only where it has a choice.")
    games: Count = _setting(1024, "Games played side by side.", ge=1, le=2**16)
    horizon: Count = _setting(32, "Steps of each game between updates.", ge=2, le=256)
    batch_size: Count = _setting(4096, "Steps in one gradient step.", ge=2, le=MAX_SAMPLES_IN_MEMORY)
    epochs: Count = _setting(2, "Passes over each rollout.", ge=1, le=1000)
    learning_rate: float = _setting(2e-3, "At its peak; it falls to zero at the end.", gt=0)
    hidden: Annotated[Hidden, BeforeValidator(_as_list)] = _setting(
        (64, 64), "Units in each hidden layer. The rank policy's last is its scorer's."
    )
    gamma: float = _setting(1.0, "The discount.", ge=0, le=1)
    gae_lambda: float = _setting(0.8, "The lambda of generalised advantage estimation.", ge=0, le=1)
    clip_range: float = _setting(0.2, "How far one update may move the policy.", gt=0)
    entropy: float = _setting(0.0, "The weight of the entropy bonus.", ge=0)
    one_round: bool = _setting(
        True, "An episode is one round, of any size: a far clearer signal than a match."
    )
    mixed_layouts: bool = _setting(False, "Each such round draws its size; else each game keeps one size.")
    frozen_copies: Count = _setting(3, 'How many past copies the opponent "self" stands for.', ge=1, le=32)
    freeze_every: Count = _setting(5, "Updates between two frozen copies.", ge=1)

    @model_validator(mode="after")
    def _fits_the_policy(self) -> Self:
        if self.policy == "rank" and self.encoding != "ranks":
            raise InputError('policy = "rank" needs encoding = "ranks". For "raw", set policy = "mlp" too.')
        if self.policy == "rank" and not self.hidden:
            raise InputError('policy = "rank" needs a width in hidden. For none, set policy = "mlp" too.')
        return self


class Progress(Settings):
    """What is measured and saved along the way. None of it changes the policy."""

    points: Count = _setting(
        5, "Points of the learning curve after the untrained one; 0 for none.", ge=0, le=1000
    )
    matches: Count = _setting(
        0, "Matches for each point; 0 for as many as take about a second.", ge=0, le=10**9
    )
    against: str = _setting("greedy", "Who fills the other seats in those matches.")
    checkpoint_seconds: float = _setting(15.0, "Time between two checkpoints.", ge=0)


class Recipe(Settings):
    version: Annotated[int, BeforeValidator(RECIPE.check)] = _setting(RECIPE.version, "Of the recipe format.")
    trainer: Literal["lookahead", "ppo"] = _setting("lookahead", '"lookahead" or "ppo".')
    steps: Count = _setting(1_000_000, "How long to train, rounded up to a whole update.", ge=1, le=10**15)
    seed: Seed = _setting(0, "The same seed gives the same policy on the same machine.")
    opponents: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = _setting(
        (SELF,), '"self", or any players; a list is a mix.', min_length=1, max_length=64
    )
    device: str = _setting(
        "auto", '"auto" takes a GPU where there is one; or "cpu", "cuda", "cuda:1", "mps".'
    )
    threads: Count = _setting(
        1, "Threads for torch; 0 for every core. Small networks gain little.", ge=0, le=1024
    )
    rules: Annotated[Rules, BeforeValidator(make_rules)] = _setting(
        make_rules(), "A preset, and any option of the rules."
    )
    lookahead: Lookahead = Lookahead()
    ppo: Ppo = Ppo()
    progress: Progress = Progress()

    @model_validator(mode="after")
    def _fits_ppo(self) -> Self:
        ppo = self.ppo
        if self.trainer == "ppo" and len(self.opponents) * ppo.frozen_copies > MAX_POLICIES:
            raise InputError(
                f"The number of opponents times ppo.frozen_copies must be at most {MAX_POLICIES}."
            )
        if self.trainer == "ppo" and ppo.games * ppo.horizon % ppo.batch_size == 1:
            raise InputError("ppo.batch_size leaves a last batch of one step, which PPO cannot normalise.")
        return self


_SECTIONS: dict[str, type[Settings]] = {
    "rules": Rules,
    "lookahead": Lookahead,
    "ppo": Ppo,
    "progress": Progress,
}
_RULE_KEYS = ("preset", "version", *Rules.model_fields)


def lookahead_info(recipe: Recipe) -> PolicyInfo:
    """What the policy file of a lookahead run will say."""
    rules, settings = recipe.rules, recipe.lookahead
    sees_score = settings.sees_score and rules.shrink and rules.players > 1
    return PolicyInfo(rules=rules, architecture="lookahead", hidden=(settings.width,), sees_score=sees_score)


def ppo_info(recipe: Recipe) -> PolicyInfo:
    """What the policy file of a PPO run will say."""
    ppo = recipe.ppo
    activation = DEFAULT_ACTIVATIONS[ppo.policy]
    return PolicyInfo(
        rules=recipe.rules,
        architecture=ppo.policy,
        encoding=ppo.encoding,
        hidden=ppo.hidden,
        activation=activation,
    )


def shipped_names(folder: Path = SHIPPED) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def find_config(config: PathLike, folder: Path = SHIPPED, what: str = "recipe") -> Path:
    """The file that a path or the name of a shipped file stands for."""
    # A user's own file wins over a shipped one of that name.
    if is_file(config) or names_a_file(config, shipped_names(folder)):
        return user_path(config)
    return folder / f"{choose(config, shipped_names(folder), what)}.toml"


def read_recipe(
    config: PathLike, changes: Mapping[str, Any] | None = None, notices: list[str] | None = None
) -> Recipe:
    """A recipe from a file or by name, with `changes` on top. `notices` gets what overrode a preset."""
    path = find_config(config)
    data = read_toml(path)
    try:
        data = named(data, Recipe.model_fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if isinstance(rules := data.get("rules"), str) and is_file(path.parent / rules):
        data["rules"] = str(path.parent / rules)
    recipe = Recipe.parse(data, str(path))
    if notices is not None and isinstance(rules, dict):
        given = named(rules, _RULE_KEYS)
        if _lists_every_option(given) and "preset" in given:
            notices += _overridden(given["preset"], recipe.rules.as_preset()[0], recipe.rules, given)
    return changed(data, changes, notices) if changes else recipe


def all_forms(config: PathLike) -> list[Path]:
    """A recipe's file and, if it is a shipped one, what its name meant in earlier releases."""
    path = find_config(config)
    return [path, *sorted(SHIPPED.glob(f"earlier/{path.stem}-[0-9].toml") if path.parent == SHIPPED else ())]


def changed(data: Mapping[str, Any], changes: Mapping[str, Any], notices: list[str] | None = None) -> Recipe:
    """The recipe of valid data, after changes such as `steps`, `ppo.epochs` or, for short, `players`."""
    data, notices = dict(data), [] if notices is None else notices
    changes = {canonical(key): value for key, value in changes.items()}
    if {"rules", "preset"} <= changes.keys() and not names_a_file(changes["rules"], PRESETS):
        notices.append(f"rules={changes['rules']} is ignored, because preset is set too.")
    data |= {key: changes.pop(key) for key in Recipe.model_fields if key in changes}
    trainer = choose(data.get("trainer", "lookahead"), TRAINERS, "trainer")
    places = {
        f"{section}.{key}": (section, key) for section, kind in _SECTIONS.items() for key in kind.model_fields
    }
    places["rules.preset"] = ("rules", "preset")
    in_use = ("rules", "progress", trainer)
    places |= {key: (section, key) for section, key in places.values() if section in in_use}
    edits: dict[str, dict[str, Any]] = {}
    for typed, value in changes.items():
        section, key = places[choose(typed, [*Recipe.model_fields, *places], "setting")]
        if section not in in_use:
            raise InputError(f"{typed} would be ignored, because the trainer is {trainer}.")
        if key in edits.setdefault(section, {}):
            raise InputError(f"The setting {section}.{key} is given twice, under two names.")
        edits[section][key] = value
    rules, options = data.get("rules", "classic"), edits.pop("rules", {})
    if "preset" in options:
        preset, (before, kept) = options.pop("preset"), _preset_and_house_rules(rules)
        data["rules"] = make_rules(kept | {"preset": preset}, **options)
        notices += _overridden(preset, before, data["rules"], kept.keys() - options.keys())
    else:
        data["rules"] = make_rules(rules, **options)
    for section, values in edits.items():
        given = data.get(section, {})
        data[section] = (
            named(given, _SECTIONS[section].model_fields) | values if isinstance(given, dict) else given
        )
    return Recipe.parse(data)


def _preset_and_house_rules(rules: Any) -> tuple[str, dict[str, Any]]:
    """The preset that a recipe's rules start from, and the options that another preset would keep."""
    if isinstance(rules, str | os.PathLike):
        rules = read_toml(rules) if names_a_file(rules, PRESETS) else {"preset": rules}
    if isinstance(rules, Mapping) and not _lists_every_option(given := named(rules, _RULE_KEYS)):
        return given.pop("preset", "classic"), given
    return make_rules(rules).as_preset()


def _lists_every_option(rules: Mapping[str, Any]) -> bool:
    """As a run's config.toml does. Most of them are then a preset's, and nobody's choice."""
    return rules.keys() >= make_rules().model_dump().keys()


def _overridden(preset: str, before: str, rules: Rules, kept: Collection[str]) -> list[str]:
    """A notice, if options that the recipe spells out undo some of what sets `preset` apart from `before`."""
    asked = make_rules({"preset": preset}, players=rules.players)
    apart = asked.differences(make_rules({"preset": before}, players=rules.players))
    undone = ", ".join(key for key in rules.differences(asked) if key in apart and key in kept)
    return [f"The recipe's own {undone} override preset={preset}: the rules are {rules}."] if undone else []

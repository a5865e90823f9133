"""Recipes: every setting of a training run, and reading them with a user's changes on top.

Each default is the best setting known, and may change. A new setting needs an entry in `RECIPE.added`, with
the value that stored runs were trained with.
"""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trash_agents.network.policy_file import DEFAULT_ACTIVATIONS, Encoding, Hidden, PolicyInfo, Width
from trash_agents.training.rule_lists import Entry, entries, is_list, rule_weights
from trash_env.encoding import RANKS_AND_RULES
from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.opponents.task import MAX_OPPONENTS
from trash_env.rules import PRESETS, Rules, lists_every_option, make_rules, rules_from_data
from trash_env.support.files import PathLike, is_file, names_a_file, read_toml, user_path
from trash_env.support.settings import Count, Settings, canonical, choose, named
from trash_env.support.versions import RECIPE, RULES_FILE

DEFAULT_RECIPE = "classic"
SELF = "self"
TRAINERS = ("lookahead", "ppo")
MAX_SAMPLES_IN_MEMORY = 2**24
_WIDEST_FOR_SOAP = 256
"""Its cost grows with the cube of the width."""

_PACKAGED = Path(__file__).parent.parent / "configs"
# A wheel carries the recipes; an editable install reads them from the checkout.
SHIPPED = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "configs"


def _as_list(typed: object) -> object:
    if isinstance(typed, os.PathLike):
        return [os.fspath(typed)]
    if isinstance(typed, list | tuple):
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in typed]
    if isinstance(typed, str):
        return [part.strip() for part in typed.strip("[]").split(",")]
    return [typed] if isinstance(typed, int) else typed


def _setting(default: Any, text: str, **limits: Any) -> Any:
    return Field(default, description=text, **limits)


def _following(default: Callable[[Callable[[str], Any]], Any], text: str, **limits: Any) -> Any:
    """A setting whose default depends on those above it, which `default` looks up by name."""
    return Field(default_factory=lambda above: default(above.get), description=text, **limits)


class Lookahead(Settings):
    """Settings of trainer = "lookahead". A step is one decision, or one card about to be seen."""

    games: Count = _setting(512, "Games played side by side.", ge=1, le=2**16)
    horizon: Count = _setting(16, "Steps of each game between updates.", ge=1, le=256)
    batch_size: Count = _setting(512, "Steps in one gradient step.", ge=1, le=MAX_SAMPLES_IN_MEMORY)
    width: Width = _setting(64, "Units in the network's wide layers.")
    optimiser: Literal["adam", "soap"] = _following(
        lambda above: "adam" if (above("width") or 0) > _WIDEST_FOR_SOAP else "soap",
        f'"soap" needs about half the steps of "adam". Left out: "soap" up to width {_WIDEST_FOR_SOAP}.',
    )
    learning_rate: float = _following(
        lambda above: 0.015 if above("optimiser") == "soap" else 0.003,
        'At its peak; it falls to zero at the end. Left out: 0.015 for "soap", 0.003 for "adam".',
        gt=0,
    )
    sees_score: bool = _setting(
        False, "Play for the match, so that of two rivals the leader is hindered more. Slow above 4 players."
    )
    trace: float = _setting(0.7, "The lambda of TD(lambda).", ge=0, le=1)
    exploration: float = _setting(0.05, "The share of moves made at random (epsilon-greedy).", ge=0, le=1)
    careless: float = _setting(
        0.0, "The share of games that explore more, up to every move, to learn careless play too.", ge=0, le=1
    )
    rule_sets: Count = _setting(8, "With a list of rules: how many of them share an update's games.", ge=1)
    edition: Literal[1, 2] = _setting(
        2, "Of the network. Only 2 sees the stock and the pile, and always takes a discard that finishes."
    )
    fine_gap: float = _setting(0.01, "Regrets are fitted linearly below this, and by their log above.", gt=0)


class Ppo(Settings):
    """Settings of trainer = "ppo" (MaskablePPO). A step is one decision of the learner."""

    encoding: Encoding = _following(
        lambda _: "ranks",
        '"raw", "ranks" or "ranks+rules". Left out: "ranks", and "ranks+rules" for a list of rules.',
    )
    hidden: Annotated[Hidden, BeforeValidator(_as_list)] = _setting(
        (64, 16), "Units in each hidden layer. The rank policy's last is its scorer's."
    )
    policy: Literal["mlp", "rank"] = _following(
        lambda above: "rank" if above("encoding") != "raw" and above("hidden") else "mlp",
        '"mlp", or "rank": one scorer shared by all slots. Left out: "rank" wherever it fits.',
    )
    reward: Literal["outcome", "luck_free", "regret"] = _setting(
        "outcome", '"outcome"; or "luck_free" or "regret", which use the oracle.'
    )
    skip_forced: bool = _setting(True, "Ask the learner only where it has a choice.")
    games: Count = _setting(1024, "Games played side by side.", ge=1, le=2**16)
    horizon: Count = _setting(32, "Steps of each game between updates.", ge=2, le=256)
    batch_size: Count = _following(
        # A last batch of one step is refused.
        lambda above: 513 if (above("games") or 0) * (above("horizon") or 0) % 512 == 1 else 512,
        "Steps in one gradient step.",
        ge=2,
        le=MAX_SAMPLES_IN_MEMORY,
    )
    epochs: Count = _setting(1, "Passes over each rollout.", ge=1, le=1000)
    learning_rate: float = _setting(6e-3, "At its peak; it falls to zero at the end.", gt=0)
    gamma: float = _following(
        lambda above: 0.0 if above("reward") == "regret" else 1.0,
        'The discount. Left out: 0 for "regret", which already counts the rest of the game, and else 1.',
        ge=0,
        le=1,
    )
    gae_lambda: float = _setting(0.8, "The lambda of generalised advantage estimation.", ge=0, le=1)
    clip_range: float = _setting(0.2, "How far one update may move the policy.", gt=0)
    entropy: float = _following(
        # Under regret, a policy learns so fast to take every discard that it stops trying anything else.
        lambda above: 0.1 if above("reward") == "regret" else 0.01,
        'The weight of the entropy bonus. Left out: 0.1 for "regret", and else 0.01.',
        ge=0,
    )
    one_round: bool = _setting(
        True, "An episode is one round, of any size: a far clearer signal than a match."
    )
    mixed_layouts: bool | Literal["by_seat"] = _setting(
        True,
        'Each such round draws one size for all seats, or with "by_seat" for each; false: a game keeps one.',
    )
    frozen_copies: Count = _setting(3, 'How many past copies the opponent "self" stands for.', ge=1, le=32)
    freeze_every: Count = _setting(5, "Updates between two frozen copies.", ge=1)

    @model_validator(mode="after")
    def _fits_the_policy(self) -> Self:
        if self.policy == "rank" and self.encoding == "raw":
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
    against: str = _setting("counter", "Who fills the other seats in those matches.")
    keep_every: Count = _setting(
        0, "Steps between two policies that are kept in policies/; 0 for none.", ge=0
    )
    checkpoint_seconds: float = _setting(15.0, "Time between two checkpoints.", ge=0)


class Recipe(Settings):
    version: Annotated[int, BeforeValidator(RECIPE.check)] = _setting(RECIPE.version, "Of the recipe format.")
    trainer: Literal["lookahead", "ppo"] = _setting("lookahead", '"lookahead" or "ppo".')
    steps: Count = _setting(1_000_000, "How long to train, rounded up to a whole update.", ge=1, le=10**15)
    seed: Seed = _setting(0, "The same seed gives the same policy on the same machine.")
    opponents: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = _following(
        lambda above: ("greedy", SELF) if above("trainer") == "ppo" else (SELF,),
        '"self", or any players; a list is a mix. Left out: "self", and for "ppo" also "greedy".',
        min_length=1,
        max_length=64,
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
    rule_list: Annotated[tuple[Entry, ...], BeforeValidator(entries)] = _setting(
        (), "Rules to train on, so that the policy plays any. The first are its default."
    )
    lookahead: Lookahead = Lookahead()
    ppo: Ppo = Ppo()
    progress: Progress = Progress()

    @model_validator(mode="before")
    @classmethod
    def _take_a_list_of_rules(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        listed = data["rules"] if is_list(data.get("rules")) else data.get("rule_list") or None
        if listed is None:
            return data
        try:
            if not (is_list(listed) and (weights := rule_weights(entries(listed)))):
                raise InputError("expected a list with at least one entry.")
        except InputError as error:
            raise InputError(f"rules: {error}") from None
        data = {**data, "rules": next(iter(weights)), "rule_list": listed if len(weights) > 1 else ()}
        ppo = data.get("ppo", {})
        if data["rule_list"] and canonical(str(data.get("trainer"))) == "ppo" and isinstance(ppo, Mapping):
            data["ppo"] = {"encoding": RANKS_AND_RULES} | named(ppo, Ppo.model_fields)
        return data

    def rule_weights(self) -> dict[Rules, float]:
        """Every set of rules to train on, with its weight."""
        return rule_weights(self.rule_list) or {self.rules: 1.0}

    @model_validator(mode="after")
    def _fits_the_list(self) -> Self:
        if self.rule_list and self.trainer == "lookahead" and self.lookahead.edition != 2:
            raise InputError("A list of rules needs lookahead.edition = 2.")
        if self.rule_list and self.trainer == "ppo":
            if len({rules.players for rules in self.rule_weights()}) > 1:
                raise InputError("PPO takes a list of rules for one number of players. Set players = 2, say.")
            if self.ppo.one_round and not self.ppo.mixed_layouts:
                raise InputError("With a list of rules, ppo.mixed_layouts = false needs one_round = false.")
        return self

    @model_validator(mode="after")
    def _fits_ppo(self) -> Self:
        ppo = self.ppo
        if self.trainer == "ppo" and len(self.opponents) * ppo.frozen_copies > MAX_OPPONENTS:
            raise InputError(
                f"The number of opponents times ppo.frozen_copies must be at most {MAX_OPPONENTS}."
            )
        if self.trainer == "ppo" and ppo.games * ppo.horizon % ppo.batch_size == 1:
            raise InputError("ppo.batch_size leaves a last batch of one step, which PPO cannot normalise.")
        return self


_RULE_KEYS = ("preset", "version", *Rules.model_fields)
_SECTIONS: dict[str, Collection[str]] = {
    "rules": _RULE_KEYS,
    "lookahead": Lookahead.model_fields,
    "ppo": Ppo.model_fields,
    "progress": Progress.model_fields,
}
# Whatever else a shipped recipe sets is tuning, which may change as a default may.
_WHAT_A_SHIPPED_RECIPE_MEANS = {"trainer", "opponents", "rules", "rule_list"}


def lookahead_info(recipe: Recipe) -> PolicyInfo:
    """What the policy file of a lookahead run will say."""
    rules, settings = recipe.rules, recipe.lookahead
    rule_sets = recipe.rule_weights()
    return PolicyInfo(
        rules=rules,
        architecture="lookahead",
        hidden=(settings.width,),
        sees_score=settings.sees_score and any(each.shrink and each.players > 1 for each in rule_sets),
        edition=settings.edition,
        table_sizes=tuple(sorted({each.players for each in rule_sets if recipe.rule_list})),
    )


def ppo_info(recipe: Recipe) -> PolicyInfo:
    """What the policy file of a PPO run will say."""
    ppo = recipe.ppo
    activation, decks = DEFAULT_ACTIVATIONS[ppo.policy], max(rules.decks for rules in recipe.rule_weights())
    return PolicyInfo(
        rules=recipe.rules,
        architecture=ppo.policy,
        encoding=ppo.encoding,
        hidden=ppo.hidden,
        activation=activation,
        encoded_decks=None if decks == recipe.rules.decks else decks,
        table_sizes=(recipe.rules.players,) if ppo.encoding == RANKS_AND_RULES else (),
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
    """A recipe from a file or by name, with `changes` on top. `notices` gets each setting without effect."""
    path, notices = find_config(config), [] if notices is None else notices
    data = read_toml(path)
    try:
        data = named(data, Recipe.model_fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if rules := data.get("rules"):
        data["rules"] = _beside(rules, path.parent)
    recipe = Recipe.parse(data, str(path))
    options = named(rules, _RULE_KEYS) if isinstance(rules, dict) and not is_list(rules) else {}
    # A run's config.toml spells out all there was to set, and means what it was trained with.
    if of_a_run := lists_every_option(options) and data.keys() >= _SECTIONS.keys():
        data = RECIPE.migrate(recipe.model_dump(exclude_unset=True) | {"rules": rules})
        recipe = Recipe.parse(data, str(path))
    if lists_every_option(options) and "preset" in options:
        notices += _overridden(options["preset"], recipe.rules.as_preset()[0], recipe.rules, options)
    # Not the defaults that a commented copy spells out, nor the settings of a shipped recipe or of a run.
    values, defaults = flat(recipe), flat(Recipe(trainer=recipe.trainer))
    unused = tuple(f"{other}." for other in TRAINERS if other != recipe.trainer)
    own = set() if of_a_run or path.parent == SHIPPED else spelt_out(recipe)
    chosen = {key for key in own if values[key] != defaults[key] or key.startswith(unused)}
    return changed(data, changes or {}, notices, chosen)


def _beside(rules: object, folder: Path) -> object:
    """A file of rules is looked for beside the recipe first."""
    if isinstance(rules, list):
        return [_beside(each, folder) for each in rules]
    return str(folder / rules) if isinstance(rules, str) and is_file(folder / rules) else rules


def changed(
    data: Mapping[str, Any], changes: Mapping[str, Any], notices: list[str], chosen: Iterable[str] = ()
) -> Recipe:
    """The recipe of valid data after `changes`. `chosen` names what the user set in `data`, for notices."""
    data, edits = dict(data), _edits(changes, data.get("trainer", "lookahead"))
    rules = edits.get("rules", data.pop("rule_list", ()) or data.get("rules", "classic"))
    if {"rules", "rules.preset"} <= edits.keys() and not names_a_file(rules, PRESETS):
        notices.append(f"rules={rules} is ignored, because preset is set too.")
    data |= {key: value for key, value in edits.items() if "." not in key}
    for section, keys in _SECTIONS.items():
        part = {key: edits[f"{section}.{key}"] for key in keys if f"{section}.{key}" in edits}
        if section == "rules":
            data[section] = _changed_rules(rules, part, notices)
        elif part and isinstance(before := data.get(section, {}), Mapping):
            data[section] = named(before, keys) | part
    recipe = Recipe.parse(data)
    notices += _without_effect(recipe, {*chosen, *edits})
    return recipe


def flat(recipe: Recipe) -> dict[str, Any]:
    """Every setting by its full name, such as `steps` or `ppo.epochs`. The rules are one setting."""
    settings = {key: value for key, value in recipe if key not in _SECTIONS} | {"rules": recipe.rules}
    for section in _SECTIONS.keys() - {"rules"}:
        settings |= {f"{section}.{key}": value for key, value in getattr(recipe, section)}
    return dict(sorted(settings.items()))


def spelt_out(recipe: Recipe) -> set[str]:
    """The full names of the settings that were not left to their defaults."""
    sections = _SECTIONS.keys() - {"rules"}
    inner = {f"{section}.{key}" for section in sections for key in getattr(recipe, section).model_fields_set}
    return inner | recipe.model_fields_set - sections - {"version"}


def given_settings(config: PathLike, changes: Mapping[str, Any]) -> set[str]:
    """The full names of what a user asks for by naming this recipe with these changes."""
    recipe = read_recipe(config)
    given = spelt_out(recipe) | {"trainer", "rules"}
    if find_config(config).parent == SHIPPED:
        given &= _WHAT_A_SHIPPED_RECIPE_MEANS
    return given | _edits(changes, recipe.trainer).keys() & flat(recipe).keys()


def with_settings(recipe: Recipe, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's data, with every setting spelt out, and with these in place of its own."""
    data: dict[str, Any] = {}
    for name, value in (flat(recipe) | dict(settings)).items():
        section, _, key = name.rpartition(".")
        (data.setdefault(section, {}) if section else data)[key] = value
    return data


def give_notices(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        logging.getLogger(__name__).warning("%s", notice)


def _edits(changes: Mapping[str, Any], trainer: str) -> dict[str, Any]:
    """Changes by full name, from ones such as `steps`, `ppo.epochs`, `ppo={...}` or, for short, `players`."""
    changes = {canonical(key): value for key, value in changes.items()}
    edits = {key: changes.pop(key) for key in Recipe.model_fields if key in changes}
    trainer = choose(edits.get("trainer", trainer), TRAINERS, "trainer")
    for section, keys in _SECTIONS.items():
        if isinstance(edits.get(section), Mapping) and not is_list(edits[section]):
            part = named(edits[section], keys)
            if not lists_every_option(part):
                del edits[section]
                edits |= {f"{section}.{key}": value for key, value in part.items()}
    in_use = ("rules", "progress", trainer)
    places = {f"{section}.{key}": (section, key) for section, keys in _SECTIONS.items() for key in keys}
    places |= {key: (section, key) for section, key in places.values() if section in in_use}
    singles: dict[str, Any] = {}
    for typed, value in changes.items():
        section, key = places[choose(typed, [*Recipe.model_fields, *places], "setting")]
        if section not in in_use:
            raise InputError(f"{typed} would be ignored, because the trainer is {trainer}.")
        if f"{section}.{key}" in singles:
            raise InputError(f"The setting {section}.{key} is given twice, under two names.")
        singles[f"{section}.{key}"] = value
    return edits | singles


def _changed_rules(rules: Any, options: dict[str, Any], notices: list[str]) -> Rules | tuple[Entry, ...]:
    RULES_FILE.check(options.pop("version", RULES_FILE.version))
    if is_list(rules):
        return entries(rules, **options)
    if "preset" not in options:
        is_stored = isinstance(rules, Mapping) and lists_every_option(rules)
        return make_rules(rules_from_data(rules) if is_stored else rules, **options)
    before, kept = _preset_and_house_rules(rules)
    after = make_rules(kept | options)
    notices += _overridden(options["preset"], before, after, kept.keys() - options.keys())
    return after


def _preset_and_house_rules(rules: Any) -> tuple[str, dict[str, Any]]:
    """The preset that a recipe's rules start from, and the options that another preset would keep."""
    if isinstance(rules, str | os.PathLike):
        rules = read_toml(rules) if names_a_file(rules, PRESETS) else {"preset": rules}
    if isinstance(rules, Mapping) and not lists_every_option(given := named(rules, _RULE_KEYS)):
        return given.pop("preset", "classic"), given
    return make_rules(rules).as_preset()


def _overridden(preset: str, before: str, rules: Rules, kept: Collection[str]) -> list[str]:
    """A notice, if options that the recipe spells out undo some of what sets `preset` apart from `before`."""
    asked = make_rules({"preset": preset}, players=rules.players)
    apart = asked.differences(make_rules({"preset": before}, players=rules.players))
    undone = ", ".join(key for key in rules.differences(asked) if key in apart and key in kept)
    return [f"The recipe's own {undone} override preset={preset}: the rules are {rules}."] if undone else []


def _without_effect(recipe: Recipe, chosen: set[str]) -> Iterator[str]:
    """A sentence for each of the chosen settings that nothing will read."""
    for other in TRAINERS:
        if other != recipe.trainer and any(key.startswith(f"{other}.") for key in chosen):
            yield (
                f"The [{other}] section is ignored, because the trainer is {recipe.trainer}. "
                f'To use it, set trainer = "{other}".'
            )
            chosen = {key for key in chosen if not key.startswith(f"{other}.")}

    settings, opponents = getattr(recipe, recipe.trainer), [canonical(name) for name in recipe.opponents]
    alone = all(rules.players == 1 for rules in recipe.rule_weights())
    copies = ("ppo.frozen_copies", "ppo.freeze_every")
    scoreless = recipe.lookahead.sees_score and not lookahead_info(recipe).sees_score
    unmixed = recipe.ppo.mixed_layouts and not (
        recipe.ppo.one_round and any(rules.shrink for rules in recipe.rule_weights())
    )
    for keys, applies, reason in (
        (("opponents", "progress.against", *copies), alone, "a lone player meets nobody"),
        (("lookahead.sees_score",), scoreless, "this game has no score"),
        (("lookahead.rule_sets",), not recipe.rule_list, "there is one set of rules"),
        (("ppo.mixed_layouts",), unmixed, "it needs ppo.one_round and a match"),
        (copies, SELF not in opponents, f'"{SELF}" is not among the opponents'),
        (("progress.against", "progress.matches"), not recipe.progress.points, "progress.points is 0"),
    ):
        yield from (f"{key} is ignored, because {reason}." for key in keys if applies and key in chosen)

    steps = settings.games * settings.horizon
    if f"{recipe.trainer}.batch_size" in chosen and settings.batch_size > steps:
        yield f"{recipe.trainer}.batch_size is cut to {steps:,}, the steps of one update (games × horizon)."
    if recipe.trainer == "lookahead" and settings.games < len(opponents):
        yield f"Only the first {settings.games} of the opponents are met: each needs one of lookahead.games."

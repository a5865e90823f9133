"""A recipe's list of rules. An entry is one set of rules or a random sample of them, and has a weight."""

import functools
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field

from trash_env.errors import InputError
from trash_env.formats.record import Seed
from trash_env.rules import Rules, make_rules
from trash_env.sampling import MAX_SAMPLE, sample_rules
from trash_env.support.settings import Count, Settings, canonical

Entry = dict[str, Any]
"""The keys of `_Share`, beside a preset with its options, or the options that a sample fixes."""


class _Share(Settings):
    sample: Count = Field(default=0, ge=1, le=MAX_SAMPLE)
    seed: Seed = 0
    weight: float = Field(default=1.0, gt=0)
    """Of the whole entry: a sample's rules share it."""


def is_list(rules: object) -> bool:
    """Whether what was given as `rules` stands for several sets."""
    is_sample = isinstance(rules, Mapping) and "sample" in (canonical(str(key)) for key in rules)
    return is_sample or isinstance(rules, list | tuple)


def entries(listed: Any, **options: Any) -> tuple[Entry, ...]:
    """The list as plain data that names no file, with `options` on top of every entry."""
    return tuple(_entry(each, options) for each in ([listed] if isinstance(listed, Mapping) else listed))


def rule_weights(listed: Iterable[Entry]) -> dict[Rules, float]:
    """Every set of rules, in the order of the list, with its weight."""
    weights: dict[Rules, float] = Counter()  # type: ignore[assignment]
    for entry in listed:
        rule_sets = _rule_sets(json.dumps(entry))
        for rules in rule_sets:
            weights[rules] += entry.get("weight", 1.0) / len(rule_sets)
        if len(weights) > MAX_SAMPLE:
            raise InputError(f"a recipe takes at most {MAX_SAMPLE:,} sets of rules.")
    return dict(weights)


def _entry(given: Any, options: dict[str, Any]) -> Entry:
    share, rules = _split(given) if isinstance(given, Mapping) else (_Share(), given)
    kept = share.model_dump(exclude_unset=True)
    if share.sample:
        fixed = {canonical(str(key)): value for key, value in rules.items()} | options
        [first] = sample_rules(1, share.seed, **fixed)
        return kept | {key: first.model_dump(mode="json").get(key, "all") for key in fixed}
    if "seed" in kept:
        raise InputError("seed is for an entry with a sample.")
    preset, changes = make_rules(rules, **options).as_preset()
    return {"preset": preset} | changes | kept


def _split(entry: Mapping[str, Any]) -> tuple[_Share, dict[str, Any]]:
    rules = {key: value for key, value in entry.items() if canonical(str(key)) not in _Share.model_fields}
    return _Share.parse({key: value for key, value in entry.items() if key not in rules}), rules


@functools.lru_cache(maxsize=256)
def _rule_sets(entry: str) -> list[Rules]:
    """Kept, because a recipe is read many times."""
    share, rules = _split(json.loads(entry))
    return sample_rules(share.sample, share.seed, **rules) if share.sample else [make_rules(rules)]

"""The version of every stored format, and how stored data is brought up to date."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trash_env.errors import InputError
from trash_env.support.settings import count_between


@dataclass(frozen=True)
class Format:
    """A kind of stored data. A new key goes into `added`; only a changed meaning needs a new version."""

    what: str
    version: int
    added: Mapping[str, Any] = field(default_factory=dict)
    """Each key that stored data may lack, with the value that it then means. A dot leads into a section."""

    def check(self, version: object) -> int:
        """The version of a stored file, if this release can read it."""
        number = count_between(version, 1, 10**6, f"The version of a {self.what}")
        if number > self.version:
            raise InputError(
                f"This {self.what} has format version {number}, and this release reads up to "
                f"{self.version}. Upgrade trash-env."
            )
        return number

    def migrate(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of the data with every key that it lacks."""
        whole = copy.deepcopy(dict(data))
        for path, value in self.added.items():
            section, key = _section_and_key(whole, path)
            section.setdefault(key, value)
        return whole

    def without_added(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """The opposite of `migrate`, so that a name made from the data outlives new keys."""
        trimmed = copy.deepcopy(dict(data))
        for path, value in self.added.items():
            section, key = _section_and_key(trimmed, path)
            if key in section and section[key] == value:
                del section[key]
        return trimmed


def _section_and_key(data: dict[str, Any], path: str) -> tuple[dict[str, Any], str]:
    *sections, key = path.split(".")
    for name in sections:
        data = data.get(name, {})
    return data, key


OBSERVATION_VERSION = 0

RULES_FILE = Format("rules file", 1)
RECORD = Format("game record", 1)
POSITION = Format("position", 1, added={"pile_size": None})
POLICY = Format("policy file", 1)
VECTORS = Format("file of test vectors", 1)
RECIPE = Format(
    "recipe",
    1,
    added={
        "lookahead.optimiser": "adam",
        "lookahead.sees_score": False,
        "lookahead.careless": 0.0,
        "lookahead.rule_sets": 8,
        "lookahead.edition": 1,
        "rule_list": [],
        "ppo.policy": "mlp",
        "ppo.encoding": "raw",
        "ppo.reward": "outcome",
        "ppo.skip_forced": False,
        "ppo.mixed_layouts": False,
        "progress.keep_every": 0,
    },
)
CHECKPOINT = Format(
    "checkpoint", 1, added={"games/last_layout": 1, "learners/unpaid_luck": 0.0, "learners/entries": 0}
)
RUN = Format("run folder", 1, added={"digests": None})
SWEEP = Format("sweep", 1)
SWEEP_RESULT = Format(
    "sweep result", 1, added={"deals": 0, "digests": {}, "against": "greedy", "recipe": None, "given": None}
)
NOT_GIVEN: dict[str, tuple[Any, ...]] = {
    "steps": (1_000_000, 400_000, 10_000_000),
    "opponents": (("self",),),
    "lookahead.games": (256,),
    "lookahead.batch_size": (256,),
    "lookahead.optimiser": ("adam", "soap"),
    "lookahead.learning_rate": (0.003, 0.015),
    "lookahead.trace": (0.9,),
    "lookahead.edition": (1,),
    "ppo.policy": ("mlp",),
    "ppo.encoding": ("raw",),
    "ppo.skip_forced": (False,),
    "ppo.mixed_layouts": (False,),
    "ppo.hidden": ((64, 64),),
    "ppo.batch_size": (4096,),
    "ppo.epochs": (2,),
    "ppo.learning_rate": (0.002,),
    "ppo.gamma": (1.0,),
    "ppo.entropy": (0.0,),
}
"""Where a sweep result lacks "given": the values that its trial may have had by default, the usual first."""
JSON_OUTPUT = Format("JSON output", 1)
BENCHMARK = Format("benchmark result", 1)
WEB_MATCH = Format("saved match", 1, added={"preset": None, "hard_players": []})

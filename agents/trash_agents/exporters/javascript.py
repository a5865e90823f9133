"""A policy's graph as one ES module with no dependencies, and its type declarations.

The module is the files of `js/` joined together, after the constants and the data that they read. Whatever a
user named goes in as a JSON string and nowhere else, so it stays text.
"""

import base64
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from trash_agents.advice import APPROXIMATE, CARD_WORDS, MOVES, SENTENCES
from trash_agents.network.graph import INPUT
from trash_agents.network.policy_graph import PolicyGraph
from trash_env import cards, indexes
from trash_env.core.observation import observation_size
from trash_env.formats import position_file
from trash_env.position import BURIED_WEIGHT
from trash_env.rules import MAX_SLOTS, PRESETS, Rules, make_rules
from trash_env.support.arrays import Floats
from trash_env.support.settings import canonical
from trash_env.support.versions import POSITION

FULL_STRENGTH = "hard"
"""The level that every file has. It overlooks nothing, unless the export was given a share for it."""
HEADING = "// A player of Trash, written by trash-env"

_PARTS = Path(__file__).parent / "js"
_ORDER = ("graph.js", "reading.js", "position.js", "reasons.js", "advise.js")


def module_bytes(
    policy: PolicyGraph, judged_by: str, levels: Mapping[str, float], rules_file: str | None
) -> bytes:
    """`levels` gives each name its chance of overlooking. A position may name its rules as `rules_file`."""
    rules = policy.info.rules
    constants = {name: value for name, value in vars(indexes).items() if name.isupper()}
    constants |= {
        name: getattr(cards, name) for name in ("RANKS", "JACK", "JOKER", "SPELLINGS", "CARD_PATTERN")
    }
    constants |= {
        name: getattr(position_file, name)
        for name in ("POSITION_FORMAT", "MARKS", "FACE_DOWN_SLOT", "EMPTY_SLOT", "NOTHING", "GAP_PATTERN")
    }
    constants |= {
        "POSITION_VERSION": POSITION.version,
        "POSITION_KEYS": list(position_file.Position.model_fields),
        "MAX_SLOTS": MAX_SLOTS,
        "BURIED_WEIGHT": BURIED_WEIGHT,
        "CARD_WORDS": CARD_WORDS,
        "SENTENCES": SENTENCES,
        "MOVES": MOVES,
        "APPROXIMATE": APPROXIMATE,
        "PRESETS": {name: _options(make_rules(name, players=rules.players)) for name in PRESETS},
        "RULES": _options(rules),
        "RULES_NAME": str(rules),
        "RULES_FILE": rules_file,
        "COPIES": rules.copies,
        "WILD_RANKS": rules.wild_ranks,
        "LAST_LAYOUT": rules.last_layout,
        "CAN_TIE": rules.can_tie,
        "LEVELS": list(_with_full_strength(levels).items()),
        "JUDGED_BY": judged_by,
        "GRAPH": _graph_data(policy),
    }
    parts = [
        f"{HEADING} {version('trash-env')}. Export it again to change it.\n"
        "// import { advise } from this file; the .d.mts file beside it describes the call.\n",
        "".join(f"const {name} = {_literal(value)};\n" for name, value in constants.items()),
        *((_PARTS / name).read_text(encoding="ascii") for name in _ORDER),
    ]
    return "\n".join(parts).encode("ascii")


def declarations_bytes(levels: Mapping[str, float]) -> bytes:
    names = " | ".join(map(_literal, _with_full_strength(levels)))
    return f"export type Level = {names};\n\n{(_PARTS / 'advise.d.ts').read_text(encoding='ascii')}".encode()


def _with_full_strength(levels: Mapping[str, float]) -> dict[str, float]:
    return dict(levels) if FULL_STRENGTH in map(canonical, levels) else {**levels, FULL_STRENGTH: 0.0}


def _options(rules: Rules) -> dict[str, Any]:
    return {name: getattr(rules, name) for name in Rules.model_fields}


def _literal(value: Any) -> str:
    """ASCII, and safe inside a page's own script element too."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _graph_data(policy: PolicyGraph) -> dict[str, Any]:
    """Tensors are numbered in order: the observation, the constants, the steps. Shapes are for one row."""
    graph = policy.graph
    tensors = graph.run(np.zeros((1, observation_size(policy.info.rules.players)), np.int8))
    number = {name: at for at, name in enumerate([INPUT, *graph.constants, *graph.steps])}
    return {
        "input": tensors[INPUT].shape,
        "constants": [[array.shape, _numbers(array)] for array in graph.constants.values()],
        "steps": [
            [tensors[name].shape, step.operation, [number[each] for each in step.inputs], step.attributes]
            for name, step in graph.steps.items()
        ],
        "outputs": {name: number[node.name] for name, node in policy.outputs.items()},
    }


def _numbers(array: Floats) -> list[int] | str:
    """Whole numbers are shorter as a list. Others go into base 64 unrounded, so that no move changes."""
    if (array == array.round()).all():
        return [int(each) for each in array.ravel().tolist()]
    return base64.b64encode(array.astype(">f4").tobytes()).decode()

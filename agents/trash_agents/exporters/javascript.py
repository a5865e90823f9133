"""A policy's graphs as one JavaScript file with no dependencies, and its type declarations.

The file is those of `js/` joined together, after the constants and the data that they read. Whatever a user
named goes in as a JSON string and nowhere else, so it stays text.
"""

import base64
import json
import re
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

from trash_agents import advice
from trash_agents.bots import LEVELS
from trash_agents.exporters.checks import NO_VALUES
from trash_agents.network.graph import INPUT, RULES_INPUT
from trash_agents.network.graph_features import rule_vector
from trash_agents.network.models import ROUND_TURNS
from trash_agents.network.policy_graph import PolicyGraph
from trash_env import cards, indexes, rules
from trash_env.core.observation import observation_size
from trash_env.formats import position_file
from trash_env.position import BURIED_WEIGHT
from trash_env.support.arrays import Floats
from trash_env.support.settings import canonical
from trash_env.support.versions import POSITION

HEADING = "// A player of Trash, written by trash-env"
SUFFIXES = {".mjs": ".d.mts", ".js": ".d.ts", ".cjs": ".d.cts"}
"""Of an ES module and of plain scripts, each with that of its declarations."""

_PARTS = Path(__file__).parent / "js"
_ORDER = ("graph", "reading", "rules", "position", "match", "reasons", "advise")
_NAMES = "{ advise, observe, rules, levels, InputError }"
_GLOBAL = "TrashPlayer"
_SHARED = {
    indexes: " ".join(name for name in vars(indexes) if name.isupper()),
    cards: "RANKS JACK JOKER SPELLINGS CARD_PATTERN",
    position_file: "POSITION_FORMAT MARKS FACE_DOWN_SLOT EMPTY_SLOT NOTHING GAP_PATTERN",
    rules: "MAX_PLAYERS MAX_DECKS PRESETS",
    advice: "CARD_WORDS SENTENCES MOVES NOT_JUDGED APPROXIMATE LEAST_CHANCE LEAST_TURNS FEW_CARDS",
}


def all_levels(given: Mapping[str, float]) -> dict[str, float]:
    """Each name with its chance of overlooking: those given, and the usual ones that they leave."""
    taken = set(map(canonical, given))
    return {**given, **{name: chance for name, chance in LEVELS.items() if name not in taken}}


def module_bytes(
    graphs: Mapping[int, PolicyGraph],
    suffix: str,
    levels: Mapping[str, float],
    rules_file: str | None,
    hints: bool,
) -> bytes:
    """From a graph for each number of players. A position may name the file's own rules as `rules_file`.

    With `hints`, a call without a level takes a discard unless leaving it gains enough to show.
    """
    info = next(iter(graphs.values())).info
    constants = {name: getattr(module, name) for module, names in _SHARED.items() for name in names.split()}
    constants |= {
        "POSITION_VERSION": POSITION.version,
        "POSITION_KEYS": list(position_file.Position.model_fields),
        "BURIED_WEIGHT": BURIED_WEIGHT,
        "ROUND_TURNS": ROUND_TURNS,
        "NO_VALUES": NO_VALUES,
        "CLASSIC": dict(rules.make_rules()),
        "CHOICES": rules.CHOICES,
        "OWN_RULES": dict(info.rules),
        "OWN_PACKS": {count: info.rules.packs_for(count) for count in graphs},
        "RULES_NAME": str(info.rules),
        "RULES_FILE": rules_file,
        "ANY_RULES": bool(info.table_sizes),
        "KNOWS_STARTER": info.knows_starter,
        "FINE_GAP": info.training["recipe"]["lookahead"]["fine_gap"] if hints else None,
        "LEVELS": list(levels.items()),
        "GRAPHS": _graph_data(graphs),
    }
    code = "".join(f"const {name} = {_literal(value)};\n" for name, value in constants.items())
    parts = "".join((_PARTS / f"{name}.js").read_text(encoding="ascii") for name in _ORDER)
    code += re.sub(r"(?m)^(?: */[/*].*\n|\s+)", "", parts)  # comments and indents are a fifth of it
    if suffix == ".mjs":
        code += f"\nexport {_NAMES};\n"
    else:
        offer = f'if (typeof module === "object" && module?.exports) module.exports = {_NAMES};\n'
        code = f'(() => {{\n"use strict";\n{code}\n{offer}else globalThis.{_GLOBAL} = {_NAMES};\n}})();\n'
    heading = (
        f"{HEADING} {distribution('trash-env').version}. The {SUFFIXES[suffix]} file describes its calls.\n"
    )
    return f"{_licence()}{heading}{code}".encode("ascii")


def declarations_bytes(suffix: str, levels: Mapping[str, float]) -> bytes:
    names, body = " | ".join(map(_literal, levels)), (_PARTS / "advise.d.ts").read_text(encoding="ascii")
    as_global = f"\nexport as namespace {_GLOBAL};\n" * (suffix != ".mjs")
    return f"{_licence()}export type Level = {names};\n\n{body}{as_global}".encode()


def _licence() -> str:
    """Minifiers keep a comment that begins so."""
    return f"/*! {distribution('trash-env').read_text('licenses/LICENSE')}*/\n"


def _literal(value: Any) -> str:
    """ASCII, and safe inside a page's own script element too."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _graph_data(graphs: Mapping[int, PolicyGraph]) -> dict[str, Any]:
    """The graphs share most of their constants, shapes and operations, so each is an index into `parts`.

    A graph's tensors are numbered in order: the observation, the rules, the constants, the steps.
    """
    parts: dict[str, int] = {}

    def part(value: Any) -> int:
        return parts.setdefault(json.dumps(value), len(parts))

    def data(policy: PolicyGraph, players: int) -> dict[str, Any]:
        graph, row = policy.graph, np.zeros((1, observation_size(players)), np.int8)
        tensors = graph.run(row, rule_vector(policy.info.rules))
        number = {name: at for at, name in enumerate([INPUT, RULES_INPUT, *graph.constants, *graph.steps])}
        return {
            "inputs": [tensors[INPUT].shape, tensors[RULES_INPUT].shape],
            "constants": [part([array.shape, _numbers(array)]) for array in graph.constants.values()],
            "steps": [
                [
                    part(tensors[name].shape),
                    part([step.operation, step.attributes]),
                    *map(number.get, step.inputs),
                ]
                for name, step in graph.steps.items()
            ],
            "outputs": {name: number[node.name] for name, node in policy.outputs.items()},
        }

    by_players = {players: data(policy, players) for players, policy in graphs.items()}
    return {"byPlayers": by_players, "parts": [*map(json.loads, parts)]}


def _numbers(array: Floats) -> list[int] | str:
    """Never rounded, so that no move changes: whole numbers, or base 64 of two or four bytes a float."""
    if (array == array.round()).all():
        return [int(each) for each in array.ravel().tolist()]
    with np.errstate(over="ignore"):
        halves = array.astype(">f2")
    return base64.b64encode((halves if (halves == array).all() else array.astype(">f4")).tobytes()).decode()

"""Writing a policy as a safetensors, ONNX or JavaScript file."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trash_agents.evaluation.calibration import calibrate_levels
from trash_agents.exporters import javascript
from trash_agents.exporters.checks import NO_VALUES, VECTORS_FORMAT, Check
from trash_agents.extras import require
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import KEPT_IN_RUN, POLICY_FORMAT, POLICY_IN_RUN, PolicyFile
from trash_agents.network.policy_graph import PolicyGraph, network_graph, policy_graph
from trash_agents.network.shipped import hard_file
from trash_agents.players.loading import Resolved, is_model, resolve
from trash_agents.players.sb3_zip import Sb3Zip
from trash_env.encoding import ENCODINGS
from trash_env.errors import InputError
from trash_env.policy import is_built_in
from trash_env.rules import PRESETS, Rules, RulesLike
from trash_env.support.files import (
    PathLike,
    is_file,
    names_a_file,
    refuse_to_replace,
    user_path,
    write_atomically,
)
from trash_env.support.settings import choose

# For each format: the ending of each file that it writes, what that file is, and a pattern found in it.
_FILES = {
    ".safetensors": [(".safetensors", "exported policy", POLICY_FORMAT)],
    ".onnx": [
        (".onnx", "exported policy", POLICY_FORMAT),
        (".vectors.json", "file of vectors", f'"format":"{VECTORS_FORMAT}"'),
    ],
    **{
        suffix: [
            (suffix, "exported module", rf"(?s)\A(/\*![^*]*\*/\s+)?{javascript.HEADING}"),
            (
                types,
                "file of declarations",
                r"(?sm)^export type Level = .*function advise\(position: Position",
            ),
        ]
        for suffix, types in javascript.SUFFIXES.items()
    },
}


def export(
    source: Any,
    out: PathLike,
    rules: RulesLike | None = None,
    *,
    levels: Mapping[str, float] | None = None,
    encoding: str | None = None,
    scaled_rewards_only: bool = False,
    **options: Any,
) -> list[Path]:
    """Export a policy, and return the files written, `out` first.

    Args:
        source: A run folder, a policy file, `hard`, a MaskablePPO model or its zip, or a torch module from
            features to logits. A module that is no stack of linear layers goes only to `.onnx`.
        out: A name that ends in `.safetensors`, `.onnx`, `.mjs`, `.js` or `.cjs`. It replaces only an export.
        rules: The rules that `hard`, a model or a zip is to play; by default its own, or else `classic`. In
            JavaScript they are only the defaults of a policy that takes the rules as an input.
        levels: For JavaScript: more levels, each with the share of games that `counter` is to win against it.
        encoding: `"raw"` or `"ranks"`, for a module that would take inputs of either width.
        scaled_rewards_only: Says that the model's `VecNormalize` left the observations alone.
        **options: Options of the rules.
    """
    target = user_path(out)
    suffix = target.suffix.lower()
    if suffix not in _FILES:
        raise InputError(f"{out}: the name must end in .mjs, .js, .cjs, .safetensors or .onnx.")
    if levels and suffix not in javascript.SUFFIXES:
        raise InputError(
            f"{out}: only a JavaScript file holds levels. In Python, give `load` an `overlooks`."
        )
    paths, found = _free_paths(target), resolve(source)
    in_force = _rules_to_play(found, rules, options)
    if is_model(found.source):
        from trash_agents.exporters.models import converted, traced_onnx
        from trash_agents.players.live import live_player

        live = live_player(found.source, in_force, encoding, scaled_rewards_only)
        if (file := converted(found.source, live, target)) is None:
            return _write(paths, traced_onnx(found.source, live, target))
    else:
        file = _network(found, in_force, scaled_rewards_only)
        if encoding is not None and choose(encoding, ENCODINGS, "encoding") != file.info.encoding:
            raise InputError(
                f"{found.name} works on the encoding {file.info.encoding!r}, which cannot be changed."
            )
    keeps = file.info.table_sizes and keeps_any_rules(target, rules, options)
    file = file.by_default(in_force) if keeps else file.playing(in_force)
    if suffix == ".safetensors":
        file.write(target)
        return paths
    if file.info.architecture != "lookahead":
        logging.getLogger(__name__).warning("%s: %s.", target.name, NO_VALUES)
    player = policy_of(file, in_force)
    if suffix == ".onnx":
        policy = policy_graph(file)
        return _write(paths, _onnx(policy, Check(player, policy), target))
    graphs = {
        players: network_graph(file, players) for players in file.info.table_sizes or [in_force.players]
    }
    check = Check(player, graphs[in_force.players])
    check.require_same(check.graph_outputs(), target)
    overlooks = javascript.all_levels(calibrate_levels(in_force, levels, player) if levels else {})
    module = javascript.module_bytes(
        graphs, suffix, overlooks, _file_name(rules), found.source is hard_file()
    )
    return _write(paths, (module, javascript.declarations_bytes(suffix, overlooks)))


def keeps_any_rules(target: Path, rules: RulesLike | None, options: Mapping[str, Any]) -> bool:
    """Whether rules that are a network's input stay so in this export, and are not folded into it."""
    suffix = target.suffix.lower()
    return suffix in javascript.SUFFIXES or (suffix == ".safetensors" and not (rules or options))


def _free_paths(target: Path) -> list[Path]:
    """Where the export goes. Only the files of an earlier export may be there."""
    files = _FILES[target.suffix.lower()]
    paths = [target, *(target.with_suffix(ending) for ending, _, _ in files[1:])]
    for path, (_, what, mark) in zip(paths, files, strict=True):
        if os.path.isdir(path):  # noqa: PTH112 (pathlib's version raises on a long name)
            raise InputError(f"{path}: cannot be written: it is a folder.")
        refuse_to_replace(path, what, re.compile(mark.encode()))
    is_kept = target.parent.name == KEPT_IN_RUN and is_file(target)
    run = target.parent.parent if is_kept else target.parent
    if (is_kept or target.name.lower() == POLICY_IN_RUN) and is_file(run / "run.json"):
        raise InputError(f"{target} is a run's own policy, so it is not replaced. Choose another name.")
    return paths


def _write(paths: list[Path], contents: tuple[bytes, bytes]) -> list[Path]:
    write_atomically(paths[0], contents[0])
    try:
        write_atomically(paths[1], contents[1])
    except InputError as error:
        raise InputError(f"{error} It is as it was, and {paths[0]} is new. Export again.") from None
    return paths


def _rules_to_play(found: Resolved, rules: RulesLike | None, options: dict[str, Any]) -> Rules:
    in_force = found.rules_to_play(rules, options)
    if not (is_model(found.source) or isinstance(found.source, Sb3Zip)):
        if found.rules not in (None, in_force) and not found.table_sizes:
            raise InputError(f"{found.name} plays {found.rules}; an export cannot change its rules.")
    elif not (found.rules or rules or options):
        logging.getLogger(__name__).warning(
            "The model does not record its rules, so the file plays classic unless you name others."
        )
    found.check_rules(in_force)
    return in_force


def _network(found: Resolved, rules: Rules, scaled_rewards_only: bool) -> PolicyFile:
    if scaled_rewards_only and not isinstance(found.source, Sb3Zip):
        raise InputError(f"{found.name} is no MaskablePPO zip, so leave out --scaled-rewards-only.")
    if file := found.network(rules, scaled_rewards_only=scaled_rewards_only):
        return file
    if found.path is not None:
        raise InputError(f"{found.name} is already exported. Export from its run folder or safetensors file.")
    # Only what `load` made: any other object may play otherwise than a file that it holds.
    if is_built_in(found.source) and isinstance(file := getattr(found.source, "file", None), PolicyFile):
        return file.playing(rules)
    raise InputError(
        f"{found.name} is no network. Export a run folder, a policy file, a MaskablePPO model or its zip, "
        "a torch module or hard."
    )


def _file_name(rules: RulesLike | None) -> str | None:
    """Without its folder, which is nobody else's business."""
    is_path = isinstance(rules, str | os.PathLike) and names_a_file(rules, PRESETS)
    return Path(str(rules)).name if is_path else None


def _onnx(policy: PolicyGraph, check: Check, target: Path) -> tuple[bytes, bytes]:
    """The model, checked in onnxruntime against its source, and its test vectors."""
    require("onnx", "Exporting to ONNX")
    from trash_agents.exporters.onnx_model import onnx_bytes
    from trash_agents.network.onnx_player import OnnxPolicy

    exported = OnnxPolicy(onnx_bytes(policy), str(target))
    outputs = {
        name: exported.output(name, check.observations, check.masks) for name in ("action", *policy.outputs)
    }
    check.require_same(outputs, target)
    return onnx_bytes(policy, check.judged_by(outputs)), check.vectors_bytes(outputs)

"""Writing a policy as a safetensors, ONNX or JavaScript file."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trash_agents.evaluation.calibration import calibrate_levels
from trash_agents.exporters import javascript
from trash_agents.exporters.checks import NO_VALUES, Check
from trash_agents.extras import require
from trash_agents.network.players import LookaheadPolicy, MlpPolicy, RanksPolicy, policy_of
from trash_agents.network.policy_file import PolicyFile, is_onnx
from trash_agents.network.policy_graph import PolicyGraph, policy_graph
from trash_agents.network.shipped import hard_file, mention_stand_in
from trash_agents.players.loading import NAMES, is_model, mention_other_rules, policy_path, rules_of
from trash_agents.players.sb3_zip import is_zip, read_sb3_zip
from trash_env.encoding import ENCODINGS
from trash_env.errors import InputError
from trash_env.policy import has_act, is_built_in
from trash_env.rules import PRESETS, Rules, RulesLike, make_rules
from trash_env.support.file_sets import write_together
from trash_env.support.files import PathLike, names_a_file, user_path
from trash_env.support.settings import canonical, choose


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
        source: A run folder, a policy file, `hard`, a MaskablePPO model or its zip; or, for `.onnx`, a
            torch module from features to logits.
        out: A name that ends in `.safetensors`, `.onnx` or `.mjs`.
        rules: The rules that `hard`, a model or a zip is to play.
        levels: For `.mjs`: named levels, each with the share of games that `counter` is to win against it.
        encoding: `"raw"` or `"ranks"`, for a module that would take inputs of either width.
        scaled_rewards_only: Says that the model's `VecNormalize` left the observations alone.
        **options: Options of the rules.
    """
    target = user_path(out)
    suffix = target.suffix.lower()
    if suffix not in (".safetensors", ".onnx", ".mjs"):
        raise InputError(f"{out}: the name must end in .mjs, .safetensors or .onnx.")
    if levels and suffix != ".mjs":
        raise InputError(f"{out}: only a .mjs file holds levels. In Python, give `load` an `overlooks`.")
    if is_model(source):
        from trash_agents.exporters.models import converted, write_traced
        from trash_agents.players.live import live_player

        live = live_player(source, _rules_to_play(source, rules, options), encoding, scaled_rewards_only)
        mention_other_rules(type(source).__name__, live.info.training_rules, live.rules)
        if (file := converted(source, live, target)) is None:
            return write_traced(source, live, target)
    else:
        file = _read(source, rules, options, scaled_rewards_only)
        if encoding is not None and choose(encoding, ENCODINGS, "encoding") != file.info.encoding:
            raise InputError(
                f"{source} works on the encoding {file.info.encoding!r}, which cannot be changed."
            )
    if suffix == ".safetensors":
        file.write(target)
        return [target]
    is_hard = isinstance(source, str) and canonical(source) == "hard"
    # Under some house rules, the shipped network that plays best is not the one that judges best.
    policy = policy_graph(file, hard_file(file.info.rules, for_values=True) if is_hard else None)
    if policy.values is None:
        logging.getLogger(__name__).warning("%s: %s.", target.name, NO_VALUES)
    if suffix == ".onnx":
        return _write_onnx(file, policy, target)
    player = "hard" if is_hard else policy_of(file, file.info.rules)
    overlooks = calibrate_levels(file.info.rules, levels, player) if levels else {}
    return _write_javascript(file, policy, target, overlooks, _file_name(rules))


def _read(
    source: PathLike, rules: RulesLike | None, options: dict[str, Any], rewards_only: bool
) -> PolicyFile:
    if has_act(source):
        return _with_its_own_rules(_file_of(source), "The loaded policy", rules, options)
    path = policy_path(source)
    if path is not None and is_zip(path):
        file = read_sb3_zip(path, _rules_to_play(source, rules, options), scaled_rewards_only=rewards_only)
        mention_other_rules(repr(str(path)), file.info.training_rules, file.info.rules)
        return file
    if rewards_only:
        raise InputError(f"{source} is no MaskablePPO zip, so leave out --scaled-rewards-only.")
    if path is None:
        if (name := choose(source, NAMES, "player")) != "hard":
            raise InputError(
                f"{name} is no network. Export a run folder, a policy file, a MaskablePPO zip or hard."
            )
        played = make_rules(rules or "classic", **options)
        mention_stand_in(played)
        return hard_file(played).playing(played)
    if is_onnx(path):
        raise InputError(f"{source} is already exported. Export from its run folder or safetensors file.")
    return _with_its_own_rules(PolicyFile.read(path), source, rules, options)


def _with_its_own_rules(
    file: PolicyFile, name: PathLike, rules: RulesLike | None, options: dict[str, Any]
) -> PolicyFile:
    if make_rules(rules or file.info.rules, **options) != file.info.rules:
        raise InputError(f"{name} plays {file.info.rules}; an export cannot change its rules.")
    return file


def _file_of(player: Any) -> PolicyFile:
    """What `load` made a network from. Any other object may play otherwise than a file that it holds."""
    if not (is_built_in(player) and isinstance(player, LookaheadPolicy | MlpPolicy | RanksPolicy)):
        raise InputError(
            f"{type(player).__name__} is no network. Export a run folder, a policy file, "
            "a MaskablePPO model, a torch module or hard."
        )
    return player.file.playing(player.rules)


def _rules_to_play(model: Any, rules: RulesLike | None, options: dict[str, Any]) -> Rules:
    known = rules or rules_of(model)
    if known is None and not options:
        logging.getLogger(__name__).warning(
            "The model does not record its rules, so the file plays classic unless you name others."
        )
    return make_rules(known or "classic", **options)


def _file_name(rules: RulesLike | None) -> str | None:
    """Without its folder, which is nobody else's business."""
    is_file = isinstance(rules, str | os.PathLike) and names_a_file(rules, PRESETS)
    return Path(str(rules)).name if is_file else None


def _write_onnx(file: PolicyFile, policy: PolicyGraph, target: Path) -> list[Path]:
    """Check the model in onnxruntime against its source, then write it and its test vectors."""
    require("onnx", "Exporting to ONNX")
    from trash_agents.exporters.onnx_model import onnx_bytes
    from trash_agents.network.onnx_player import OnnxPolicy

    check, exported = (
        Check(policy_of(file, file.info.rules), policy),
        OnnxPolicy(onnx_bytes(policy), str(target)),
    )
    outputs = {
        name: exported.output(name, check.observations, check.masks) for name in ("action", *policy.outputs)
    }
    check.require_same(outputs, target)
    model, vectors = onnx_bytes(policy, check.judged_by(outputs)), check.vectors_bytes(outputs)
    return write_together({target: model, target.with_suffix(".vectors.json"): vectors})


def _write_javascript(
    file: PolicyFile, policy: PolicyGraph, target: Path, levels: Mapping[str, float], rules_file: str | None
) -> list[Path]:
    """Check the graph against its source, then write the module and its types."""
    check = Check(policy_of(file, file.info.rules), policy)
    outputs = check.graph_outputs()
    check.require_same(outputs, target)
    module = javascript.module_bytes(policy, check.judged_by(outputs), levels, rules_file)
    return write_together(
        {target: module, target.with_suffix(".d.mts"): javascript.declarations_bytes(levels)}
    )

"""Writing a policy as one safetensors or ONNX file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from trash_agents.extras import require
from trash_agents.loading import NAMES, is_onnx, policy_path
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile
from trash_agents.network.shipped import hard_file, mention_stand_in
from trash_env.errors import InputError
from trash_env.rules import RulesLike, make_rules
from trash_env.support.file_sets import write_together
from trash_env.support.files import PathLike, user_path
from trash_env.support.settings import choose
from trash_env.support.versions import VECTORS

VECTORS_FORMAT = "trash-env vectors"
_CHECKED_POSITIONS = 1000
_VECTORS = 200
_TOLERANCE = 1e-3


def export(source: PathLike, out: PathLike, rules: RulesLike | None = None, **options: Any) -> list[Path]:
    """Export a run folder, a policy file, a MaskablePPO zip or `hard`, and return the files written.

    `rules` choose among the `hard` policies, or say what a zip was trained on.
    """
    target = user_path(out)
    if not is_onnx(target) and target.suffix.lower() != ".safetensors":
        raise InputError(f"{out}: the name must end in .safetensors or .onnx.")
    file = _read(source, rules, options)
    if is_onnx(target):
        return _write_onnx(file, target)
    file.write(target)
    return [target]


def _read(source: PathLike, rules: RulesLike | None, options: dict[str, Any]) -> PolicyFile:
    path = policy_path(source)
    if path is None:
        if (name := choose(source, NAMES, "player")) != "hard":
            raise InputError(
                f"{name} is no network. Export a run folder, a policy file, a MaskablePPO zip or hard."
            )
        table = make_rules(rules or "classic", **options)
        mention_stand_in(table)
        return hard_file(table).playing(table)
    if is_onnx(path):
        raise InputError(f"{source} is already exported. Export from its run folder or safetensors file.")
    if path.suffix.lower() == ".zip":
        require("train", "Reading a MaskablePPO zip")
        from trash_agents.export.sb3_weights import read_sb3_zip

        return read_sb3_zip(path, make_rules(rules or "classic", **options))
    file = PolicyFile.read(path)
    if make_rules(rules or file.info.rules, **options) != file.info.rules:
        raise InputError(f"{source} plays {file.info.rules}; an export cannot change its rules.")
    return file


def _write_onnx(file: PolicyFile, target: Path) -> list[Path]:
    """Check the model against its source on real positions, then write it and its test vectors."""
    require("onnx", "Exporting to ONNX")
    from trash_agents.export.onnx_model import onnx_bytes
    from trash_agents.export.samples import sample_positions
    from trash_agents.network.onnx_player import OnnxPolicy

    rules = file.info.rules
    model = onnx_bytes(file)
    source, exported = policy_of(file, rules), OnnxPolicy(model, str(target))
    positions, seen, legal = zip(*sample_positions(rules, _CHECKED_POSITIONS, 0), strict=True)
    observations, masks = np.array(seen), np.array(legal)
    logits = np.where(masks, source.logits(observations, masks), -np.inf)
    pairs = [(logits[masks != 0], exported.logits(observations, masks)[masks != 0])]
    # Where two actions are level, rounding decides, and another runtime may round otherwise.
    runner_up, best = np.sort(logits, axis=1)[:, -2:].T
    clear = np.flatnonzero(best - runner_up > _TOLERANCE)
    actions = exported.output("action", observations, masks)
    pairs.append((logits.argmax(axis=1)[clear], actions[clear]))
    if not all(np.allclose(ours, theirs, rtol=_TOLERANCE, atol=_TOLERANCE) for ours, theirs in pairs):
        raise InputError(f"{target} was not written: in onnxruntime it does not play as its source does.")

    vectors = [
        {
            "position": positions[row],
            "observation": observations[row].tolist(),
            "action_mask": masks[row].tolist(),
            "action": int(actions[row]),
        }
        # Real choices first: most decisions have one legal action.
        for row in sorted(clear, key=lambda row: bool(np.isinf(runner_up[row])) and row % 8 != 0)[:_VECTORS]
    ]
    content = {
        "format": VECTORS_FORMAT,
        "version": VECTORS.version,
        "rules": rules.model_dump(mode="json"),
        "vectors": vectors,
    }
    text = json.dumps(content, separators=(",", ":"))
    return write_together({target: model, target.with_suffix(".vectors.json"): text.encode()})

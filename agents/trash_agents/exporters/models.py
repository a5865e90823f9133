"""Exporting a model in memory: as one of our architectures if it is one, and else traced into ONNX."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from trash_agents.exporters.checks import NO_VALUES, Check
from trash_agents.extras import require
from trash_agents.network.graph import Graph
from trash_agents.network.graph_features import graph_inputs
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile, is_onnx
from trash_agents.network.policy_graph import PolicyGraph, policy_graph
from trash_agents.players.live import ModelPlayer, ModulePlayer, evaluating
from trash_env.errors import InputError
from trash_env.policy import has_act
from trash_env.support.file_sets import write_together

_TRACED_ROWS = 7


def converted(model: Any, player: ModulePlayer, target: Path) -> PolicyFile | None:
    """The model as a policy file, checked against it. None if it has to be traced instead."""
    name = type(model).__name__
    if isinstance(player, ModelPlayer) and player.normaliser is not None:
        raise InputError(
            f"{name}: it sees through VecNormalize, which no export holds. Train without norm_obs."
        )
    try:
        if not isinstance(player, ModelPlayer):
            raise InputError("it is a torch module of your own.")
        file = player.as_file()
    except InputError as error:
        if is_onnx(target):
            return None
        raise InputError(f"{name}: {error} So it exports only to a name that ends in .onnx.") from None
    _require_its_moves(model, player, Check(policy_of(file, player.rules), policy_graph(file)), target)
    return file


def write_traced(model: Any, player: ModulePlayer, target: Path) -> list[Path]:
    """Our encoding, then the module, then the mask, checked in onnxruntime; and the test vectors."""
    require("onnx", "Exporting to ONNX")
    from trash_agents.exporters.onnx_model import onnx_bytes
    from trash_agents.network.onnx_player import OnnxPolicy

    graph, info = Graph(), player.info
    inputs = graph_inputs(graph.observations, info.ranks(info.rules) if info.encoding == "ranks" else None)
    policy = PolicyGraph(info, graph, {"logits": inputs}, None)
    check = Check(player, policy)
    _require_its_moves(model, player, check, target)
    data = onnx_bytes(policy, NO_VALUES, _traced(player, check, target))
    exported = OnnxPolicy(data, str(target))
    # A trace can hold a batch's size as a constant, so some rows go alone.
    parts = np.split(np.arange(len(check.masks)), [1, 2, 3])
    try:
        outputs = {
            name: np.concatenate(
                [exported.output(name, check.observations[at], check.masks[at]) for at in parts]
            )
            for name in ("action", "logits")
        }
    except Exception:  # onnxruntime's errors have no base class of their own
        raise InputError(
            f"{target} was not written: the module's trace fits only one size of batch."
        ) from None
    check.require_same(outputs, target)
    return write_together({target: data, target.with_suffix(".vectors.json"): check.vectors_bytes(outputs)})


def _require_its_moves(model: Any, player: ModulePlayer, check: Check, target: Path) -> None:
    """The network that is exported must be what plays, also where `act` or `predict` is the user's own."""
    plays_itself = has_act(model)
    try:
        with evaluating(player.module):
            actions = (model if plays_itself else player).act(check.observations.copy(), check.masks.copy())
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"{target} was not written: its act must take NumPy arrays, or be renamed: {error}"
        ) from error
    if not check.has_the_moves(np.asarray(actions)):
        method = "act" if plays_itself else "predict"
        raise InputError(f"{target} was not written: its network does not play as its own {method} does.")


def _traced(player: ModulePlayer, check: Check, target: Path) -> bytes:
    from trash_agents.exporters.onnx_model import OPSET, TRACED_INPUTS, TRACED_OUTPUT

    if sum(each.nbytes for each in player.module.state_dict().values()) > MAX_POLICY_BYTES:
        raise InputError(f"{target} was not written: the limit is {MAX_POLICY_BYTES // 10**6} MB of weights.")
    file: Any = io.BytesIO()
    # The tracer warns of what it may have frozen, which the check against the source settles.
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), evaluating(player.module):
        try:
            torch.onnx.export(
                player.module,
                player.tensors(check.observations[:_TRACED_ROWS], check.masks[:_TRACED_ROWS]),
                file,
                input_names=list(TRACED_INPUTS),
                output_names=[TRACED_OUTPUT],
                dynamic_axes={name: {0: "batch"} for name in (*TRACED_INPUTS, TRACED_OUTPUT)},
                opset_version=OPSET,
                dynamo=False,  # the other exporter needs onnxscript, and cannot write this opset
            )
        except RuntimeError as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{target} was not written: torch cannot turn the module into ONNX. {cause}"
            ) from None
    traced: bytes = file.getvalue()
    return traced

"""Exporting a model in memory: as one of our architectures if it is one, and else traced into ONNX."""

import contextlib
import functools
import inspect
import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

from trash_agents.exporters.checks import NO_VALUES, Check, sample_positions
from trash_agents.extras import require
from trash_agents.network.graph import Graph
from trash_agents.network.graph_features import GraphRules, graph_inputs, rule_vector
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile, is_onnx
from trash_agents.network.policy_graph import PolicyGraph, policy_graph
from trash_agents.players.live import ModelPlayer, ModulePlayer, evaluating, plays_itself
from trash_agents.players.stacks import stack_in
from trash_env.encoding import RANKS_AND_RULES
from trash_env.errors import InputError

_TRACED_ROWS = 7
# A trace can hold a batch's size as a constant, and a module can mix its rows. So the first rows go alone.
_CUTS = range(1, 100)


def converted(model: Any, player: ModulePlayer, target: Path) -> PolicyFile | None:
    """The model as a policy file, checked against it. None if it has to be traced instead."""
    name = type(model).__name__
    if isinstance(player, ModelPlayer) and player.normaliser is not None:
        raise InputError(
            f"{name}: it sees through VecNormalize, which no export holds. Train without norm_obs."
        )
    try:
        file = _as_file(player)
    except InputError as error:
        if is_onnx(target):
            return None
        raise InputError(f"{name}: {error} So it exports only to a name that ends in .onnx.") from None
    _require_its_moves(model, player, Check(policy_of(file, player.rules), policy_graph(file)), target)
    return file


def _as_file(player: ModulePlayer) -> PolicyFile:
    if isinstance(player, ModelPlayer):
        with contextlib.suppress(InputError):
            return player.as_file()
    _, observations, masks = zip(*sample_positions(player.rules, 1000, 1), strict=True)
    return stack_in(player, np.array(observations), np.array(masks))


def traced_onnx(model: Any, player: ModulePlayer, target: Path) -> tuple[bytes, bytes]:
    """Our encoding, then the module, then the mask, checked in onnxruntime; and the test vectors."""
    require("onnx", "Exporting to ONNX")
    from trash_agents.exporters.onnx_model import onnx_bytes
    from trash_agents.network.onnx_player import OnnxPolicy

    graph, info = Graph(), player.info
    rules, encoding = GraphRules.of(rule_vector(info.rules)), info.ranks(info.rules)
    inputs = graph_inputs(graph.observations, None if info.encoding == "raw" else encoding, rules)
    if info.encoding == RANKS_AND_RULES:
        inputs = graph.concat([inputs, inputs[:, :1] * 0 + rules.features])
    policy = PolicyGraph(info, graph, {"logits": inputs})
    check = Check(player, policy)
    _require_its_moves(model, player, check, target)
    data = onnx_bytes(policy, NO_VALUES, _traced(player, check, target))
    exported = OnnxPolicy(data, f"{target} was not written")
    try:
        outputs = {"action": _in_parts(lambda *part: exported.output("action", *part), check)}
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise InputError(
            f"{target} was not written: its trace fails on a batch of another size. {_first_line(error)}"
        ) from None
    check.require_same(outputs, target)
    return data, check.vectors_bytes(outputs)


def _in_parts(act: Callable[..., Any], check: Check) -> Any:
    parts = zip(np.split(check.observations.copy(), _CUTS), np.split(check.masks.copy(), _CUTS), strict=True)
    return np.concatenate([np.atleast_1d(act(*part)) for part in parts])


def _require_its_moves(model: Any, player: ModulePlayer, check: Check, target: Path) -> None:
    """The network that is exported must be what plays, also where `act` or `predict` is the user's own."""
    own = plays_itself(model, player.rules)
    try:
        with evaluating(player.module):
            actions = _in_parts((model if own else player).act, check)
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(
            f"{target} was not written: it fails on a batch of one. {_first_line(error)}"
        ) from error
    if check.has_the_moves(actions):
        return
    if own or isinstance(player, ModelPlayer):
        method = "act" if own else "predict"
        raise InputError(f"{target} was not written: its network does not play as its own {method} does.")
    raise InputError(f"{target} was not written: its moves depend on chance, or on the rest of the batch.")


def _traced(player: ModulePlayer, check: Check, target: Path) -> bytes:
    from trash_agents.exporters.onnx_model import LATER_OPSET, OPSET, TRACED_INPUTS, TRACED_OUTPUT

    if sum(each.nbytes for each in player.module.state_dict().values()) > MAX_POLICY_BYTES:
        raise InputError(f"{target} was not written: the limit is {MAX_POLICY_BYTES // 10**6} MB of weights.")
    inputs = player.tensors(check.observations[:_TRACED_ROWS], check.masks[:_TRACED_ROWS])
    has_script = any(isinstance(part, torch.jit.ScriptModule) for part in player.module.modules())
    for opset in (OPSET, LATER_OPSET):
        file: Any = io.BytesIO()
        try:
            with _traceable(player.module):
                torch.onnx.export(
                    torch.jit.trace(player.module, inputs) if has_script else player.module,
                    inputs,
                    file,
                    input_names=list(TRACED_INPUTS),
                    output_names=[TRACED_OUTPUT],
                    dynamic_axes={name: {0: "batch"} for name in (*TRACED_INPUTS, TRACED_OUTPUT)},
                    opset_version=opset,
                    dynamo=False,  # the other exporter needs onnxscript, and cannot write the older opset
                )
        except RuntimeError as error:
            cause = _first_line(error)
        else:
            return file.getvalue()
    raise InputError(f"{target} was not written: torch cannot turn the module into ONNX. {cause}")


@contextlib.contextmanager
def _traceable(module: torch.nn.Module) -> Iterator[None]:
    """The tracer takes neither compiled code nor fused attention, so both run in their plain forms."""
    # It also warns of what it may have frozen, which the check against the source settles.
    with (
        warnings.catch_warnings(action="ignore"),
        torch.no_grad(),
        evaluating(module),
        contextlib.ExitStack() as undo,
    ):
        undo.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)
        for part, name in itertools.product(module.modules(), ("forward", "_compiled_call_impl")):
            call = getattr(part, name, None)
            if plain := getattr(call, "_torchdynamo_orig_callable", None):
                plain = functools.partial(plain, part) if inspect.ismethod(call) else plain
                undo.enter_context(mock.patch.dict(vars(part), {name: plain}))
        yield


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]

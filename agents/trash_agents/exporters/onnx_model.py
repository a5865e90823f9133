"""A policy's graph as one self-contained ONNX model."""

from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from trash_agents.network.graph import INPUT, Step
from trash_agents.network.policy_graph import PolicyGraph
from trash_env.core.observation import observation_size
from trash_env.indexes import N_ACTIONS

# Pinned: Unity Sentis documents opsets up to 15, and the newest are ahead of what any runtime loads.
OPSET = 15
LATER_OPSET = 20
"""For a torch module that needs newer operators."""
ILLEGAL_LOGIT = -1e30
VALUES_KEY = "trash_env_values"
TRACED_INPUTS, TRACED_OUTPUT = ("features", "mask"), "scores"


def onnx_bytes(policy: PolicyGraph, judged_by: str = "", traced: bytes | None = None) -> bytes:
    """`judged_by` says where the values come from, or that there are none.

    With `traced`, a torch module's ONNX model, the graph's `logits` are only that model's input.
    """
    inner = None if traced is None else onnx.load_from_string(traced)
    writer = _Writer(OPSET if inner is None else inner.opset_import[0].version)
    observations = writer.add("Cast", [INPUT], "observation_as_float", to=TensorProto.FLOAT)
    for name, array in policy.graph.constants.items():
        writer.constants.append(numpy_helper.from_array(array, name))
    for name, step in policy.graph.steps.items():
        inputs = tuple(observations if each == INPUT else each for each in step.inputs)
        writer.translate(name, step._replace(inputs=inputs))
    legal = writer.add("Cast", ["action_mask"], "legal", to=TensorProto.BOOL)
    illegal = writer.constant(ILLEGAL_LOGIT, np.float32)
    logits = policy.outputs["logits"].name
    if inner is not None:
        logits = writer.splice(inner, [observations if logits == INPUT else logits, legal])
    writer.add("Where", [legal, logits, illegal], "logits")
    writer.add("ArgMax", ["logits"], "action", axis=1, keepdims=0)

    width = observation_size(policy.info.rules.players)
    given = [_port(INPUT, TensorProto.INT8, width), _port("action_mask", TensorProto.INT8, N_ACTIONS)]
    outputs = [_port("action", TensorProto.INT64), _port("logits", TensorProto.FLOAT, N_ACTIONS)]
    for name, node in policy.outputs.items():
        if name != "logits":
            outputs.append(_port(writer.add("Identity", [node.name], name), TensorProto.FLOAT))
    # Some runtimes name a fused node after an old one, and then refuse two of the same name.
    for number, step_node in enumerate(writer.nodes):
        step_node.name = f"{step_node.op_type}_{number}"
    opsets = [helper.make_opsetid("", writer.opset)]
    model = helper.make_model(
        helper.make_graph(writer.nodes, "trash_policy", given, outputs, writer.constants),
        producer_name="trash-env",
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
    )
    helper.set_model_props(model, policy.info.to_metadata() | {VALUES_KEY: judged_by})
    onnx.checker.check_model(model, full_check=True)
    data: bytes = model.SerializeToString()
    return data


def _port(name: str, kind: int, *shape: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])


class _Writer:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, inputs: list[str], name: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any, dtype: type = np.int64) -> str:
        name = f"argument_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def splice(self, model: onnx.ModelProto, inputs: list[str]) -> str:
        """Add another model's steps, on these inputs, and return its output."""
        helper.strip_doc_string(model)  # which hold the paths of the user's source files
        inner = onnx.compose.add_prefix_graph(model.graph, "module/")
        for ours, theirs in zip(inputs, TRACED_INPUTS, strict=True):
            self.add("Identity", [ours], f"module/{theirs}")
        self.nodes += inner.node
        self.constants += inner.initializer
        return self.add("Cast", [f"module/{TRACED_OUTPUT}"], "module_logits", to=TensorProto.FLOAT)

    def translate(self, name: str, step: Step) -> None:
        """One step in the form of the opset, where some arguments are inputs and others attributes."""
        operator, inputs, given = step.operation, list(step.inputs), step.attributes
        match operator:
            case "Equal":
                self.add("Cast", [self.add(operator, inputs, f"{name}_bool")], name, to=TensorProto.FLOAT)
            case "Lookup":
                indexes = self.add("Cast", inputs[1:], f"{name}_indexes", to=TensorProto.INT64)
                self.add("Gather", [inputs[0], indexes], name, axis=0)
            case "Gather":
                self.add(operator, [*inputs, self.constant(given["indexes"])], name, axis=given["axis"])
            case "Slice" | "Squeeze" | "Unsqueeze":
                arguments = [self.constant([given[key]]) for key in ("start", "stop", "axis") if key in given]
                self.add(operator, inputs + arguments, name)
            case _ if operator == "ReduceSum" or (operator.startswith("Reduce") and self.opset >= 18):
                self.add(operator, [*inputs, self.constant([given["axis"]])], name, keepdims=0)
            case _ if operator.startswith("Reduce"):
                self.add(operator, inputs, name, axes=[given["axis"]], keepdims=0)
            case _:
                self.add(operator, inputs, name, **given)

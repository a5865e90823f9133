"""A policy as one self-contained ONNX model."""

import onnx
from onnx import TensorProto, helper

from trash_agents.export.onnx_features import graph_features
from trash_agents.export.onnx_graph import Graph, Node
from trash_agents.network.features import FeatureSpec
from trash_agents.network.models import LookaheadNetwork, Mlp
from trash_agents.network.policy_file import PolicyFile
from trash_env.core.observation import observation_size
from trash_env.indexes import N_ACTIONS

# Pinned: the newest versions are ahead of what runtimes load.
OPSET, IR_VERSION = 17, 9
ILLEGAL_LOGIT = -1e30


def onnx_bytes(file: PolicyFile) -> bytes:
    rules = file.info.rules
    graph = Graph()
    observations = Node(graph, "observation").as_float()
    outputs = [
        helper.make_tensor_value_info("action", TensorProto.INT64, ["batch"]),
        helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", N_ACTIONS]),
    ]
    if file.info.architecture == "mlp":
        logits = Mlp(graph, file.weights).logits(observations, file.info.activation)
    else:
        network = LookaheadNetwork(graph, file.weights, rules)
        seats, slots = graph_features(observations, FeatureSpec.of(rules, file.info.training_rules))
        logits = network.logits(seats[:, 0], network.trunk(seats)[:, 0], slots)
    legal = graph.add("Cast", Node(graph, "action_mask"), to=TensorProto.BOOL)
    masked = graph.add("Where", legal, logits, ILLEGAL_LOGIT, name="logits")
    graph.add("ArgMax", masked, name="action", axis=1, keepdims=0)

    inputs = [
        helper.make_tensor_value_info(
            "observation", TensorProto.INT8, ["batch", observation_size(rules.players)]
        ),
        helper.make_tensor_value_info("action_mask", TensorProto.INT8, ["batch", N_ACTIONS]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "trash_policy", inputs, outputs, graph.constants),
        producer_name="trash-env",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    helper.set_model_props(model, file.info.to_metadata())
    onnx.checker.check_model(model, full_check=True)
    data: bytes = model.SerializeToString()
    return data

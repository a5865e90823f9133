"""The ONNX backend of `network.ops`: arithmetic on a `Node` adds to a graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> "Node":
        """Inputs are nodes, arrays, lists of integers, or numbers, which become float32."""
        names = [self._name(each) for each in inputs]
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return Node(self, name)

    def linear(self, inputs: "Node", weight: Any, bias: Any) -> Any:
        return inputs @ weight + bias

    def apply(self, name: str, inputs: "Node") -> "Node":
        return self.add(name.capitalize(), inputs)

    def softmax(self, inputs: "Node") -> "Node":
        return self.add("Softmax", inputs, axis=-1)

    def concat(self, parts: Sequence["Node"]) -> "Node":
        return self.add("Concat", *parts, axis=-1)

    def _name(self, value: Any) -> str:
        if isinstance(value, Node):
            return value.name
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value, np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def _operator(name: str, *, reflected: bool = False) -> Any:
    return lambda node, other: node.graph.add(name, *((other, node) if reflected else (node, other)))


class Node:
    """A float32 tensor of a graph."""

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    __add__ = _operator("Add")
    __sub__ = _operator("Sub")
    __rsub__ = _operator("Sub", reflected=True)
    __mul__ = _operator("Mul")
    __truediv__ = _operator("Div")
    __matmul__ = _operator("MatMul")
    at_most = _operator("Min")
    at_least = _operator("Max")

    def __getitem__(self, key: tuple[int | slice | None, ...]) -> "Node":
        node, axis = self, 0
        for part in key:
            if isinstance(part, int):
                node = self.graph.add("Squeeze", node.take([part], axis), [axis])
                continue
            if part is None:
                node = self.graph.add("Unsqueeze", node, [axis])
            elif part != slice(None):
                node = self.graph.add("Slice", node, [part.start or 0], [part.stop or 2**31], [axis])
            axis += 1
        return node

    def take(self, indexes: list[Any], axis: int) -> "Node":
        return self.graph.add("Gather", self, indexes, axis=axis)

    def sum(self, axis: int) -> "Node":
        return self.graph.add("ReduceSum", self, [axis], keepdims=0)

    def mean(self, axis: int) -> "Node":
        return self.graph.add("ReduceMean", self, axes=[axis], keepdims=0)

    def equals(self, other: Any) -> "Node":
        return self.graph.add("Equal", self, other).as_float()

    def as_float(self) -> "Node":
        return self.graph.add("Cast", self, to=TensorProto.FLOAT)

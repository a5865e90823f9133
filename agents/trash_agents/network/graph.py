"""The export backend of `network.ops`: arithmetic on a `Node` adds a step to a graph.

A graph is written out as ONNX (`onnx_model.py`) or as JavaScript (`javascript.py`), and `Graph.run` runs it
with NumPy. Every tensor holds floats, and an operation has the name and the meaning of ONNX's operator. A new
operation needs a line in OPERATIONS, one in `js/graph.js`, and one in `onnx_model.py` if its form differs.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from trash_agents.network.ops import Tensor
from trash_env.support.arrays import Floats, Int8s

INPUT, RULES_INPUT = "observation", "rules"


def _softmax(inputs: Tensor, axis: int) -> Tensor:
    powers = np.exp(inputs - inputs.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Min": np.minimum,
    "Max": np.maximum,
    "Equal": lambda left, right: (left == right).astype(np.float32),
    "MatMul": np.matmul,
    "Relu": lambda inputs: np.maximum(inputs, 0),
    "Tanh": np.tanh,
    "Sigmoid": lambda inputs: np.tanh(inputs / 2) / 2 + 0.5,
    "Softmax": _softmax,
    "ReduceSum": np.sum,
    "ReduceMean": np.mean,
    "ReduceProd": np.prod,
    "ReduceMin": np.min,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Squeeze": np.squeeze,
    "Unsqueeze": np.expand_dims,
    "Slice": lambda inputs, start, stop, axis: inputs.take(range(inputs.shape[axis])[start:stop], axis),
    "Gather": lambda inputs, indexes, axis: inputs.take(indexes, axis),
    # A Gather from a flat array, by indexes that the graph works out.
    "Lookup": lambda array, indexes: array[indexes.astype(np.int64)],
}


class Step(NamedTuple):
    operation: str
    inputs: tuple[str, ...]
    attributes: dict[str, Any]


class Graph:
    """Steps from a batch of observations. A step or a constant that is asked for twice is kept once."""

    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}
        self.constants: dict[str, Floats] = {}
        self.observations, self.rules = Node(self, INPUT), Node(self, RULES_INPUT)
        self._names: dict[object, str] = {}

    def add(self, operation: str, *inputs: Any, **attributes: Any) -> "Node":
        """Inputs are nodes, or arrays and numbers, which become constants."""
        step = Step(operation, tuple(map(self._name, inputs)), attributes)
        name = self._names.setdefault(repr(step), f"{operation.lower()}_{len(self._names)}")
        self.steps[name] = step
        return Node(self, name)

    def constant(self, array: Tensor) -> "Node":
        return Node(self, self._name(array))

    def linear(self, inputs: "Node", weight: Any, bias: Any) -> Any:
        return inputs @ weight + bias

    def apply(self, name: str, inputs: "Node") -> "Node":
        return self.add(name.capitalize(), inputs)

    def softmax(self, inputs: "Node") -> "Node":
        return self.add("Softmax", inputs, axis=-1)

    def concat(self, parts: Sequence["Node"]) -> "Node":
        return self.add("Concat", *parts, axis=-1)

    def lookup(self, array: Tensor, indexes: "Node") -> "Node":
        return self.add("Lookup", np.ravel(array), indexes)

    def keep_only(self, outputs: Iterable["Node"]) -> None:
        """Drop the steps and constants that these outputs do not need."""
        needed = {node.name for node in outputs}
        for name, step in reversed(self.steps.items()):
            needed.update(step.inputs if name in needed else ())
        self.steps = {name: step for name, step in self.steps.items() if name in needed}
        self.constants = {name: array for name, array in self.constants.items() if name in needed}

    def run(self, observations: Int8s, rules: Floats) -> dict[str, Floats]:
        """Every tensor, by name. `rules` is a `rule_vector`."""
        tensors = self.constants | {INPUT: observations.astype(np.float32), RULES_INPUT: rules}
        for name, step in self.steps.items():
            inputs = (tensors[each] for each in step.inputs)
            tensors[name] = OPERATIONS[step.operation](*inputs, **step.attributes)
        return tensors

    def _name(self, value: Any) -> str:
        if isinstance(value, Node):
            return value.name
        array = np.array(value, np.float32, order="C")
        name = self._names.setdefault((array.shape, array.tobytes()), f"constant_{len(self._names)}")
        self.constants[name] = array
        return name


def _operator(name: str, *, reflected: bool = False) -> Any:
    return lambda node, other: node.graph.add(name, *((other, node) if reflected else (node, other)))


def _reduction(name: str) -> Any:
    return lambda node, axis: node.graph.add(name, node, axis=axis)


class Node:
    """A tensor of a graph. Its first axis is the batch."""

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
    equals = _operator("Equal")
    sum = _reduction("ReduceSum")
    mean = _reduction("ReduceMean")
    prod = _reduction("ReduceProd")
    min = _reduction("ReduceMin")

    def __getitem__(self, key: tuple[int | slice | None, ...] | list[int]) -> "Node":
        if isinstance(key, list):
            return self.take(key, 0)
        node, axis = self, 0
        for part in key:
            if isinstance(part, int):
                node = self.graph.add("Squeeze", node.take([part], axis), axis=axis)
                continue
            if part is None:
                node = self.graph.add("Unsqueeze", node, axis=axis)
            elif part != slice(None):
                start, stop = int(part.start or 0), int(part.stop or 2**31 - 1)
                node = self.graph.add("Slice", node, start=start, stop=stop, axis=axis)
            axis += 1
        return node

    def take(self, indexes: Any, axis: int) -> "Node":
        """As NumPy's `take`, by fixed indexes of any shape."""
        return self.graph.add("Gather", self, indexes=np.asarray(indexes, int).tolist(), axis=axis)

"""The few array operations that our networks use, so that one definition runs on NumPy, torch and ONNX."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

Tensor = Any
"""An array of the backend: it has arithmetic, slicing, and `sum(axis)` and `mean(axis)`."""

Weights = Mapping[str, Tensor]


class Ops(Protocol):
    def linear(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Along the last axis; `weight` is inputs by outputs."""

    def apply(self, name: str, inputs: Tensor) -> Tensor:
        """relu, tanh or sigmoid. It may overwrite `inputs`."""

    def softmax(self, inputs: Tensor) -> Tensor:
        """Along the last axis."""

    def concat(self, parts: Sequence[Tensor]) -> Tensor:
        """Along the last axis."""


class NumpyOps:
    def linear(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        # One large product: NumPy would loop over the leading axis.
        outputs = inputs.reshape(-1, len(weight)) @ weight
        outputs += bias
        return outputs.reshape(*inputs.shape[:-1], len(bias))

    def apply(self, name: str, inputs: Tensor) -> Tensor:
        if name == "relu":
            return np.maximum(inputs, np.float32(0), out=inputs)
        if name == "sigmoid":
            return np.tanh(inputs / 2) / 2 + 0.5
        return np.tanh(inputs)

    def softmax(self, inputs: Tensor) -> Tensor:
        # NumPy is several times slower along a short last axis.
        columns = np.ascontiguousarray(inputs.T)
        powers = np.exp(columns - columns.max(axis=0))
        return (powers / powers.sum(axis=0)).T

    def concat(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, axis=-1)


class Layers:
    """Named linear layers on one backend."""

    def __init__(self, ops: Ops, weights: Weights) -> None:
        self.ops = ops
        self.weights = weights

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return self.ops.linear(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def relu(self, name: str, inputs: Tensor) -> Tensor:
        return self.ops.apply("relu", self.linear(name, inputs))


def layer_shapes(sizes: Mapping[str, tuple[int, int]]) -> dict[str, tuple[int, ...]]:
    """The shape of every tensor, from the inputs and outputs of every layer."""
    weights: dict[str, tuple[int, ...]] = {f"{name}.weight": size for name, size in sizes.items()}
    return weights | {f"{name}.bias": size[1:] for name, size in sizes.items()}

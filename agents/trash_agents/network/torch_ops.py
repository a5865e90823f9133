"""The torch backend of `network.ops`."""

from collections.abc import Sequence

import torch


class TorchOps:
    def linear(self, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        if bias.ndim == 2:  # one for each row, which has its own rules
            return (inputs @ weight).add_(bias if inputs.ndim == 2 else bias[:, None])
        return torch.addmm(bias, inputs.reshape(-1, len(weight)), weight).view(*inputs.shape[:-1], len(bias))

    def apply(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = getattr(torch, name)(inputs)
        return outputs

    def softmax(self, inputs: torch.Tensor) -> torch.Tensor:
        # torch is several times slower along a short last axis.
        return inputs.T.softmax(0).T

    def concat(self, parts: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat(list(parts), dim=-1)

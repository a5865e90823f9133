"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.99, 1e-12
_STEPS_A_BASIS = 20


class Soap(torch.optim.Optimizer):
    """For matrices and vectors. Its cost grows with the cube of a layer's width."""

    def __init__(self, parameters: Iterable[torch.Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = torch.atleast_2d(parameter.grad)
                    direction = _direction(gradient, self.state[parameter])
                    parameter.sub_(direction.view_as(parameter), alpha=group["lr"])


def _direction(gradient: torch.Tensor, state: dict[str, torch.Tensor]) -> torch.Tensor:
    if not state:
        state |= {
            "step": torch.zeros(()),
            "mean": torch.zeros_like(gradient),
            "square": torch.zeros_like(gradient),
        }
        for side, size in zip(("rows", "columns"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, device=gradient.device)
    step = int(state["step"].add_(1))
    left, right = state["rows_basis"], state["columns_basis"]
    state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
    scale = (state["square"] / (1 - _MEMORY**step)).sqrt_().add_(_EPSILON).mul_(1 - _MOMENTUM**step)
    direction = left @ (left.T @ state["mean"] @ right).div_(scale) @ right.T

    state["rows"].addmm_(gradient, gradient.T, beta=_MEMORY)
    state["columns"].addmm_(gradient.T, gradient, beta=_MEMORY)
    if step % _STEPS_A_BASIS == 0:
        # One step of power iteration. The mean squares follow the basis as it turns.
        turns = []
        for side, basis in (("rows", left), ("columns", right)):
            product = state[side] @ basis
            order = (basis * product).sum(0).argsort(descending=True, stable=True)
            state[f"{side}_basis"] = torch.linalg.qr(product[:, order]).Q.contiguous()
            turns.append((basis.T @ state[f"{side}_basis"]).square_())
        state["square"] = turns[0].T @ state["square"] @ turns[1]
    return direction

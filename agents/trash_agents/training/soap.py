"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.99, 1e-12
_STEPS_A_BASIS = 20


class Soap:
    """For matrices and vectors. Its cost grows with the cube of a layer's width.

    It is used as a `torch.optim.Optimizer` is, but is none: making one imports torch's compiler, for seconds.
    """

    def __init__(self, parameters: Iterable[torch.Tensor]) -> None:
        self.state: dict[torch.Tensor, dict[str, torch.Tensor]] = {each: {} for each in parameters}
        self.param_groups = [{"lr": 0.0}]

    def zero_grad(self) -> None:
        for parameter in self.state:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for parameter, state in self.state.items():
            if parameter.grad is not None:
                direction = _direction(torch.atleast_2d(parameter.grad), state)
                parameter.sub_(direction.view_as(parameter), alpha=self.param_groups[0]["lr"])

    def state_dict(self) -> dict[str, Any]:
        return {"state": dict(enumerate(self.state.values()))}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for index, parameter in enumerate(self.state):
            # The count of steps is read at every step, so it stays on the CPU.
            self.state[parameter] = {
                key: each if key == "step" else each.to(parameter.device)
                for key, each in saved["state"][index].items()
            }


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

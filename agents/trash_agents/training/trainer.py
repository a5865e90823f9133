"""What the run loop asks of a trainer, and what the trainers share."""

import math
from typing import Any, Protocol

import torch

from trash_agents.network.policy_file import PolicyInfo
from trash_agents.training.soap import Soap
from trash_env.core.games import restore_fields, to_fields
from trash_env.core.state import States
from trash_env.errors import InputError
from trash_env.support.arrays import Floats

Tensors = dict[str, Any]
Optimiser = torch.optim.Optimizer | Soap


class Trainer(Protocol):
    steps_per_update: int
    info: PolicyInfo

    def update(self, number: int, rate: float) -> dict[str, float]:
        """Play, and learn at `rate` times the peak rate. Randomness comes from the seed and `number`."""

    def weights(self) -> dict[str, Floats]:
        """A copy of the policy."""

    def checkpoint(self) -> Tensors:
        """Every tensor that is needed to go on exactly as if the run had not stopped."""

    def restore(self, saved: Tensors) -> None: ...


def schedule(number: int, updates: int) -> float:
    """The share of the peak learning rate for an update: a linear warm-up, then cosine decay."""
    done = (number + 0.5) / updates
    return min(1.0, done * 30) * (1 + math.cos(math.pi * done)) / 2


def pick_device(name: str) -> torch.device:
    name = name.strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).add(1).to("cpu").new_empty(0, device=name).device
    except (RuntimeError, AssertionError, NotImplementedError, ImportError):
        raise InputError(f'device: torch cannot use {name!r} here. Set device to "auto" or "cpu".') from None


def to_numpy(tensor: torch.Tensor) -> Any:
    return tensor.detach().cpu().numpy().copy()


def under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors named `prefix/NAME`, as one part of a checkpoint. `part_of` takes them out again."""
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def part_of(saved: Tensors, prefix: str) -> Tensors:
    return {name.partition("/")[2]: tensor for name, tensor in saved.items() if name.startswith(f"{prefix}/")}


def learning_tensors(parameters: dict[str, torch.Tensor], optimiser: Optimiser) -> Tensors:
    """The parameters and the optimiser's moments, by name."""
    saved = under("parameters", {name: to_numpy(tensor) for name, tensor in parameters.items()})
    for name, tensor in parameters.items():
        saved |= under(
            f"optimiser:{name}", {key: to_numpy(each) for key, each in optimiser.state[tensor].items()}
        )
    return saved


def restore_learning(saved: Tensors, parameters: dict[str, torch.Tensor], optimiser: Optimiser) -> None:
    """The optimiser must hold `parameters` in their order."""
    restored = optimiser.state_dict()
    for index, (name, tensor) in enumerate(parameters.items()):
        with torch.no_grad():
            tensor.copy_(torch.tensor(saved[f"parameters/{name}"]))
        if moments := part_of(saved, f"optimiser:{name}"):
            restored["state"][index] = {key: torch.tensor(each) for key, each in moments.items()}
    optimiser.load_state_dict(restored)


def game_tensors(states: States) -> Tensors:
    return under("games", to_fields(states))


def restore_games(saved: Tensors, states: States) -> None:
    restore_fields(states, part_of(saved, "games"))

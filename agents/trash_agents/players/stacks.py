"""Finding the stack of linear layers that a torch module computes, however its class is written.

Between two activations such a module is affine, whatever scaling, batch norm or merged heads lie there. So a
layer can be measured: put unit vectors in place of one activation's output, and read the next one's input.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from trash_agents.network.policy_file import MAX_WIDTH, PolicyFile, PolicyInfo
from trash_agents.players.live import ModulePlayer, evaluating
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.support.arrays import Doubles, Int8s

_NO_STACK = "it does not compute a stack of linear layers with ReLU or tanh."
_ACTIVATIONS = {"relu": "relu", "clamp_min": "relu", "clamp": "relu", "maximum": "relu", "tanh": "tanh"}
_FUNCTIONS: dict[str, Callable[[Doubles], Doubles]] = {
    "relu": lambda sums: np.maximum(sums, 0),
    "tanh": np.tanh,
}
# Long, so that a weight is not lost in the rounding of its bias. A power of two scales without rounding.
_UNIT = 1024.0
_TOLERANCE = 1e-3


def stack_in(player: ModulePlayer, observations: Int8s, masks: Int8s) -> PolicyFile:
    """The module as an MLP that ranks the legal actions of these decisions as it does, or else an error."""
    features, legal = player.tensors(observations, masks)
    real = _Run(player.module, features, legal)
    final, raw = (
        np.where(masks, each, -np.inf) for each in (player.logits(observations, masks), real.sums[-1])
    )
    if np.mean(final[np.arange(len(raw)), raw.argmax(axis=1)] < final.max(axis=1)) > _TOLERANCE:
        raise InputError(_NO_STACK)  # what follows its softmax changes the move
    widths = [features.shape[1], *(sums.shape[1] for sums in real.sums[:-1])]
    if max(widths) > MAX_WIDTH:
        raise InputError(f"it has a layer of more than {MAX_WIDTH} units.")
    # Adding one number to all logits changes no move, and a duelling head does that from another branch.
    for centred in (False, True):
        chain = [len(widths)]
        layers: list[Doubles] = []
        while chain[0]:
            measured = [
                _layer(player.module, features, real.calls, widths, source, chain[0])
                for source in range(chain[0])
            ]
            if centred and not layers:
                measured = [layer - layer.mean(axis=1, keepdims=True) for layer in measured]
            source = int(np.argmax([np.abs(layer[:-1]).max() for layer in measured]))
            chain, layers = [source, *chain], [measured[source], *layers]
        activations = [list(real.calls.values())[source - 1] for source in chain[1:-1]]
        logits = _numbers(features) @ layers[0][:-1] + layers[0][-1]
        for name, layer in zip(activations, layers[1:], strict=True):
            logits = _FUNCTIONS[name](logits) @ layer[:-1] + layer[-1]
        if _differ_by_a_constant(logits, real.sums[-1], masks != 0):
            return _policy_file(player.info, layers, activations)
    raise InputError(_NO_STACK)


def _layer(
    module: torch.nn.Module,
    features: torch.Tensor,
    calls: dict[int, str],
    widths: list[int],
    source: int,
    target: int,
) -> Doubles:
    """The weights from one place to a later one, and the bias as a last row.

    Place 0 is the features, the activations follow in the order of their calls, and the logits come last.
    """
    rows = widths[source] + 1
    outputs = [features.new_zeros(rows, width) for width in widths]
    outputs[source].fill_diagonal_(_UNIT)
    legal = features.new_ones(rows, N_ACTIONS, dtype=torch.bool)
    try:
        sums = _Run(module, outputs[0], legal, dict(zip(calls, outputs[1:], strict=True))).sums[target - 1]
    except (RuntimeError, ValueError, LookupError, AssertionError):  # it objects to inputs that no game gives
        raise InputError(_NO_STACK) from None
    return np.vstack([(sums[:-1] - sums[-1]) / _UNIT, sums[-1]])


def _differ_by_a_constant(ours: Doubles, theirs: Doubles, legal: Any) -> bool:
    """In each row, among the legal actions."""
    first = np.arange(len(legal)), legal.argmax(axis=1)
    leads, their_leads = ((logits - logits[first][:, None])[legal] for logits in (ours, theirs))
    rounding = _TOLERANCE * (np.abs(their_leads).max() + np.abs(theirs[legal]).max() / 100)
    return bool(np.isfinite(rounding) and np.abs(leads - their_leads).max() <= rounding)


def _policy_file(info: PolicyInfo, layers: list[Doubles], activations: list[str]) -> PolicyFile:
    described = info.model_dump() | {
        "rules": info.rules,
        "architecture": "mlp",
        "hidden": [len(layer) - 1 for layer in layers[1:]],
    }
    described["activation"] = activations[0] if len(set(activations)) == 1 else activations
    weights = {
        f"layer{index}.{part}": array.astype(np.float32)
        for index, layer in enumerate(layers)
        for part, array in (("weight", layer[:-1]), ("bias", layer[-1]))
    }
    return PolicyFile.from_layers(described, weights)


def _numbers(tensor: torch.Tensor) -> Doubles:
    return tensor.reshape(len(tensor), -1).cpu().double().numpy(force=True).copy()


class _Run(TorchDispatchMode):
    """One call of a module, watched below the level of Python, where scripted and plain code look alike.

    Without `outputs` it finds the activations. With them, each of those calls gives its entry instead.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        features: torch.Tensor,
        legal: torch.Tensor,
        outputs: dict[int, torch.Tensor] | None = None,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls: dict[int, str] = {}
        """The activations, by their number among the calls that may be one."""
        self._rows, self._outputs, self._count = len(features), outputs, 0
        self._inputs: list[torch.Tensor] = []
        self._logits: torch.Tensor | None = None
        unfused = torch.jit.optimized_execution(False)  # type: ignore[attr-defined]
        with torch.no_grad(), evaluating(module), unfused, self:
            logits = module(features.clone(), legal)
        self.sums = [
            _numbers(each) for each in (*self._inputs, logits if self._logits is None else self._logits)
        ]
        """What went into each activation, and last the logits."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__.strip("_")
        if name == "convolution":  # as dense layers it would be far larger
            raise InputError(_NO_STACK)
        if name in ("softmax", "log_softmax") and args[0].shape[1:] == (N_ACTIONS,) and self._logits is None:
            self._logits = args[0].clone()
        is_other_clamp = name.startswith("clamp") and args[1:] != (0,)
        if name not in _ACTIVATIONS or is_other_clamp or self._logits is not None:
            return func(*args, **kwargs or {})
        self._count += 1
        is_layer = args[0].ndim > 1 and len(args[0]) == self._rows
        if is_layer if self._outputs is None else self._count in self._outputs:
            self.calls[self._count] = _ACTIVATIONS[name]
            self._inputs.append(args[0].clone())
        result = func(*args, **kwargs or {})
        if self._outputs and self._count in self._outputs:
            result.copy_(self._outputs[self._count].reshape(result.shape))
        return result

"""From the classes and the state dict of a MaskablePPO policy to a policy file."""

import re
from collections.abc import Mapping
from typing import Any

import torch

from trash_agents.network.policy_file import DEFAULT_ACTIVATIONS, PolicyFile
from trash_agents.players.spaces import Inputs, described
from trash_env.encoding import RANKS_AND_RULES
from trash_env.errors import InputError
from trash_env.rules import Rules
from trash_env.support.arrays import Floats

FLATTEN = "stable_baselines3.common.torch_layers.FlattenExtractor"

_ARCHITECTURES = {
    "sb3_contrib.common.maskable.policies.MaskableActorCriticPolicy": "mlp",
    "trash_agents.sb3.rank_policy.RankPolicy": "rank",
}
_ACTIVATIONS = {"torch.nn.modules.activation.Tanh": "tanh", "torch.nn.modules.activation.ReLU": "relu"}
_HIDDEN_WEIGHT = re.compile(r"mlp_extractor\.policy_net\.(\d+)\.weight")
_RANK_ACTOR = "mlp_extractor.actor."
_CRITIC = re.compile(r"(mlp_extractor\.(value_net|critic)\.\d+|value_net)\.(weight|bias)")


def architecture_of(policy_class: str) -> str:
    if policy_class not in _ARCHITECTURES:
        raise InputError(f"its policy is {policy_class}, not MaskablePPO's MlpPolicy or our RankPolicy.")
    return _ARCHITECTURES[policy_class]


def policy_file(
    state: Mapping[str, torch.Tensor],
    architecture: str,
    activation_class: str | None,
    inputs: Inputs,
    rules: Rules,
    training: dict[str, Any],
) -> PolicyFile:
    """The policy, recorded as playing `rules`, which stay an input if they are one.

    An `activation_class` of None is the default one.
    """
    if activation_class is not None and activation_class not in _ACTIVATIONS:
        raise InputError(f"its activation is {activation_class}, not torch's Tanh or ReLU.")
    weights = actor_weights(state, architecture)
    encoder = inputs.encoder(rules)
    own = rules if encoder and encoder.name == RANKS_AND_RULES else inputs.recorded or rules
    info = {
        "rules": own,
        "architecture": architecture,
        **described(encoder, own),
        "hidden": _hidden_widths(weights, architecture),
        "activation": _ACTIVATIONS[activation_class]
        if activation_class
        else DEFAULT_ACTIVATIONS[architecture],
        "training": training,
    }
    file = PolicyFile.from_layers(info, weights)
    return file if file.info.table_sizes else file.playing(rules)


def actor_weights(state: Mapping[str, torch.Tensor], architecture: str) -> dict[str, Floats]:
    """The actor's layers. A tensor that belongs neither to them nor to the critic is refused."""
    if architecture == "rank":
        names = {name: name.removeprefix(_RANK_ACTOR) for name in state if name.startswith(_RANK_ACTOR)}
    else:
        count = sum(bool(_HIDDEN_WEIGHT.fullmatch(name)) for name in state)
        # An activation stands between two layers, and has a number of its own.
        layers = [*(f"mlp_extractor.policy_net.{2 * index}" for index in range(count)), "action_net"]
        names = {
            f"{layer}.{part}": f"layer{index}.{part}"
            for index, layer in enumerate(layers)
            for part in ("weight", "bias")
        }
    for name in sorted({*state, *names}):
        if name not in state:
            raise InputError(f"its policy lacks the tensor {name}.")
        if name not in names and not _CRITIC.fullmatch(name):
            raise InputError(f"its policy has a tensor of its own, {name}.")
        if not (state[name].is_floating_point() and state[name].ndim == 1 + name.endswith("weight")):
            raise InputError(f"its tensor {name} is not that of a linear layer.")
    return {ours: state[theirs].t().float().numpy(force=True).copy() for theirs, ours in names.items()}


def _hidden_widths(weights: Mapping[str, Floats], architecture: str) -> list[int]:
    stem = "context" if architecture == "rank" else "layer"
    count = sum(bool(re.fullmatch(rf"{stem}\d+\.bias", name)) for name in weights)
    widths = [len(weights[f"{stem}{index}.bias"]) for index in range(count)]
    return [*widths, len(weights["slot_hidden.bias"])] if architecture == "rank" else widths[:-1]

"""A MaskablePPO policy for the encodings `ranks` and `ranks+rules`."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from trash_agents.network.models import RankNetwork, blocks_and_rest
from trash_agents.network.policy_file import MAX_LAYERS, MAX_WIDTH
from trash_agents.network.torch_ops import TorchOps
from trash_env.encoding import RULE_FEATURES, RankEncoding
from trash_env.errors import InputError
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, make_rules
from trash_env.support.settings import count_between

_ACTIVATIONS: dict[type[nn.Module], str] = {nn.ReLU: "relu", nn.Tanh: "tanh"}


class RankPolicy(MaskableActorCriticPolicy):
    """One small scorer, shared by all ten slots, in place of an MLP.

    The env needs `encoding="ranks"` or `"ranks+rules"`.

    Args:
        net_arch: The widths of the layers that see the whole table, and last that of the slots' scorer.
        activation_fn: `torch.nn.ReLU` or `torch.nn.Tanh`.
        **settings: `optimizer_class` and `optimizer_kwargs`, as for any policy of Stable-Baselines3.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        net_arch: Sequence[int] = (64, 32),
        activation_fn: type[nn.Module] = nn.ReLU,
        **settings: Any,
    ) -> None:
        if not isinstance(net_arch, list | tuple) or not 1 <= len(net_arch) <= MAX_LAYERS:
            raise InputError(
                f"net_arch: RankPolicy takes a list of widths such as [64, 32], not {net_arch!r}."
            )
        if activation_fn not in _ACTIVATIONS:
            raise InputError("activation_fn: RankPolicy takes torch.nn.ReLU or torch.nn.Tanh.")
        if "use_sde" in settings:  # which every algorithm without masks passes
            raise InputError("RankPolicy is for sb3-contrib's MaskablePPO, which heeds the action masks.")
        widths = [count_between(width, 1, MAX_WIDTH, "net_arch") for width in net_arch]
        super().__init__(observation_space, action_space, lr_schedule, widths, activation_fn, **settings)

    def _build(self, lr_schedule: Schedule) -> None:
        encoding, rule_inputs = _encoding_of(self.features_dim)
        networks = _Networks(encoding, rule_inputs, tuple(self.net_arch), self.activation_fn)  # type: ignore[arg-type]
        self.mlp_extractor = networks  # type: ignore[assignment]
        self.action_net = nn.Identity()
        self.value_net = nn.Linear(self.mlp_extractor.latent_dim_vf, 1)
        if self.ortho_init:
            # As Stable-Baselines3 does, so that all actions start equally likely.
            for name, layer in self.named_modules():
                gain = 0.01 if name.endswith((".piles", ".slot")) else 1.0 if name == "value_net" else 2**0.5
                self.init_weights(layer, gain)
        if rule_inputs:
            ignore_rules_at_first(networks.actor["context0"], networks.critic[0])
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]


def ignore_rules_at_first(*first_layers: Any) -> None:
    """A feature of the rules that training never shows then has no effect, in place of a random one."""
    for layer in first_layers:
        nn.init.zeros_(layer.weight[:, -RULE_FEATURES:])


def _encoding_of(width: int) -> tuple[RankEncoding, int]:
    """With the number of inputs that follow it. No two have the same width."""
    for players, decks in itertools.product(range(1, MAX_PLAYERS + 1), range(1, MAX_DECKS + 1)):
        encoding = RankEncoding.of(make_rules(), decks)._replace(players=players)
        if width - encoding.width in (0, RULE_FEATURES):
            return encoding, width - encoding.width
    raise InputError(
        'RankPolicy needs an env with encoding="ranks" or "ranks+rules", and no wrapper that changes it.'
    )


class _Networks(nn.Module):
    """Stands where Stable-Baselines3 expects its `MlpExtractor`. The actor's latent code is the logits."""

    def __init__(
        self, encoding: RankEncoding, rule_inputs: int, hidden: tuple[int, ...], activation: type[nn.Module]
    ) -> None:
        super().__init__()
        self._encoding, self._activation = encoding, _ACTIVATIONS[activation]
        summary, shapes = (
            RankNetwork.summary_width(encoding) + rule_inputs,
            RankNetwork.shapes(encoding, hidden),
        )
        shapes["context0.weight"] = summary, hidden[0]
        self.actor = nn.ModuleDict(
            {
                name.removesuffix(".weight"): nn.Linear(*size[:2])
                for name, size in shapes.items()
                if len(size) == 2
            }
        )
        wide = self.latent_dim_vf = hidden[0]
        self.critic = nn.Sequential(
            nn.Linear(summary, wide), activation(), nn.Linear(wide, wide), activation()
        )

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        network, blocks, summary = self._prepared(features)
        return network.logits(blocks, summary, self._activation), self.critic(summary)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        network, blocks, summary = self._prepared(features)
        return network.logits(blocks, summary, self._activation)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return self.critic(self._prepared(features)[2])

    def _prepared(self, features: torch.Tensor) -> tuple[RankNetwork, torch.Tensor, torch.Tensor]:
        weights = {name: each.T if each.ndim == 2 else each for name, each in self.actor.named_parameters()}
        network = RankNetwork(TorchOps(), weights, self._encoding.players)
        blocks, rest = blocks_and_rest(features[:, : self._encoding.width], self._encoding.rank_width)
        blocks = blocks.contiguous()
        summary, rules = network.summary(blocks, rest), features[:, self._encoding.width :]
        return network, blocks, torch.cat([summary, rules], 1) if rules.shape[1] else summary

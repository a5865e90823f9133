"""A model in memory at the table: a MaskablePPO model or policy, or any torch module that gives logits."""

import contextlib
import inspect
import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from trash_agents.network.players import NetworkPolicy
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.players.sb3_weights import FLATTEN, architecture_of, policy_file
from trash_agents.players.spaces import AFTER_VEC_NORMALIZE, Inputs, rules_of_model
from trash_env.batch import Batch
from trash_env.encoding import ENCODINGS
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.rules import Rules
from trash_env.support.arrays import Floats, Int8s, Ints, Seeds
from trash_env.support.settings import choose


class ModulePlayer(NetworkPolicy):
    """Plays the best legal logit of a torch module, with the weights that it has at that moment.

    The module takes float32 features, and a boolean mask if it has a second parameter without a default. It
    returns the logits, alone or first in a tuple.
    """

    def __init__(self, module: torch.nn.Module, info: PolicyInfo) -> None:
        super().__init__(info.rules)
        self.info, self.module = info, _Logits(module)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Ints:
        """Having its own `act` marks it as a user's player, which is only called from the user's thread."""
        return super().act(observations, masks)

    def encoded(self, observations: Int8s) -> NDArray[Any]:
        return (
            observations if self.info.encoding == "raw" else self.info.ranks(self.rules).encode(observations)
        )

    def tensors(self, observations: Int8s, masks: Int8s) -> tuple[torch.Tensor, torch.Tensor]:
        """The inputs of `module`."""
        device = next((each.device for each in self.module.parameters()), None)
        features = torch.tensor(self.encoded(observations), dtype=torch.float32, device=device)
        return features, torch.tensor(masks != 0, device=device)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        with torch.no_grad(), evaluating(self.module):
            logits = self.module(*self.tensors(observations, masks))
        if not isinstance(logits, torch.Tensor) or logits.shape != (len(masks), N_ACTIONS):
            found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits).__name__
            raise InputError(
                f"The module must return logits of shape {(len(masks), N_ACTIONS)}, not {found}."
            )
        found_logits: Floats = logits.float().numpy(force=True).copy()
        if np.isnan(found_logits[masks != 0]).any():
            raise InputError("The module gives a legal action a logit that is not a number.")
        return found_logits


class ModelPlayer(ModulePlayer):
    """Plays a Stable-Baselines3 model by its own `predict`, so any extractor or subclass plays as it is."""

    def __init__(self, model: Any, rules: Rules, scaled_rewards_only: bool) -> None:
        self.model, self.policy = model, getattr(model, "policy", model)
        if "action_masks" not in inspect.signature(model.predict).parameters and not _takes_any(
            model.predict
        ):
            raise InputError("its predict takes no action_masks. Train with MaskablePPO, or give it an act.")
        if model.action_space != spaces.Discrete(N_ACTIONS):
            raise InputError(f"its action space is not that of Trash-v0, Discrete({N_ACTIONS}).")
        box, wrapper = model.observation_space, getattr(model, "get_vec_normalize_env", lambda: None)()
        if not isinstance(box, spaces.Box) or len(box.shape) != 1:
            raise InputError("its observation space is not a flat Box, as that of Trash-v0 is.")
        if (
            wrapper is None
            and getattr(model, "_last_original_obs", None) is not None
            and not scaled_rewards_only
        ):
            raise InputError(f"{AFTER_VEC_NORMALIZE} Otherwise load it together with its VecNormalize.")
        if model is self.policy:
            logging.getLogger(__name__).warning(
                "A policy alone does not show whether a VecNormalize scaled its observations, so it gets "
                "them unscaled. Give the whole model to have that checked."
            )
        self.normaliser = wrapper if wrapper is not None and wrapper.norm_obs else None
        last_seen = getattr(model, "_last_obs" if self.normaliser is None else "_last_original_obs", None)
        self._inputs = Inputs(str(box.dtype), box.low, box.high, rules_of_model(model), last_seen)
        info = _info(rules, self._inputs.encoding(rules), self._inputs.training_rules(rules))
        super().__init__(_Actor(self.policy), info)

    def encoded(self, observations: Int8s) -> NDArray[Any]:
        features = super().encoded(observations)
        return features if self.normaliser is None else self.normaliser.normalize_obs(features)

    def act_with_noise(self, observations: Int8s, masks: Int8s, noise: Seeds) -> Ints:
        actions, rows = masks.argmax(axis=1), np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        if len(rows):
            features, legal = self.encoded(observations[rows]), masks[rows] != 0
            with evaluating(self.module):
                actions[rows] = self.model.predict(features, action_masks=legal, deterministic=True)[0]
        return actions

    def as_file(self) -> PolicyFile:
        """A copy in one of our architectures, or an error that says why it is none of them."""
        architecture = architecture_of(_name(type(self.policy)))
        if _name(type(self.policy.pi_features_extractor)) != FLATTEN:
            raise InputError("it has a features extractor of its own.")
        training = {"trainer": "MaskablePPO", "steps": getattr(self.model, "num_timesteps", None)}
        state, activation = self.policy.state_dict(), _name(self.policy.activation_fn)
        return policy_file(state, architecture, activation, self._inputs, self.rules, training)


def live_player(
    model: Any, rules: Rules, encoding: str | None = None, scaled_rewards_only: bool = False
) -> ModulePlayer:
    """A module's `encoding` is found by trying both, unless it is given."""
    encodings = ENCODINGS if encoding is None else (choose(encoding, ENCODINGS, "encoding"),)
    try:
        if not hasattr(model, "predict") or not hasattr(model, "observation_space"):
            return _module_player(model, rules, encodings)
        player = ModelPlayer(model, rules, scaled_rewards_only)
        if player.info.encoding not in encodings:
            raise InputError(f"it was trained on the encoding {player.info.encoding!r}.")
        return player
    except InputError as error:
        raise InputError(f"{type(model).__name__}: {error}") from None


@contextlib.contextmanager
def evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Turn dropout and the like off, and leave every part in the mode that it had."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


def _module_player(module: torch.nn.Module, rules: Rules, encodings: tuple[str, ...]) -> ModulePlayer:
    step = Batch(3, rules, seed=0).reset()
    fitting, failures = [], []
    for encoding in encodings:
        player = ModulePlayer(module, _info(rules, encoding, rules))
        try:
            player.logits(step.observation, step.action_mask)
            fitting.append(player)
        except (RuntimeError, ValueError, IndexError, TypeError, AssertionError) as error:
            failures.append(f"On {player.encoded(step.observation).shape[1]} {encoding} inputs: {error}")
    if not fitting:
        raise InputError("\n".join([f"it does not play {rules}.", *failures]))
    if len(fitting) > 1:
        raise InputError('it takes inputs of either encoding. Give export encoding="raw" or "ranks".')
    return fitting[0]


def _info(rules: Rules, encoding: str, trained_on: Rules) -> PolicyInfo:
    recorded = {"rules": rules, "trained_on": None if trained_on == rules else trained_on}
    return PolicyInfo.parse(recorded | {"architecture": "module", "encoding": encoding, "hidden": ()})


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _takes_any(function: Any) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())


class _Logits(torch.nn.Module):
    """A user's module in one form: from features and a mask to logits."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner
        try:
            parameters = list(inspect.signature(inner.forward).parameters.values())
        except ValueError:  # a scripted module has no signature
            parameters = []
        self._inputs = sum(
            each.default is each.empty and each.kind < each.VAR_POSITIONAL for each in parameters
        )

    def forward(self, features: torch.Tensor, legal: torch.Tensor) -> Any:
        outputs = self.inner(features, legal) if self._inputs == 2 else self.inner(features)
        return outputs[0] if isinstance(outputs, tuple | list) else outputs


class _Actor(torch.nn.Module):
    """The logits of a Stable-Baselines3 policy."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, features: torch.Tensor) -> Any:
        policy = self.policy
        return policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(features)))

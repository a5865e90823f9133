"""A model in memory at the table: a MaskablePPO model or policy, or any torch module that gives logits."""

import contextlib
import copy
import inspect
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from trash_agents.network.players import NetworkPolicy
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.players.sb3_weights import FLATTEN, architecture_of, policy_file
from trash_agents.players.spaces import (
    AFTER_VEC_NORMALIZE,
    Inputs,
    described,
    encoders_for,
    name_of,
    rules_of_model,
)
from trash_env.batch import Batch
from trash_env.encoding import ENCODINGS, RANKS_AND_RULES, Encoder
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.policy import has_act
from trash_env.rules import Rules
from trash_env.single_seat import ROUNDED
from trash_env.support.arrays import Floats, Int8s, Ints, Seeds
from trash_env.support.settings import choose

_MASK_NAME = re.compile(r"mask|(?<![a-z])(legal|valid|allowed|avail)", re.IGNORECASE)
_MISFITS = (RuntimeError, ValueError, LookupError, TypeError, AttributeError, AssertionError)
"""What a user's code raises on inputs that it was not written for."""
_RULED_OUT = -1e4
"""A logit below this is one that the module has masked."""


class ModulePlayer(NetworkPolicy):
    """Plays the best legal logit of a torch module, with the weights that it has at that moment."""

    def __init__(self, module: torch.nn.Module, info: PolicyInfo) -> None:
        """`module` goes from float32 features and a boolean mask to logits."""
        super().__init__(info.rules)
        self.info, self.module = info, module
        self._encoder = None if info.encoding == "raw" else Encoder(info.encoding, [info.rules], info.decks)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Ints:
        """Having its own `act` marks it as a user's player, which is only called from the user's thread."""
        return super().act(observations, masks)

    def encoded(self, observations: Int8s) -> NDArray[Any]:
        return observations if self._encoder is None else self._encoder.encode(observations)

    def tensors(self, observations: Int8s, masks: Int8s) -> tuple[torch.Tensor, torch.Tensor]:
        """The inputs of `module`."""
        device = next((each.device for each in self.module.parameters()), None)
        features = torch.tensor(self.encoded(observations), dtype=torch.float32, device=device)
        return features, torch.tensor(masks != 0, device=device)

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        with torch.no_grad(), evaluating(self.module):
            logits = self.module(*self.tensors(observations, masks))
        if logits.shape != (len(masks), N_ACTIONS):
            wanted, found = (len(masks), N_ACTIONS), tuple(logits.shape)
            raise InputError(f"The module must return logits of shape {wanted}, not {found}.")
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
        if self.normaliser is not None and box.dtype == np.int8:
            logging.getLogger(__name__).warning(ROUNDED)
        last_seen = getattr(model, "_last_obs" if self.normaliser is None else "_last_original_obs", None)
        if last_seen is None and self.normaliser is None and box.dtype != np.int8:
            # `set_env` forgets them. There may be no env, or one that cannot be copied.
            with contextlib.suppress(*_MISFITS):
                last_seen = copy.deepcopy(model.env).reset()
        self._inputs = Inputs(str(box.dtype), box.low, box.high, rules_of_model(model), last_seen)
        info = _info(rules, self._inputs.encoder(rules), self._inputs.recorded or rules)
        super().__init__(_Actor(self.policy), info)

    def __getstate__(self) -> bytes:
        """Without the model's env and logger. Only cloudpickle takes its schedules and last distribution."""
        state = vars(self).copy()
        if self.model is not self.policy:
            state["model"] = copy.copy(self.model)
            vars(state["model"]).update(env=None, _logger=None, rollout_buffer=None)
        return cloudpickle.dumps(state)

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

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
    """A module's `encoding` is found by trying each, unless it is given."""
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


def plays_itself(model: Any, rules: Rules) -> bool:
    """Whether its `act` is a player's. Many a module has one for something else, as `act(state, epsilon)`."""
    if not (has_act(model) and isinstance(model, torch.nn.Module)):
        return has_act(model)
    observations, masks = _some_decisions(rules)
    act: Any = model.act
    try:
        with evaluating(model):
            actions = np.asarray(act(observations, masks.copy()))
        if actions.shape != (len(masks),) or not masks[np.arange(len(masks)), actions].all():
            raise InputError("Its answer is not one legal action for each row.")
    except _MISFITS as error:
        if not any(map(_MASK_NAME.search, inspect.signature(act).parameters)):
            return False
        raise InputError(
            f"{type(model).__name__}: its act must take NumPy arrays and return actions, or be renamed so "
            f"that forward plays: {error}"
        ) from error
    return True


@contextlib.contextmanager
def evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Turn dropout and the like off, and leave every part in the mode that it had. Nothing is compiled."""
    modes = [(part, part.training) for part in module.modules()]
    may_be_compiled = "torch._dynamo" in sys.modules  # which takes seconds to import
    try:
        with contextlib.suppress(NotImplementedError):  # a module from torch.export has no modes
            module.eval()
        with torch.compiler.set_stance("force_eager") if may_be_compiled else contextlib.nullcontext():
            yield
    finally:
        # Parents first, and by `train`, in which some layers merge or split their weights.
        for part, training in modes:
            if part.training != training:
                with contextlib.suppress(NotImplementedError):
                    part.train(training)


def _some_decisions(rules: Rules) -> tuple[Int8s, Int8s]:
    step = Batch(5, rules, seed=0, skip_forced=rules.layout > 1).reset()
    return step.observation, step.action_mask


def _module_player(module: torch.nn.Module, rules: Rules, encodings: tuple[str, ...]) -> ModulePlayer:
    if any(map(torch.nn.parameter.is_lazy, module.parameters())):
        raise InputError("its lazy layers have no width yet. Call it once first.")
    observations, masks = _some_decisions(rules)
    fitting, failures = {}, []
    for encoder in encoders_for(rules):
        encoding = name_of(encoder)
        for call in _ways_to_call(module) if encoding in encodings and encoding not in fitting else ():
            player = ModulePlayer(call, _info(rules, encoder, rules))
            try:
                logits = player.logits(observations, masks)
                if logits[masks != 0].max() < _RULED_OUT < logits[masks == 0].min():
                    raise InputError("It masks the legal actions. The mask is true where one is legal.")
            except _MISFITS as error:
                width = player.encoded(observations).shape[1]
                failures.append(f"On {width} {encoding} inputs: {error}")
            else:
                fitting[encoding] = player
                break
    if not fitting:
        raise InputError("\n".join([f"it does not play {rules}.", *dict.fromkeys(failures)]))
    if len(fitting) > 1:
        names = " or ".join(f'"{name}"' for name in fitting)
        raise InputError(f"it takes inputs of either encoding. Give export encoding={names}.")
    return fitting.popitem()[1]


def _ways_to_call(module: torch.nn.Module) -> list["_Logits"]:
    """With the mask, as booleans or as numbers, if `forward` may have a place for it; and then without."""
    module = getattr(module, "_orig_mod", module)  # what torch.compile wraps
    try:
        parameters = list(inspect.signature(module.forward).parameters.values())[1:]
    except ValueError:  # a scripted module has no signature
        parameters = [inspect.Parameter("mask", inspect.Parameter.POSITIONAL_ONLY)]
    places = [each for each in parameters if each.default is None or each.default is each.empty]
    named = [each for each in places if _MASK_NAME.search(each.name)]
    # A second parameter of another name may be the mask too, or a state that can be left out.
    place = next(iter(named or [each for each in places if each is parameters[0]]), None)
    if place is None:
        return [_Logits(module, None)]
    keyword = place.name if place.kind in (place.POSITIONAL_OR_KEYWORD, place.KEYWORD_ONLY) else None
    return [
        _Logits(module, torch.bool, keyword),
        _Logits(module, torch.float32, keyword),
        _Logits(module, None),
    ]


def _info(rules: Rules, encoder: Encoder | None, trained_on: Rules) -> PolicyInfo:
    trained_on = rules if name_of(encoder) == RANKS_AND_RULES else trained_on
    recorded = {"rules": rules, "trained_on": None if trained_on == rules else trained_on}
    return PolicyInfo.parse(
        recorded | described(encoder, trained_on) | {"architecture": "module", "hidden": ()}
    )


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _takes_any(function: Any) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())


class _Logits(torch.nn.Module):
    """A user's module in one form: from features and a mask to logits."""

    def __init__(self, inner: torch.nn.Module, mask_type: torch.dtype | None, keyword: str | None = None):
        super().__init__()
        self.inner, self._mask_type, self._keyword = inner, mask_type, keyword
        types = (each.dtype for each in inner.parameters() if each.is_floating_point())
        self._features_type = next(types, torch.float32)

    def forward(self, features: torch.Tensor, legal: torch.Tensor) -> torch.Tensor:
        features = features.to(self._features_type)
        if self._mask_type is None:
            outputs = self.inner(features)
        elif self._keyword is None:
            outputs = self.inner(features, legal.to(self._mask_type))
        else:
            outputs = self.inner(features, **{self._keyword: legal.to(self._mask_type)})
        parts = [outputs.get("logits"), *outputs.values()] if isinstance(outputs, dict) else outputs
        parts = parts if isinstance(parts, tuple | list) else [parts]
        found = (getattr(part, "logits", part) for part in parts)  # a distribution has its logits
        if not (tensors := [each for each in found if isinstance(each, torch.Tensor)]):
            raise InputError(f"The module must return logits, not {type(outputs).__name__}.")
        return next((each for each in tensors if each.shape[1:] == (N_ACTIONS,)), tensors[0])


class _Actor(torch.nn.Module):
    """The logits of a Stable-Baselines3 policy."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, features: torch.Tensor, legal: torch.Tensor) -> Any:
        policy = self.policy
        return policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(features)))

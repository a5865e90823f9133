"""From a MaskablePPO policy, in memory or in a zip, to our MLP. No pickled code is ever run."""

import io
import pickle
import re
import zipfile
import zlib
from collections.abc import Mapping

import torch

from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile, PolicyInfo
from trash_env.core.observation import observation_size
from trash_env.errors import InputError
from trash_env.rules import MAX_PLAYERS, Rules
from trash_env.support.arrays import Floats
from trash_env.support.files import PathLike, parse_json, read_bytes

_HIDDEN_WEIGHT = re.compile(r"mlp_extractor\.policy_net\.(\d+)\.weight")


def mlp_weights(state: Mapping[str, torch.Tensor]) -> dict[str, Floats]:
    """The actor's layers out of a policy's state dict."""
    numbers = sorted(int(found[1]) for name in state if (found := _HIDDEN_WEIGHT.fullmatch(name)))
    weights = {}
    for index, layer in enumerate([*(f"mlp_extractor.policy_net.{n}" for n in numbers), "action_net"]):
        weights[f"layer{index}.weight"] = state[f"{layer}.weight"].T.float().numpy(force=True).copy()
        weights[f"layer{index}.bias"] = state[f"{layer}.bias"].float().numpy(force=True).copy()
    return weights


def read_sb3_zip(path: PathLike, rules: Rules) -> PolicyFile:
    """The policy in a zip that `MaskablePPO.save` wrote. The zip does not record the rules."""
    content = read_bytes(path, MAX_POLICY_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_POLICY_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_POLICY_BYTES // 10**6} MB.")
            data = parse_json(archive.read("data"), "its settings")
            state = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        if "maskable" not in str(data["policy_class"].get("__module__")):
            raise InputError("its policy is not MaskablePPO's own MlpPolicy.")
        # Classes are pickled, but their names also stand beside the pickle as text.
        settings = data.get("policy_kwargs", {})
        if "FlattenExtractor" not in settings.get("features_extractor_class", "FlattenExtractor"):
            raise InputError(
                "it has a features extractor of its own; only a plain MlpPolicy can be exported."
            )
        activation = re.findall(r"\w+", settings.get("activation_fn", "Tanh"))[-1]
        weights = mlp_weights(state)
        _check_width(len(weights["layer0.weight"]), rules)
        info = {
            "rules": rules,
            "architecture": "mlp",
            "hidden": [len(weights[f"layer{index}.bias"]) for index in range(len(weights) // 2 - 1)],
            "activation": activation,
            "training": {"trainer": "MaskablePPO, from a zip", "steps": data.get("num_timesteps")},
        }
        return PolicyFile(PolicyInfo.parse(info), weights)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except pickle.UnpicklingError:
        raise InputError(f"{path}: its weights hold more than tensors, so they are not read.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path}: the zip is cut short or damaged. Copy or save it again.") from None
    except (KeyError, AttributeError, TypeError):
        raise InputError(f"{path}: not a zip that MaskablePPO saved with an MlpPolicy.") from None


def _check_width(width: int, rules: Rules) -> None:
    if width == observation_size(rules.players):
        return
    for players in range(1, MAX_PLAYERS + 1):
        if width == observation_size(players):
            raise InputError(f"it was trained at a table of {players}. Add --set players={players}.")
    raise InputError(f"it takes {width} inputs, which no observation of Trash-v0 has.")

"""The policy in a zip that `MaskablePPO.save` wrote. Only what is recognised is taken; no pickle is run."""

import base64
import contextlib
import io
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trash_agents.extras import require
from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile
from trash_agents.players.pickles import array_in, named_globals
from trash_agents.players.spaces import AFTER_VEC_NORMALIZE, RULES_ATTRIBUTE, Inputs, stored_rules
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.rules import Rules
from trash_env.support.files import parse_json, read_bytes

_HARMLESS_SETTINGS = {
    "net_arch",
    "ortho_init",
    "share_features_extractor",
    "normalize_images",
    "optimizer_class",
    "optimizer_kwargs",
}


def is_zip(path: Path) -> bool:
    """By its content, since Stable-Baselines3 saves under any name. A damaged one goes by its name."""
    try:
        with path.open("rb") as file:
            start = file.read(9)
    except (OSError, ValueError):
        return False
    is_safetensors = start[8:] == b"{"
    return not is_safetensors and (start.startswith(b"PK\x03\x04") or path.suffix.lower() == ".zip")


def rules_in_zip(path: Path) -> Rules | None:
    """Known if it was trained on our VecEnv."""
    with _opened(path) as (_, data):
        return stored_rules(data["observation_space"].get(RULES_ATTRIBUTE))


def read_sb3_zip(path: Path, rules: Rules, *, scaled_rewards_only: bool = False) -> PolicyFile:
    """The policy, recorded as playing `rules`."""
    require("train", "Reading a MaskablePPO zip")
    import torch

    from trash_agents.players.sb3_weights import FLATTEN, architecture_of, policy_file

    with _opened(path) as (archive, data):
        architecture = architecture_of(_only_class(data["policy_class"]))
        settings = dict(data.get("policy_kwargs", {}))
        classes = named_globals(_pickle(settings)) if ":serialized:" in settings else []
        activation = _class_among(settings.pop("activation_fn", None), classes)
        extractor = _class_among(settings.pop("features_extractor_class", None), classes)
        if extractor not in (None, FLATTEN) or settings.pop("features_extractor_kwargs", None):
            raise InputError("it has a features extractor of its own.")
        if unknown := settings.keys() - _HARMLESS_SETTINGS - {":type:", ":serialized:"}:
            raise InputError(f"its policy has a setting of its own, {min(unknown)}.")
        _require_our_actions(data["action_space"])
        if data.get("_last_original_obs") is not None and not scaled_rewards_only:
            raise InputError(AFTER_VEC_NORMALIZE)
        state = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        training = {"trainer": "MaskablePPO, from a zip", "steps": data.get("num_timesteps")}
        return policy_file(state, architecture, activation, _inputs(data), rules, training)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its settings. Whatever goes wrong with them becomes an error that names the file."""
    content = read_bytes(path, MAX_POLICY_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_POLICY_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_POLICY_BYTES // 10**6} MB.")
            yield archive, parse_json(archive.read("data"), "its settings")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except pickle.UnpicklingError:
        raise InputError(f"{path}: its weights hold more than tensors, so they are not read.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path}: a zip that is cut short or damaged. Copy or save it again.") from None
    except (LookupError, AttributeError, TypeError, ValueError):
        raise InputError(f"{path}: not a zip that MaskablePPO saved.") from None


def _pickle(entry: dict[str, Any]) -> bytes:
    return base64.b64decode(entry[":serialized:"])


def _only_class(entry: dict[str, Any]) -> str:
    """The text beside a pickled class can be its parent's, so this goes by the pickle."""
    classes = named_globals(_pickle(entry))
    return classes[0] if len(classes) == 1 else "a class of its own"


def _class_among(text: object, classes: list[str]) -> str | None:
    """The class that this text stands for, if the pickle imports it. Else it was defined in the pickle."""
    if text is None:
        return None
    return next((name for name in classes if text == f"<class '{name}'>"), "a class of its own")


def _require_our_actions(space: dict[str, Any]) -> None:
    discrete = space[":type:"] == "<class 'gymnasium.spaces.discrete.Discrete'>"
    if not discrete or (str(space["n"]), str(space.get("start", 0))) != (str(N_ACTIONS), "0"):
        raise InputError(f"its action space is not that of Trash-v0, Discrete({N_ACTIONS}).")


def _inputs(data: dict[str, Any]) -> Inputs:
    space = data["observation_space"]
    if space[":type:"] != "<class 'gymnasium.spaces.box.Box'>" or len(space["_shape"]) != 1:
        raise InputError("its observation space is not a flat Box, as that of Trash-v0 is.")
    # The pickle has the bounds in full; their text follows NumPy's print options.
    low, high = array_in(_pickle(space), "low"), array_in(_pickle(space), "high")
    last = None if data.get("_last_obs") is None else array_in(_pickle(data["_last_obs"]))
    return Inputs(space["dtype"], low, high, stored_rules(space.get(RULES_ATTRIBUTE)), last)

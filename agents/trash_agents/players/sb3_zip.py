"""The policy in a zip that `MaskablePPO.save` wrote. Only what is recognised is taken; no pickle is run."""

import base64
import contextlib
import io
import json
import pickle
import pickletools
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trash_agents.extras import require
from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile
from trash_agents.players.spaces import AFTER_VEC_NORMALIZE, Inputs
from trash_env.encoding import RULES_KEY
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.rules import Rules
from trash_env.support.files import parse_json, read_bytes

_ZIP, _PICKLES = b"PK\x03\x04", (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_SAVED_BY_TORCH = (
    "torch or pickle saved this, and opening it could run code. Load your module in Python, as with "
    'module.load_state_dict(torch.load(path)). Then trash_agents.export(module, "mine.safetensors", rules) '
    "writes a file that plays."
)
_HARMLESS_SETTINGS = {
    "net_arch",
    "ortho_init",
    "share_features_extractor",
    "normalize_images",
    "optimizer_class",
    "optimizer_kwargs",
}


def is_from_torch(path: Path) -> bool:
    """Whether it is a zip or a pickle: by content, since any name will do. A damaged zip goes by its name."""
    try:
        with path.open("rb") as file:
            start = file.read(9)
    except (OSError, ValueError):
        return False
    is_safetensors = start[8:] == b"{"
    return not is_safetensors and (start.startswith((_ZIP, *_PICKLES)) or path.suffix.lower() == ".zip")


class Sb3Zip:
    def __init__(self, path: Path) -> None:
        self._path, content = path, read_bytes(path, MAX_POLICY_BYTES)
        with self._naming_the_file():
            if content.startswith(_PICKLES):
                raise InputError(_SAVED_BY_TORCH)
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if any(name.endswith(("/data.pkl", "/archive_format")) for name in archive.namelist()):
                    raise InputError(_SAVED_BY_TORCH)
                if sum(member.file_size for member in archive.infolist()) > MAX_POLICY_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_POLICY_BYTES // 10**6} MB.")
                self._data = parse_json(archive.read("data"), "its settings")
                self._weights = archive.read("policy.pth")
            self.rules = _last_rules(self._data)
            self.observation_shape = tuple(self._data["observation_space"].get("_shape") or ())

    def policy_file(self, rules: Rules, scaled_rewards_only: bool) -> PolicyFile:
        """The policy, recorded as playing `rules`, which stay an input if they are one."""
        require("train", "Reading a MaskablePPO zip")
        import torch

        from trash_agents.players.sb3_weights import FLATTEN, architecture_of, policy_file

        with self._naming_the_file():
            data = self._data
            architecture = architecture_of(_only_class(data["policy_class"]))
            settings = dict(data.get("policy_kwargs", {}))
            classes = _named_globals(settings) if ":serialized:" in settings else []
            activation = _class_among(settings.pop("activation_fn", None), classes)
            extractor = _class_among(settings.pop("features_extractor_class", None), classes)
            if extractor not in (None, FLATTEN) or settings.pop("features_extractor_kwargs", None):
                raise InputError("it has a features extractor of its own.")
            if unknown := settings.keys() - _HARMLESS_SETTINGS - {":type:", ":serialized:"}:
                raise InputError(f"its policy has a setting of its own, {min(unknown)}.")
            _require_our_actions(data["action_space"])
            if data.get("_last_original_obs") is not None and not scaled_rewards_only:
                raise InputError(AFTER_VEC_NORMALIZE)
            state = torch.load(io.BytesIO(self._weights), "cpu", weights_only=True)
            training = {"trainer": "MaskablePPO, from a zip", "steps": data.get("num_timesteps")}
            return policy_file(state, architecture, activation, _inputs(data, self.rules), rules, training)

    @contextlib.contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        path = self._path
        try:
            yield
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except pickle.UnpicklingError:
            raise InputError(f"{path}: its weights hold more than tensors, so they are not read.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise InputError(f"{path}: a zip that is cut short or damaged. Copy or save it again.") from None
        except (LookupError, AttributeError, TypeError, ValueError):
            raise InputError(f"{path}: not a zip that MaskablePPO saved.") from None


def _last_rules(data: dict[str, Any]) -> Rules | None:
    """As `rules_of_model` finds them."""
    for name in ("_last_obs", "_last_original_obs", "observation_space"):
        texts = [each for each in _arguments(data[name]) if isinstance(each, str)] if data.get(name) else []
        if RULES_KEY in texts and (stored := texts[texts.index(RULES_KEY) + 1]).startswith("{"):
            return Rules.parse(json.loads(stored))
    stored = data["observation_space"].get(RULES_KEY)  # a Box may have the attribute alone
    return None if stored is None else Rules.parse(stored)


def _only_class(entry: dict[str, Any]) -> str:
    """The text beside a pickled class can be its parent's, so this goes by the pickle."""
    classes = _named_globals(entry)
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


def _inputs(data: dict[str, Any], recorded: Rules | None) -> Inputs:
    space = data["observation_space"]
    if space[":type:"] != "<class 'gymnasium.spaces.box.Box'>" or len(space["_shape"]) != 1:
        raise InputError("its observation space is not a flat Box, as that of Trash-v0 is.")
    # The pickle has the bounds in full; their text follows NumPy's print options.
    low, high = _array_in(space, "low"), _array_in(space, "high")
    last = None if data.get("_last_obs") is None else _array_in(data["_last_obs"])
    return Inputs(space["dtype"], low, high, recorded, last)


def _opcodes(entry: dict[str, Any]) -> Iterator[tuple[pickletools.OpcodeInfo, Any, int | None]]:
    return pickletools.genops(base64.b64decode(entry[":serialized:"]))


def _arguments(entry: dict[str, Any]) -> list[Any]:
    return [argument for _, argument, _ in _opcodes(entry)]


def _named_globals(entry: dict[str, Any]) -> list[str]:
    """Every class and function that loading this pickle would import, as `module.name`."""
    found: list[str] = []
    pushed: list[object] = []
    memo: dict[Any, object] = {}
    for opcode, argument, _ in _opcodes(entry):
        if opcode.name == "GLOBAL":
            found.append(str(argument).replace(" ", "."))
        elif opcode.name == "STACK_GLOBAL":
            found.append(".".join(map(str, pushed[-2:])))
        if opcode.name == "MEMOIZE" or opcode.name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = pushed[-1]
        elif opcode.name not in ("PROTO", "FRAME"):
            pushed.append(memo[argument] if opcode.name.endswith("GET") else argument)
    return found


def _array_in(entry: dict[str, Any], key: str | None = None) -> NDArray[Any]:
    """The numbers of a pickled NumPy array, flat; with `key`, of an object's attribute of that name.

    They are read as of the first number type that the pickle names.
    """
    arguments = _arguments(entry)
    kinds = [each for each in arguments if isinstance(each, str) and re.fullmatch("[iuf][1248]", each)]
    following = arguments[0 if key is None else arguments.index(key) :]
    # Older protocols begin an array with a dummy of one byte.
    buffers = [each for each in following if isinstance(each, bytes | bytearray) and len(each) > 1]
    return np.frombuffer(buffers[0], kinds[0])

"""The policy file: safetensors, with one JSON entry that says what the tensors are."""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import safetensors.numpy
from pydantic import Field, model_validator
from safetensors import SafetensorError

from trash_agents.network import folding
from trash_agents.network.features import FeatureSpec
from trash_agents.network.models import LookaheadNetwork, Mlp, RankNetwork
from trash_agents.network.ops import Weights
from trash_env.core.observation import observation_size
from trash_env.encoding import RANKS_AND_RULES, RULE_FEATURES, RankEncoding, rule_features
from trash_env.errors import InputError
from trash_env.formats.record import InlineRules
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, Rules
from trash_env.support.arrays import Floats
from trash_env.support.files import (
    MAX_FILE_BYTES,
    PATIENCE_SECONDS,
    PathLike,
    is_file,
    parse_json,
    read_bytes,
    user_path,
    write_atomically,
)
from trash_env.support.settings import Count, Settings
from trash_env.support.versions import OBSERVATION_VERSION, POLICY

POLICY_FORMAT = "trash-env policy"
KEPT_IN_RUN = "policies"
POLICY_IN_RUN = "policy.safetensors"
METADATA_KEY = "trash_env"
CHECKSUM_KEY = "trash_env_crc32"
MAX_POLICY_BYTES = MAX_FILE_BYTES
MAX_WIDTH = 4096
MAX_LAYERS = 8
Activation = Literal["relu", "tanh"]
Encoding = Literal["raw", "ranks", "ranks+rules"]
DEFAULT_ACTIVATIONS: dict[str, Activation] = {"mlp": "tanh", "rank": "relu"}
"""Of MaskablePPO's MlpPolicy, and of RankPolicy."""

Width = Annotated[Count, Field(ge=1, le=MAX_WIDTH)]
Hidden = Annotated[tuple[Width, ...], Field(max_length=MAX_LAYERS)]


class PolicyInfo(Settings):
    format: str = POLICY_FORMAT
    version: int = POLICY.version
    observation_version: int = OBSERVATION_VERSION
    rules: InlineRules
    """The rules that it plays."""
    trained_on: InlineRules | None = None
    """The rules that it was trained on, if they are others. See `training_rules`."""
    architecture: Literal["lookahead", "mlp", "rank", "module"]
    """A `module` is a user's own network, which only an ONNX file can hold."""
    encoding: Encoding = "raw"
    """What the network works on. The policy itself is always given raw observations."""
    encoded_decks: Annotated[Count, Field(ge=1, le=MAX_DECKS)] | None = None
    """The packs that the `ranks` encoding has room for, if a list of rules decided that."""
    hidden: Hidden
    """The layers of an MLP or a rank network, or the lookahead network's one width."""
    activation: Activation | tuple[Activation, ...] = "relu"
    """Of all hidden layers, or of each one of an MLP."""
    sees_score: bool = False
    """Whether a lookahead network's moves depend on the score of the match."""
    edition: Literal[1, 2] = 1
    """Of a lookahead network. The second also sees the stock, and always takes a discard that finishes."""
    table_sizes: tuple[Annotated[Count, Field(ge=1, le=MAX_PLAYERS)], ...] = ()
    """Only if the rules are an input: the numbers of players that it plays. `rules` are then its defaults."""
    training: dict[str, Any] = Field(default_factory=dict)
    """How it was trained. For people: nothing reads it."""

    @model_validator(mode="after")
    def _fits_the_architecture(self) -> Self:
        if self.architecture == "lookahead" and len(self.hidden) != 1:
            raise InputError("hidden: a lookahead network has one width.")
        if self.encoding == RANKS_AND_RULES and self.architecture in folding.FIRST_LAYERS:
            if self.table_sizes != (self.rules.players,):
                raise InputError("table_sizes: a network on ranks+rules plays its own number of players.")
        elif self.table_sizes and (self.architecture, self.edition) != ("lookahead", 2):
            raise InputError(
                "table_sizes: only a lookahead network of edition 2, or a network on ranks+rules, takes the "
                "rules as an input."
            )
        if self.architecture == "rank" and not self.hidden:
            raise InputError("hidden: a rank network needs a width.")
        if isinstance(self.activation, tuple) and (
            self.architecture != "mlp" or len(self.activation) != len(self.hidden)
        ):
            raise InputError("activation: only an MLP takes a list, with one for each hidden layer.")
        if self.architecture == ("rank" if self.encoding == "raw" else "lookahead"):
            raise InputError(f"encoding: a {self.architecture} network cannot work on {self.encoding!r}.")
        return self

    @model_validator(mode="after")
    def _one_number_of_players(self) -> Self:
        if self.training_rules.players != self.rules.players:
            raise InputError("trained_on: a policy plays the number of players that it was trained on.")
        return self

    @property
    def activations(self) -> tuple[str, ...]:
        """One for each hidden layer."""
        return (self.activation,) * len(self.hidden) if isinstance(self.activation, str) else self.activation

    @property
    def training_rules(self) -> Rules:
        """The rules that it was trained on, which fix the width and the scale of the network's features."""
        return self.trained_on or self.rules

    @property
    def knows_starter(self) -> bool:
        """Whether it has been shown a starter that is about to be turned up."""
        return self.edition > 1 and (bool(self.table_sizes) or self.training_rules.starter)

    @property
    def decks(self) -> int:
        """The packs that its `ranks` encoding has room for."""
        return self.encoded_decks or self.training_rules.decks

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], source: str) -> Self:
        """The description inside a safetensors or ONNX file."""
        data = parse_json(metadata.get(METADATA_KEY, "{}").encode(), source)
        if data.get("format") != POLICY_FORMAT:
            raise InputError(f"{source}: not a trash-env policy. Make one with `trash-env export`.")
        try:
            POLICY.check(data.get("version"))
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        if data.get("observation_version") != OBSERVATION_VERSION:
            raise InputError(
                f"{source}: the policy is for observation version {data.get('observation_version')}, and "
                f"this release has version {OBSERVATION_VERSION}. Use the release that trained it."
            )
        return cls.parse(data, source)

    def to_metadata(self) -> dict[str, str]:
        shared = self.model_copy(update={"training": _without_paths(self.training)})
        return {METADATA_KEY: shared.model_dump_json()}

    def ranks(self, rules: Rules) -> RankEncoding:
        """The `ranks` encoding of a game under `rules`, as wide as the one that it was trained on."""
        return RankEncoding.of(rules, self.decks)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        if self.architecture == "module":
            raise InputError("only an ONNX file can hold a torch module.")
        if first := folding.FIRST_LAYERS.get(self.architecture):
            ranks = self.ranks(self.rules)
            inputs = observation_size(self.rules.players) if self.encoding == "raw" else ranks.width
            is_mlp = self.architecture == "mlp"
            shapes = Mlp.shapes(inputs, self.hidden) if is_mlp else RankNetwork.shapes(ranks, self.hidden)
            of_rules = {f"{first}.rules": (RULE_FEATURES, *shapes[f"{first}.bias"])}
            return shapes | of_rules if self.table_sizes else shapes
        if self.table_sizes:
            return folding.shapes(self.hidden[0], self.sees_score)
        spec = FeatureSpec.of(self.training_rules, self.edition > 1)
        return LookaheadNetwork.shapes(spec, self.hidden[0], self.sees_score)


def _without_paths(notes: Any) -> Any:
    """A policy is passed on to others, and the folders of whoever trained it are not."""
    if isinstance(notes, dict):
        return {key: _without_paths(each) for key, each in notes.items()}
    if isinstance(notes, list | tuple):
        return [_without_paths(each) for each in notes]
    return "a file" if isinstance(notes, str) and {"/", "\\"} & set(notes) else notes


@dataclass(frozen=True)
class PolicyFile:
    info: PolicyInfo
    weights: dict[str, Floats]

    def __post_init__(self) -> None:
        expected = self.info.shapes()
        for name in sorted(expected | self.weights):
            tensor = self.weights.get(name)
            if tensor is None or tensor.shape != expected.get(name) or tensor.dtype != np.float32:
                raise InputError(f"the tensor {name} does not fit a {self.info.architecture} network.")
            if not np.isfinite(tensor).all():
                raise InputError(f"the tensor {name} holds numbers that are not finite.")

    @classmethod
    def from_layers(cls, described: dict[str, Any], weights: dict[str, Floats]) -> Self:
        """An MLP or a rank network as it is trained: under `ranks+rules`, the rules are its last inputs."""
        if described["encoding"] != RANKS_AND_RULES:
            return cls(PolicyInfo.parse(described), weights)
        info = PolicyInfo.parse(described | {"table_sizes": (described["rules"].players,)})
        return cls(info, folding.with_rules_apart(weights, info.architecture))

    @classmethod
    def read(cls, path: PathLike) -> Self:
        weights, metadata = read_tensors(path, "policy")
        info = PolicyInfo.from_metadata(metadata, str(path))
        try:
            return cls(info, weights)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def by_default(self, rules: Rules) -> Self:
        """The same network, whose input the rules stay, with these where none are named."""
        decks = self.info.decks if self.info.encoding == RANKS_AND_RULES else None
        return type(self)(self.info.model_copy(update={"rules": rules, "encoded_decks": decks}), self.weights)

    def playing(self, rules: Rules) -> Self:
        """The same network, recorded as playing these rules. If they are its input, they are folded in."""
        if self.info.encoding == RANKS_AND_RULES:
            folded = {
                "rules": rules,
                "table_sizes": (),
                "encoding": "ranks",
                "encoded_decks": self.info.decks,
            }
            weights = folding.on_ranks_alone(self.weights, self.info.architecture, rule_features(rules))
            return type(self)(self.info.model_copy(update=folded), weights)
        if self.info.table_sizes:
            info = self.info.model_copy(update={"rules": rules, "table_sizes": ()})
            return type(self)(info, folding.for_rules(self.weights, rules))
        trained_on = self.info.training_rules
        update = {"rules": rules, "trained_on": None if trained_on == rules else trained_on}
        return type(self)(self.info.model_copy(update=update), self.weights)

    def lookahead_weights(self) -> tuple[Weights, FeatureSpec]:
        """What a lookahead network plays its rules with, and the features that those weights take."""
        info = self.info
        weights = folding.for_other_rules(self.weights, info.training_rules, info.rules, info.edition > 1)
        return weights, FeatureSpec.of(info.rules, info.edition > 1)

    def write(self, path: PathLike) -> None:
        write_tensors(path, self.weights, self.info.to_metadata())


def policy_in(path: PathLike) -> Path:
    """The file itself, or the policy of a run folder."""
    found = user_path(path)
    if not os.path.isdir(found):  # noqa: PTH112 (pathlib's version raises on a long name)
        return found
    if not is_file(found / POLICY_IN_RUN):
        raise InputError(f"{path}: this folder has no {POLICY_IN_RUN}. Name one that `trash-env train` made.")
    return found / POLICY_IN_RUN


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def write_tensors(
    path: PathLike, tensors: dict[str, Any], metadata: dict[str, str], patience: float = PATIENCE_SECONDS
) -> None:
    # safetensors writes an array's memory as it lies, whatever its strides.
    contiguous = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    header, body = _header_and_body(safetensors.numpy.save(contiguous))
    # safetensors itself would write several entries in a different order each time.
    text = json.dumps({"__metadata__": metadata | {CHECKSUM_KEY: str(zlib.crc32(body))}} | header).encode()
    text += b" " * (-len(text) % 8)
    write_atomically(path, len(text).to_bytes(8, "little") + text + body, patience)


def read_tensors(
    path: PathLike, what: str, limit: int = MAX_POLICY_BYTES
) -> tuple[dict[str, Any], dict[str, str]]:
    """The tensors and the metadata of a safetensors file."""
    data = read_bytes(path, limit)
    if data.startswith(b"PK\x03\x04"):
        raise InputError(
            f"{path}: a zip, not a {what} file. Convert a MaskablePPO zip with `trash-env export`."
        )
    if len(data) > 8 and data[8:9] != b"{":
        raise InputError(f"{path}: not a safetensors file, so not a {what}.")
    try:
        tensors = safetensors.numpy.load(data)
    except SafetensorError:
        raise InputError(f"{path}: the {what} file is cut short or damaged. Copy or make it again.") from None
    except (KeyError, TypeError):
        raise InputError(f"{path}: not a trash-env {what}: its numbers are of another type.") from None
    header, body = _header_and_body(data)
    metadata = header.get("__metadata__") or {}
    if CHECKSUM_KEY in metadata and metadata[CHECKSUM_KEY] != str(zlib.crc32(body)):
        raise InputError(f"{path}: the {what} is damaged: its checksum is wrong. Copy or make it again.")
    return tensors, metadata


def _header_and_body(data: bytes) -> tuple[dict[str, Any], memoryview]:
    end = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:end]), memoryview(data)[end:]

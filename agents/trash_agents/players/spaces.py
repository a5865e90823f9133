"""What a model's observation space tells of the env that it was trained on."""

import contextlib
import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trash_env.encoding import RANKS_AND_RULES, RULES_KEY, Encoder, observation_box
from trash_env.errors import InputError
from trash_env.rules import MAX_DECKS, Rules

AFTER_VEC_NORMALIZE = (
    "it was trained behind VecNormalize, whose statistics it does not hold. If that scaled the rewards only "
    "(norm_obs=False), export it with --scaled-rewards-only, or in Python with scaled_rewards_only=True."
)
_DECKS = range(1, MAX_DECKS + 1)


class Inputs(NamedTuple):
    """A model's flat Box of observations."""

    dtype: str
    low: NDArray[Any]
    high: NDArray[Any]
    recorded: Rules | None
    """The rules of its env, unless a wrapper hid them."""
    last_seen: NDArray[Any] | None
    """Observations from its env, which show what a wrapper did to them."""

    def encoder(self, rules: Rules) -> Encoder | None:
        """Whose observations these are, unchanged. Any others are refused."""
        rules, width = self.recorded or rules, len(self.low)
        # A list may make `ranks` wider than its first rules do. Unrecorded, that is a sign of other rules.
        wider = [Encoder("ranks", [rules], decks) for decks in _DECKS[rules.decks :] if self.recorded]
        boxes = {each: observation_box(rules, each) for each in [*encoders_for(rules), *wider]}
        if not (fitting := [each for each, box in boxes.items() if box.shape == (width,)]):
            widths = ", ".join(f"{box.shape[0]} ({name_of(each)})" for each, box in list(boxes.items())[:3])
            advice = "" if self.recorded else ", or else it was trained on other rules, which you must name"
            raise InputError(
                f"it takes {width} inputs, and {rules} gives {widths}. So a wrapper changed them{advice}."
            )
        box, encoding = boxes[fitting[0]], name_of(fitting[0])
        if not (np.array_equal(self.low, box.low) and np.array_equal(self.high, box.high)):
            raise InputError(
                f"its observation space is not that of Trash-v0 ({encoding}), so a wrapper changed it."
            )
        if self.last_seen is not None:
            seen = self.last_seen.reshape(-1, width)
            if not ((seen >= box.low) & (seen <= box.high) & (seen == seen.astype(box.dtype))).all():
                raise InputError("a wrapper scaled or normalised the observations that it was trained on.")
        elif self.dtype != str(box.dtype):
            raise InputError(
                f"a wrapper made its observations {self.dtype}, and it holds none that show whether they "
                "were scaled too. Let it learn for a step first."
            )
        return fitting[0]


def encoders_for(rules: Rules) -> list[Encoder | None]:
    """What a model of these rules may work on. On `ranks+rules` it may have room for any number of packs."""
    own_first = sorted(_DECKS, key=lambda decks: decks != rules.decks)
    return [
        None,
        Encoder("ranks", [rules]),
        *(Encoder(RANKS_AND_RULES, [rules], decks) for decks in own_first),
    ]


def name_of(encoder: Encoder | None) -> str:
    return "raw" if encoder is None else encoder.name


def described(encoder: Encoder | None, trained_on: Rules) -> dict[str, Any]:
    """The entries of a `PolicyInfo` that say what its network works on."""
    decks = trained_on.decks if encoder is None else encoder.decks
    return {"encoding": name_of(encoder), "encoded_decks": None if decks == trained_on.decks else decks}


def takes_rules(shape: object, rules: Rules) -> bool:
    """Whether observations of this shape, from an env with these rules, are of `ranks+rules`."""
    return any(
        name_of(each) == RANKS_AND_RULES and shape == (each.width,) for each in encoders_for(rules) if each
    )


def rules_in(holder: object) -> Rules | None:
    """The rules that `observation_box` put on a Box, or on the dtype of an array that was made for it."""
    metadata = getattr(getattr(holder, "dtype", None), "metadata", None) or {}
    data = json.loads(metadata[RULES_KEY]) if RULES_KEY in metadata else getattr(holder, RULES_KEY, None)
    return None if data is None else Rules.parse(data)


def rules_of_model(model: object) -> Rules | None:
    """Those of its env, or else of the last that it saw; of a list, the first. Its own space may be older."""
    env: Any = getattr(model, "env", None)
    if found := rules_in(getattr(env, "observation_space", None)):
        return found
    # A wrapper may have replaced the space. The processes of a closed env cannot be asked.
    with contextlib.suppress(AttributeError, OSError):
        if env.has_attr("rules") and (listed := env.get_attr("rules", 0)[0]):
            first = listed[0] if isinstance(listed, tuple) else listed
            if isinstance(first, Rules):
                return first
    holders = (
        getattr(model, name, None) for name in ("_last_obs", "_last_original_obs", "observation_space")
    )
    return next(filter(None, map(rules_in, holders)), None)

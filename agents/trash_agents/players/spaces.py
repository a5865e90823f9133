"""What a model's observation space tells of the env that it was trained on."""

import contextlib
import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trash_env.encoding import ENCODINGS, RULES_KEY, encoder, observation_box
from trash_env.errors import InputError
from trash_env.rules import Rules

AFTER_VEC_NORMALIZE = (
    "it was trained behind VecNormalize, whose statistics it does not hold. If that scaled the rewards only "
    "(norm_obs=False), export it with --scaled-rewards-only, or in Python with scaled_rewards_only=True."
)
ROUNDED = (
    "VecNormalize keeps the int8 space of raw observations, so Stable-Baselines3 rounds what it normalised "
    'before it learns from it. Give it norm_obs=False, or give the env encoding="ranks".'
)


class Inputs(NamedTuple):
    """A model's flat Box of observations."""

    dtype: str
    low: NDArray[Any]
    high: NDArray[Any]
    recorded: Rules | None
    """The rules of its env, unless a wrapper hid them."""
    last_seen: NDArray[Any] | None
    """Observations from its env, which show what a wrapper did to them."""

    def encoding(self, rules: Rules) -> str:
        """Whose observations these are, unchanged. Any others are refused."""
        rules, width = self.recorded or rules, len(self.low)
        boxes = {name: observation_box(rules, encoder(name, rules)) for name in ENCODINGS}
        encoding = next((name for name, box in boxes.items() if box.shape == (width,)), None)
        if encoding is None:
            widths = " or ".join(f"{box.shape[0]} ({name})" for name, box in boxes.items())
            advice = "" if self.recorded else ", or else it was trained on other rules, which you must name"
            raise InputError(
                f"it takes {width} inputs, and {rules} gives {widths}. So a wrapper changed them{advice}."
            )
        box = boxes[encoding]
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
        return encoding


def rules_in(holder: object) -> Rules | None:
    """The rules that `observation_box` put on a Box, or on the dtype of an array that was made for it."""
    metadata = getattr(getattr(holder, "dtype", None), "metadata", None) or {}
    data = json.loads(metadata[RULES_KEY]) if RULES_KEY in metadata else getattr(holder, RULES_KEY, None)
    return None if data is None else Rules.parse(data)


def rules_of_model(model: object) -> Rules | None:
    """Those of its env, or else of the last that it saw. Its own space is that of its first env."""
    env: Any = getattr(model, "env", None)
    if found := rules_in(getattr(env, "observation_space", None)):
        return found
    # A wrapper may have replaced the space. The processes of a closed env cannot be asked.
    with contextlib.suppress(AttributeError, OSError):
        if env.has_attr("rules") and isinstance(found := env.get_attr("rules", 0)[0], Rules):
            return found
    holders = (
        getattr(model, name, None) for name in ("_last_obs", "_last_original_obs", "observation_space")
    )
    return next(filter(None, map(rules_in, holders)), None)

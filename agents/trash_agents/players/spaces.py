"""What a model's observation space tells of the env that it was trained on."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trash_env.core.observation import observation_size
from trash_env.encoding import RankEncoding, encoder, observation_box
from trash_env.errors import InputError
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, Rules, make_rules

RULES_ATTRIBUTE = "trash_rules"
"""Of the observation space of `trash_agents.sb3.VecEnv`."""

AFTER_VEC_NORMALIZE = (
    "it was trained behind VecNormalize, whose statistics it does not hold. If that scaled the rewards only "
    "(norm_obs=False), export it with --scaled-rewards-only, or in Python with scaled_rewards_only=True."
)


class Inputs(NamedTuple):
    """A model's flat Box of observations."""

    dtype: str
    low: NDArray[Any]
    high: NDArray[Any]
    recorded: Rules | None
    """The rules of its env, if that was our VecEnv."""
    last_seen: NDArray[Any] | None
    """The last observations of its training, which show what a wrapper did to them."""

    def training_rules(self, rules: Rules) -> Rules:
        """What it was trained on, if it is to play `rules`. Single rounds count as training for a match."""
        if self.recorded in (None, make_rules(rules, shrink=False, rounds_to_win=None)):
            return rules
        assert self.recorded is not None
        _require_players(self.recorded.players, rules)
        return self.recorded

    def encoding(self, rules: Rules) -> str:
        """Whose observations these are, unchanged. Any others are refused."""
        rules, width = self.training_rules(rules), len(self.low)
        encoding = _encoding_name(width, rules)
        box = observation_box(rules, encoder(encoding, rules))
        # A plain cast changes nothing, but only the observations themselves can show that it was one.
        same_type = self.dtype == str(box.dtype) or self.last_seen is not None
        if not (same_type and np.array_equal(self.low, box.low) and np.array_equal(self.high, box.high)):
            raise InputError(
                f"its observation space is not that of Trash-v0 ({encoding}), so a wrapper changed it."
            )
        if self.last_seen is not None:
            seen = self.last_seen.reshape(-1, width)
            if not ((seen >= box.low) & (seen <= box.high) & (seen == seen.astype(box.dtype))).all():
                raise InputError("a wrapper scaled or normalised the observations that it was trained on.")
        return encoding


def stored_rules(data: object) -> Rules | None:
    """From the value of RULES_ATTRIBUTE."""
    return None if data is None else Rules.parse(data)


def rules_of_model(model: object) -> Rules | None:
    """Known if it was trained on our VecEnv. Its env comes first: the model keeps its first env's space."""
    spaces = (getattr(each, "observation_space", None) for each in (getattr(model, "env", None), model))
    return stored_rules(next(filter(None, (getattr(space, RULES_ATTRIBUTE, None) for space in spaces)), None))


def encoding_of_width(width: int) -> RankEncoding | None:
    """The sizes of the `ranks` encoding of this width. No two numbers of players and packs give the same."""
    return _encodings().get(width)


def _encoding_name(width: int, rules: Rules) -> str:
    if ranks := encoding_of_width(width):
        _require_players(ranks.players, rules)
        if (decks := ranks.copies * rules.decks // rules.copies[0]) != rules.decks:
            raise InputError(f"it was trained with decks={decks}. Add --set decks={decks}.")
        return "ranks"
    for players in range(1, MAX_PLAYERS + 1):
        if width == observation_size(players):
            _require_players(players, rules)
            return "raw"
    raise InputError(f"it takes {width} inputs, which no observation of Trash-v0 has.")


def _require_players(players: int, rules: Rules) -> None:
    if players != rules.players:
        raise InputError(f"it was trained at a table of {players}. Add --set players={players}.")


@functools.cache
def _encodings() -> dict[int, RankEncoding]:
    one_pack = RankEncoding.of(make_rules())
    encodings = (
        one_pack._replace(players=players, copies=one_pack.copies * decks)
        for players in range(1, MAX_PLAYERS + 1)
        for decks in range(1, MAX_DECKS + 1)
    )
    return {encoding.width: encoding for encoding in encodings}

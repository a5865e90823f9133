"""The `ranks` encoding: an observation as float features, laid out rank by rank.

The ten numbers are interchangeable in Trash. Each gets a block of the same features, so a network can share
its weights among them. docs/environment.md lists the features.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from trash_env.cards import N_RANKS
from trash_env.core.observation import can_use_slot, observation_high
from trash_env.core.reconstruct import checked_observations
from trash_env.indexes import (
    AT_PHASE,
    AT_RESTOCK,
    AT_SEATS,
    AT_TOP,
    AT_UNSEEN,
    EMPTY,
    FACE_DOWN,
    FINISHED,
    FLIP_DUE,
    HOLDS_WILD,
    OPEN,
    PLAYING,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    WILD,
)
from trash_env.rules import MAX_SLOTS, Rules, RulesLike, make_rules
from trash_env.support.arrays import Floats, Int8s
from trash_env.support.jit import kernel
from trash_env.support.settings import choose

ENCODINGS = ("raw", "ranks")
RULES_KEY = "trash_rules"

# A rank's block: these, then whether each seat can use the rank, then its hidden copies, one-hot.
IS_TOP, SLOT_IS_OPEN, SLOT_IS_EMPTY, SLOT_HOLDS_WILD, USED_BY = range(5)
# After the ten blocks: the three phases of a decision, one-hot, then these, then a row for each seat.
WILD_ON_TOP, WILD_SHARE, HIDDEN_SHARE, SEAT_ROWS = range(3, 7)
USEFUL_SHARE, OPEN_SHARE, SIZE_SHARE, MUST_FLIP, HAS_FINISHED, SEAT_ROW_WIDTH = range(6)


class RankEncoding(NamedTuple):
    """What the encoding needs to know of the rules, and its sizes."""

    players: int
    copies: int
    """Of each number."""
    cards: int
    wild_bits: int
    locked_wilds: bool
    ace_finish: bool

    @classmethod
    def of(cls, rules: Rules) -> "RankEncoding":
        return cls(
            rules.players,
            rules.copies[0],
            sum(rules.copies),
            rules.wild_bits,
            rules.locked_wilds,
            rules.ace_finish,
        )

    @property
    def rank_width(self) -> int:
        return USED_BY + self.players + self.copies + 1

    @property
    def width(self) -> int:
        return MAX_SLOTS * self.rank_width + SEAT_ROWS + self.players * SEAT_ROW_WIDTH

    def encode(self, observations: Int8s) -> Floats:
        """Rows of raw observations as features. More hidden copies than `copies` count as that many."""
        features = np.zeros((len(observations), self.width), np.float32)
        _encode(observations, *self, features)
        return features


def rank_features(observations: ArrayLike, rules: RulesLike = "classic", **options: Any) -> Floats:
    """Raw observations, or a single one, as the environments give them under `encoding="ranks"`."""
    rules = make_rules(rules, **options)
    features = RankEncoding.of(rules).encode(checked_observations(observations, rules))
    return features[0] if np.ndim(observations) == 1 else features


def encoder(encoding: str, rules: Rules) -> RankEncoding | None:
    """None stands for the raw observation."""
    return RankEncoding.of(rules) if choose(encoding, ENCODINGS, "encoding") == "ranks" else None


def observation_box(rules: Rules, ranks: RankEncoding | None) -> spaces.Box:
    """It carries the rules, so that a model which keeps its space knows them.

    A model of Stable-Baselines3 keeps the space of its first env for good, but also the last observations of
    its latest. Those have the Box's dtype, so the dtype carries the rules too.
    """
    metadata = {RULES_KEY: rules.model_dump_json()}
    dtype: Any = np.dtype(np.int8 if ranks is None else np.float32, metadata=metadata)
    high = observation_high(rules.players) if ranks is None else np.ones(ranks.width, dtype)
    box = spaces.Box(0, high, dtype=dtype)
    setattr(box, RULES_KEY, rules.model_dump(mode="json"))
    return box


@kernel
def _encode(
    observations: Int8s,
    players: int,
    copies: int,
    cards: int,
    wild_bits: int,
    locked_wilds: bool,
    ace_finish: bool,
    out: Floats,
) -> None:
    rank_width = USED_BY + players + copies + 1
    rest = MAX_SLOTS * rank_width
    counts = np.empty(N_RANKS, np.int64)
    for row in range(len(out)):
        hidden = hidden_wilds = 0
        for rank in range(N_RANKS):
            # Bounded, like every index here, because a policy's input may come from anywhere.
            counts[rank] = max(observations[row, AT_UNSEEN + rank] + observations[row, AT_RESTOCK + rank], 0)
            hidden += counts[rank]
            hidden_wilds += counts[rank] * (wild_bits >> rank & 1)
        phase, top = observations[row, AT_PHASE], observations[row, AT_TOP] - 1
        for rank in range(MAX_SLOTS):
            block, slot = rank * rank_width, observations[row, AT_SEATS + rank]
            out[row, block + IS_TOP] = top == rank
            out[row, block + SLOT_IS_OPEN] = (slot == FACE_DOWN) | (slot == EMPTY)
            out[row, block + SLOT_IS_EMPTY] = slot == EMPTY
            out[row, block + SLOT_HOLDS_WILD] = slot >= HOLDS_WILD
            out[row, block + USED_BY + players + min(counts[rank], copies)] = 1
        if 0 <= phase <= WILD:
            out[row, rest + phase] = 1
        out[row, rest + WILD_ON_TOP] = 0 <= top < N_RANKS and wild_bits >> top & 1
        out[row, rest + WILD_SHARE] = hidden_wilds / max(hidden, 1)
        out[row, rest + HIDDEN_SHARE] = hidden / cards
        for seat in range(players):
            start, at = AT_SEATS + seat * SEAT_WIDTH, rest + SEAT_ROWS + seat * SEAT_ROW_WIDTH
            size, playing = observations[row, start + SIZE], observations[row, start + STANDING] == PLAYING
            useful = hidden_wilds * (playing and not (ace_finish and size == 1))
            for rank in range(MAX_SLOTS):
                uses = playing & can_use_slot(observations[row, start + rank], locked_wilds)
                out[row, rank * rank_width + USED_BY + seat] = uses
                useful += uses * counts[rank]
            out[row, at + USEFUL_SHARE] = useful / max(hidden, 1)
            out[row, at + OPEN_SHARE] = observations[row, start + OPEN] / MAX_SLOTS
            out[row, at + SIZE_SHARE] = size / MAX_SLOTS
            out[row, at + MUST_FLIP] = observations[row, start + FLIP_DUE]
            out[row, at + HAS_FINISHED] = observations[row, start + STANDING] == FINISHED

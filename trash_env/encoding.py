"""The `ranks` encoding: an observation as float features, laid out rank by rank; and the rules as features.

The ten numbers are interchangeable in Trash. Each gets a block of the same features, so a network can share
its weights among them. docs/environment.md lists the features.
"""

from collections.abc import Sequence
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
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, MAX_SLOTS, Rules, RulesLike, make_rules
from trash_env.support.arrays import Floats, Int8s, Ints
from trash_env.support.jit import kernel
from trash_env.support.settings import choose, count_between

RANKS_AND_RULES = "ranks+rules"
ENCODINGS = ("raw", "ranks", RANKS_AND_RULES)
RULES_KEY = "trash_rules"
RULE_FEATURES = 31
"""No multiple of 5, as every step between two widths of `ranks` is. So a model's width tells its encoding."""
_WILDS_AT = MAX_PLAYERS + MAX_DECKS
_MOST_WILDS = 14 / 8
_NO_FEATURES = np.zeros((1, 0), np.float32)
_ALL_FIRST = np.zeros(0, np.int64)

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
    def of(cls, rules: Rules, decks: int | None = None) -> "RankEncoding":
        """As wide as for `decks` packs; by default, those of the rules."""
        return cls(
            rules.players,
            4 * (decks or rules.decks),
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
        _encode(observations, _ALL_FIRST, *self[:2], np.array([self[2:]], np.int64), _NO_FEATURES, features)
        return features


class Encoder:
    """`ranks` or `ranks+rules` under a list of rules: as wide as for `decks` packs, or the list's most."""

    def __init__(self, name: str, rule_sets: Sequence[Rules], decks: int | None = None) -> None:
        self.name, self.decks = name, decks or max(rules.decks for rules in rule_sets)
        self.ranks = RankEncoding.of(rule_sets[0], self.decks)
        self._of_rules = np.array([RankEncoding.of(rules)[2:] for rules in rule_sets], np.int64)
        with_rules = name == RANKS_AND_RULES
        self._features = np.array([*map(rule_features, rule_sets)]) if with_rules else _NO_FEATURES
        self.width = self.ranks.width + self._features.shape[1]

    def encode(self, observations: Int8s, entries: Ints = _ALL_FIRST) -> Floats:
        """`entries` has each row's place in the list."""
        features = np.zeros((len(observations), self.width), np.float32)
        _encode(observations, entries, *self.ranks[:2], self._of_rules, self._features, features)
        return features

    def high(self) -> Floats:
        high = np.ones(self.width, np.float32)
        if self.name == RANKS_AND_RULES:
            high[self.ranks.width + _WILDS_AT] = _MOST_WILDS
        return high


def rank_features(
    observations: ArrayLike, rules: RulesLike = "classic", *, max_decks: int | None = None, **options: Any
) -> Floats:
    """Raw observations, or a single one, as the environments give them under `encoding="ranks"`.

    For a list of rules they are as wide as its most packs need. Give that number as `max_decks`.
    """
    rules = make_rules(rules, **options)
    decks = None if max_decks is None else count_between(max_decks, 1, MAX_DECKS, "max_decks")
    features = RankEncoding.of(rules, decks).encode(checked_observations(observations, rules))
    return features[0] if np.ndim(observations) == 1 else features


def rule_features(rules: RulesLike = "classic", **options: Any) -> Floats:
    """The rules as 31 numbers, with which `encoding="ranks+rules"` ends. docs/environment.md lists them."""
    rules = make_rules(rules, **options)
    wilds = sum(rules.copies[rank] for rank in rules.wild_ranks) / rules.decks
    company = rules.players > 1
    counts = np.eye(MAX_PLAYERS)[rules.players - 1], np.eye(MAX_DECKS)[rules.decks - 1]
    of_the_round = (
        wilds / 8,
        2 / (2 + wilds),
        not wilds,
        rules.locked_wilds and wilds > 0,
        rules.ace_finish and wilds > 0,
        rules.opening == "flip",
        rules.keep_top,
        rules.shrink,
        rules.can_tie,
        rules.last_turn and company,
        rules.reveal == "in_place" and company,
        rules.reveal == "rearrange" and company,
    )
    the_rest = (
        *(name in rules.wilds for name in "JQK"),
        rules.jokers,
        rules.starter,
        1 - rules.layout / MAX_SLOTS,
        (rules.last_layout - 1) / MAX_SLOTS,
        *(rules.next_first == who for who in ("winner", "loser", "rotate")),
    )
    return np.concatenate([*counts, of_the_round, the_rest], dtype=np.float32)


def encoder(encoding: str, *rule_sets: Rules) -> Encoder | None:
    """None stands for the raw observation."""
    name = choose(encoding, ENCODINGS, "encoding")
    return None if name == "raw" else Encoder(name, rule_sets)


def observation_box(rules: Rules, ranks: Encoder | None) -> spaces.Box:
    """It carries the rules, so that a model which keeps its space knows them.

    A model of Stable-Baselines3 keeps the space of its first env for good, but also the last observations of
    its latest. Those have the Box's dtype, so the dtype carries the rules too.
    """
    metadata = {RULES_KEY: rules.model_dump_json()}
    dtype: Any = np.dtype(np.int8 if ranks is None else np.float32, metadata=metadata)
    high = observation_high(rules.players) if ranks is None else ranks.high()
    box = spaces.Box(0, high, dtype=dtype)
    setattr(box, RULES_KEY, rules.model_dump(mode="json"))
    return box


@kernel
def _encode(
    observations: Int8s,
    entries: Ints,
    players: int,
    copies: int,
    of_rules: Ints,
    features: Floats,
    out: Floats,
) -> None:
    """By entry, `of_rules` has the rest of its `RankEncoding`, and `features` what its rows end with."""
    rank_width = USED_BY + players + copies + 1
    rest = MAX_SLOTS * rank_width
    counts = np.empty(N_RANKS, np.int64)
    for row in range(len(out)):
        entry = entries[row] if len(entries) else 0
        cards, wild_bits = of_rules[entry, 0], of_rules[entry, 1]
        locked_wilds, ace_finish = of_rules[entry, 2] != 0, of_rules[entry, 3] != 0
        for at in range(features.shape[1]):
            out[row, rest + SEAT_ROWS + players * SEAT_ROW_WIDTH + at] = features[entry, at]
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

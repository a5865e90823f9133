"""Folding a set of rules into a network's weights.

Rules are constant in a game. So where they are a network's input they only add to some biases, and once they
are folded in, what is left is an ordinary network for that one set, which every player and export runs.
"""

import numpy as np

from trash_agents.network.features import (
    BY_COPIES,
    BY_OPEN,
    BY_PHASE,
    HISTOGRAMS,
    PHASE_COLUMNS,
    WILD_ON_TOP,
    FeatureSpec,
)
from trash_agents.network.models import LookaheadNetwork
from trash_agents.network.ops import Tensor, Weights
from trash_env.encoding import RULE_FEATURES, rule_features
from trash_env.indexes import FIRST_SLOT, TAKE, TURN, WILD
from trash_env.rules import MAX_DECKS, MAX_PLAYERS, MAX_SLOTS, Rules, make_rules
from trash_env.support.arrays import Floats, Ints

LARGEST = FeatureSpec.of(make_rules(players=MAX_PLAYERS, decks=MAX_DECKS), sees_stock=True)
"""The features that a network for any rules has weights for."""

_BIASED = (
    "round.seat",
    "round.own",
    "round.hidden",
    "policy.context",
    "policy.pile_hidden",
    "policy.slot_context",
)
_OF_SEATS = ("round.seat.weight", "policy.context.weight")
_DECISIVE = 100.0
ROUND_FEATURES = 21
FIRST_LAYERS = {"mlp": "layer0", "rank": "context0"}
"""By architecture: the one layer that reads the rules, under the encoding `ranks+rules`."""


def round_features(rules: Rules) -> Floats:
    """The first `rule_features`: all that bears on a round and its moves, and that no observation shows."""
    return rule_features(rules)[:ROUND_FEATURES]


def shapes(width: int, sees_score: bool) -> dict[str, tuple[int, ...]]:
    """Of a lookahead network for any rules: `LAYER.rules` turns `round_features` into more bias."""
    found = LookaheadNetwork.shapes(LARGEST, width, sees_score)
    return found | {f"{name}.rules": (ROUND_FEATURES, *found[f"{name}.bias"]) for name in _BIASED}


def with_rules(weights: Weights, features: Tensor, players: int) -> dict[str, Tensor]:
    """From the `round_features` of one set of rules or, for torch, of each row."""
    folded = {name: tensor for name, tensor in weights.items() if not name.endswith(".rules")}
    folded |= {
        f"{name}.bias": weights[f"{name}.bias"] + features @ weights[f"{name}.rules"] for name in _BIASED
    }
    if "policy.score.weight" in folded:
        # Whoever plays before the mover has the last seat's weights, at a table of any size.
        seats = [*range(players - 1), MAX_PLAYERS - 1] if players > 2 else range(players)
        rows = [seat * MAX_SLOTS + step for seat in seats for step in range(MAX_SLOTS)]
        folded["policy.score.weight"] = folded["policy.score.weight"][rows]
    return folded


def for_rules(weights: Weights, rules: Rules) -> dict[str, Floats]:
    """The ordinary network that a lookahead network for any rules is under these."""
    folded = with_rules(weights, round_features(rules), rules.players)
    return _with_bins(folded, LARGEST.bins, np.arange(rules.copies[0] + 1))


def with_rules_apart(weights: Weights, architecture: str) -> dict[str, Floats]:
    """An MLP or a rank network as it is stored: its first layer's inputs of the rules are `LAYER.rules`."""
    name = FIRST_LAYERS[architecture]
    others, rules = np.split(weights[f"{name}.weight"], [-RULE_FEATURES])
    return {**weights, f"{name}.weight": others, f"{name}.rules": rules}


def on_ranks_alone(weights: Weights, architecture: str, features: Tensor) -> dict[str, Tensor]:
    """The network on `ranks` that a stored one on `ranks+rules` is under these `rule_features`."""
    name, folded = FIRST_LAYERS[architecture], dict(weights)
    folded[f"{name}.bias"] = weights[f"{name}.bias"] + features @ folded.pop(f"{name}.rules")
    return folded


def for_other_rules(weights: Weights, trained_on: Rules, rules: Rules, finishes: bool) -> dict[str, Floats]:
    """An ordinary network, ready to play `rules`. With `finishes` it takes any discard that finishes it."""
    own, theirs = trained_on.copies[0], rules.copies[0]
    # With other packs than it was trained on, it sees a rank's copies in proportion.
    folded = _with_bins(weights, own + 1, (np.arange(theirs + 1) * own + theirs // 2) // theirs)
    sure = np.zeros((len(folded["round.seat.weight"]), FIRST_SLOT), np.float32)
    sure[BY_OPEN + 1, TAKE] = _DECISIVE * finishes
    if rules.starter > trained_on.starter or rules.ace_finish > trained_on.ace_finish:
        # It has never seen a wild on the pile. So it takes one, and sees it as in hand.
        sure[WILD_ON_TOP, TAKE], in_hand = _DECISIVE, PHASE_COLUMNS[WILD] - PHASE_COLUMNS[TURN]
        for name in _OF_SEATS:
            folded[name][WILD_ON_TOP] = in_hand @ folded[name][BY_PHASE : BY_PHASE + len(in_hand)]
    return folded | {"policy.sure.weight": sure, "policy.sure.bias": 0 * sure[0]} if sure.any() else folded


def _with_bins(weights: Weights, bins: int, kept: Ints) -> dict[str, Floats]:
    """The layers that read counts of copies, with these of their `bins` for a count of 0, 1 and so on."""
    seat_rows = HISTOGRAMS + np.add.outer(bins * np.arange(4), kept).ravel()
    changed = {
        name: weights[name][np.r_[:HISTOGRAMS, seat_rows, HISTOGRAMS + 4 * bins : len(weights[name])]]
        for name in _OF_SEATS
    }
    slots = weights["policy.slot_hidden.weight"][np.r_[:BY_COPIES, BY_COPIES + kept]]
    return {**weights, **changed, "policy.slot_hidden.weight": slots}

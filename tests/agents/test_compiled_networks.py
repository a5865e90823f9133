"""The compiled networks against their definitions in `models.py`, worked out in double precision."""

import numpy as np
import pytest
from networks import decisions

from trash_agents.network.features import FeatureSpec, score_features, seat_features, slot_features
from trash_agents.network.models import LookaheadNetwork, Mlp
from trash_agents.network.ops import NumpyOps
from trash_agents.network.players import policy_of
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.network.shipped import hard_file
from trash_env import make_rules


def untrained(rules, architecture, hidden, activation="relu", **more):
    info = PolicyInfo(rules=rules, architecture=architecture, hidden=hidden, activation=activation, **more)
    random = np.random.default_rng(0)
    shapes = info.shapes().items()
    return PolicyFile(
        info, {name: random.normal(0, size[0] ** -0.5, size).astype("f4") for name, size in shapes}
    )


FILES = {
    "locked-2": lambda: hard_file().playing(make_rules("locked")),
    "family-4": lambda: hard_file().playing(make_rules("family", players=4)),
    "locked-6": lambda: hard_file().playing(make_rules("locked", players=6)),
    "school-1": lambda: hard_file().playing(make_rules("school", players=1)),
    "narrow": lambda: untrained(make_rules("family"), "lookahead", (5,)),
    "wide": lambda: untrained(make_rules("family", players=3), "lookahead", (131,)),
    "score": lambda: untrained(make_rules(players=3, rounds_to_win=4), "lookahead", (9,), sees_score=True),
    "any-rules": lambda: untrained(
        make_rules("school", players=3, decks=1),
        "lookahead",
        (20,),
        sees_score=True,
        edition=2,
        table_sizes=(3, 4),
    ),
    "mlp": lambda: untrained(make_rules(), "mlp", (70, 9, 64)),
    "mlp-tanh": lambda: untrained(make_rules(players=6), "mlp", (33, 200), "tanh"),
    "mlp-mixed": lambda: untrained(make_rules(), "mlp", (20, 7), ("tanh", "relu")),
    "linear": lambda: untrained(make_rules(), "mlp", ()),
}


def by_definition(file, observations):
    """The logits, and the outcomes if there are any."""
    rules, lookahead = file.info.rules, file.info.architecture == "lookahead"
    stored = file.playing(rules).lookahead_weights()[0] if lookahead else file.weights
    weights = {name: tensor.astype(float) for name, tensor in stored.items()}
    if file.info.architecture == "mlp":
        return Mlp(NumpyOps(), weights).logits(observations.astype(float), file.info.activations), None
    spec, network = FeatureSpec.of(rules, file.info.edition > 1), LookaheadNetwork(NumpyOps(), weights)
    seats, slots = seat_features(observations, spec).astype(float), slot_features(observations, spec)
    trunk = network.trunk(seats)
    score = score_features(observations, spec)
    outcomes = (
        network.round_outcomes(seats, trunk, rules.can_tie)
        if spec.players > 1
        else network.lone_outcomes(trunk)
    )
    return network.logits(seats[:, 0], trunk[:, 0], slots, score), outcomes


@pytest.mark.parametrize("name", FILES)
def test_it_agrees_with_its_definition_and_plays_every_clear_best_move(name):
    file = FILES[name]()
    policy, (observations, masks) = policy_of(file, file.info.rules), decisions(file.info.rules, 7, 150)
    logits, outcomes = by_definition(file, observations)
    np.testing.assert_allclose(
        policy.logits(observations, masks)[masks != 0], logits[masks != 0], atol=5e-5, rtol=5e-6
    )
    if outcomes is not None:
        np.testing.assert_allclose(policy.outcomes(observations), outcomes, atol=1e-5)
    logits[masks == 0] = -np.inf
    played = logits[np.arange(len(masks)), policy.act(observations, masks)]
    assert (played > logits.max(axis=1) - 1e-4).all()


@pytest.mark.parametrize("name", FILES)
def test_a_row_has_the_same_bits_in_any_batch(name):
    file = FILES[name]()
    policy, (observations, masks) = policy_of(file, file.info.rules), decisions(file.info.rules, 7, 50)

    def answers(rows):
        logits = policy.logits(observations[rows], masks[rows]) * masks[rows]
        if file.info.architecture == "mlp":
            return logits
        return np.hstack([logits, policy.outcomes(observations[rows]).reshape(len(rows), -1)])

    whole = answers(np.arange(len(masks)))
    for rows in np.split(np.random.default_rng(0).permutation(len(masks)), [1, 3, 8, 41]):
        assert np.array_equal(answers(rows), whole[rows])


@pytest.mark.parametrize("name", ["narrow", "mlp"])
def test_weights_that_overflow_still_give_legal_moves(name):
    file = FILES[name]()
    huge = PolicyFile(file.info, {key: tensor * np.float32(1e30) for key, tensor in file.weights.items()})
    observations, masks = decisions(file.info.rules, 7, 20)
    actions = policy_of(huge, file.info.rules).act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()

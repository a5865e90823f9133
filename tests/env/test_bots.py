"""What each heuristic bot does."""

import numpy as np
import pytest
from hypothesis import given
from tables import DRAW, TAKE, any_seed, any_table, seeded

import trash_agents
import trash_env

BOTS = ("random", "draw-only", "greedy", "counter", "easy", "medium")
MAY_TAKE = {"layouts": ["? ? ?", "? ? ?"], "discards": "2"}
HOLDS_WILD = {"layouts": ["A ? 3 ? ?", "? ? ?"], "hand": "J"}
FLIPS = {"layouts": ["? ? ?", "? ? ?"], "rules": "school"}


def choices(name, position, count=4000, seed=0):
    seen = trash_env.observe_position(position)
    policy = trash_agents.load(name, position.get("rules", "classic"), seed, players=len(position["layouts"]))
    return policy.act(np.tile(seen["observation"], (count, 1)), np.tile(seen["action_mask"], (count, 1)))


def assert_rates(actions, rates):
    expected = np.array([rates.get(action, 0) for action in range(12)])
    error = np.sqrt(expected * (1 - expected) / len(actions))
    assert (abs(np.bincount(actions, minlength=12) / len(actions) - expected) <= 4 * error).all()


@seeded(20)
@given(any_table, any_seed)
def test_every_bot_plays_legally_at_any_table(table, seed):
    batch, bots = trash_env.Batch(32, table, seed), [trash_agents.load(name, table, seed) for name in BOTS]
    step, games = batch.reset(), np.arange(32)
    for turn in range(60):
        answers = [bot.act(step.observation, step.action_mask) for bot in bots]
        assert step.action_mask[games, answers].all()
        step = batch.step(answers[turn % len(bots)])


@pytest.mark.parametrize(("name", "rate"), [*zip(BOTS, (0.5, 0, 1, 1, 0.25, 0.75), strict=True)])
def test_how_often_a_usable_discard_is_taken(name, rate):
    assert_rates(choices(name, MAY_TAKE), {TAKE: rate, DRAW: 1 - rate})


@pytest.mark.parametrize("name", ["random", "easy", "medium"])
def test_these_choose_slots_at_random(name):
    assert_rates(choices(name, HOLDS_WILD), dict.fromkeys((3, 5, 6), 1 / 3))
    assert_rates(choices(name, FLIPS), dict.fromkeys((2, 3, 4), 1 / 3))


@pytest.mark.parametrize("name", ["draw-only", "greedy"])
def test_these_choose_the_lowest_slot(name):
    assert_rates(choices(name, HOLDS_WILD), {3: 1})
    assert_rates(choices(name, FLIPS), {2: 1})


@pytest.mark.parametrize(
    ("opponents", "discards", "rules", "slot"),
    [
        (["? ? ? ?"], "", "classic", 1),
        (["? ? ? ?"], "3 K", "classic", 3),
        (["? 2 ? ?"], "3 3 K", "classic", 3),
        (["? ? ? 4"], "2 K", "classic", 4),
        (["? ? ?"], "", "classic", 4),
        (["? J ? ?"], "", "classic", 1),
        (["? J ? ?"], "", "locked", 2),
        (["? ?", "? ? ?"], "", "classic", 4),
    ],
)
def test_counter_covers_the_scarcest_rank_then_an_uncontested_one_then_the_lowest(
    opponents, discards, rules, slot
):
    position = {"rules": rules, "layouts": ["? ? ? ?", *opponents], "discards": discards, "hand": "J"}
    assert choices("counter", position, count=1).tolist() == [slot + 1]


def test_a_bots_seed_fixes_its_choices():
    first, again, other = (choices("random", HOLDS_WILD, 50, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_bot_refuses_the_observations_of_another_table():
    step = trash_env.Batch(2, players=3).reset()
    with pytest.raises(trash_env.InputError, match="for 2 players"):
        trash_agents.load("greedy").act(step.observation, step.action_mask)

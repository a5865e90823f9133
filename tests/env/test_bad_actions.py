"""Illegal moves, things that are no action at all, and calls out of order."""

import gymnasium
import numpy as np
import pytest
from tables import DRAW, TAKE, play_aec, stacked

import trash_env
from trash_env import IllegalMove, InputError
from trash_env.core.observation import checked_decisions

ID = "trash_env:Trash-v0"
NO_ACTIONS = [
    -1,
    14,
    256,
    2**64,
    0.0,
    np.float32(0),
    np.nan,
    None,
    "0",
    True,
    np.True_,
    [0],
    np.zeros(2, int),
]
NO_BATCHES = [
    *([0, 0, bad] for bad in (-1, 12, 256, 2**63, 2**70, 0.0, None, "0", [0])),
    *(0, None, [], [0, 0], [0] * 4, [[0, 0, 0]], np.zeros((3, 1), int), np.zeros(3), np.zeros(3, bool)),
]


def started(env):
    env.reset(seed=0)
    return env


def assert_refused(step, action, states, error=InputError):
    before = states.tobytes()
    with pytest.raises(error) as refusal:
        step(action)
    assert refusal.type is error
    assert "\n" not in str(refusal.value)
    assert states.tobytes() == before


@pytest.mark.parametrize("illegal", ["raise", "lose"])
@pytest.mark.parametrize("action", NO_ACTIONS, ids=repr)
def test_what_is_no_action_always_raises(action, illegal):
    env, single = (
        started(trash_env.env(illegal=illegal)),
        started(gymnasium.make(ID, illegal=illegal)),
    )
    game = trash_env.Game()
    assert_refused(env.step, action, env._states)
    assert_refused(single.step, action, single._learners.states)
    assert_refused(game.step, action, game._states)


@pytest.mark.parametrize("illegal", ["raise", "lose"])
@pytest.mark.parametrize("actions", NO_BATCHES, ids=repr)
def test_a_refused_batch_moves_no_game(actions, illegal):
    batch, envs = (
        started(trash_env.Batch(3, illegal=illegal)),
        started(gymnasium.make_vec(ID, 3, illegal=illegal)),
    )
    assert_refused(batch.step, actions, batch._states)
    assert_refused(envs.step, actions, envs._learners.states)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.uint64, ">i4"])
def test_integers_of_any_kind_and_layout_are_actions(kind):
    strided = np.array([0, 5, 0, 5, 0, 5], kind)[::2]
    np.testing.assert_equal(*(tuple(started(trash_env.Batch(3)).step(each)) for each in (strided, [0, 0, 0])))
    env, plain = started(trash_env.env()), started(trash_env.env())
    env.step(np.array(0, kind))
    plain.step(0)
    assert np.array_equal(env.state(), plain.state())


def test_an_illegal_move_raises_by_default_and_changes_nothing():
    assert issubclass(IllegalMove, ValueError)
    env, batch, game = started(trash_env.env()), started(trash_env.Batch(3)), trash_env.Game()
    single = started(gymnasium.make(ID, illegal="raise"))
    envs = started(gymnasium.make_vec(ID, 3, illegal="raise", seat=0))
    assert_refused(env.step, TAKE, env._states, IllegalMove)
    assert_refused(game.step, TAKE, game._states, IllegalMove)
    assert_refused(single.step, 11, single._learners.states, IllegalMove)
    assert_refused(batch.step, [DRAW, DRAW, TAKE], batch._states, IllegalMove)
    assert_refused(envs.step, [DRAW, DRAW, TAKE], envs._learners.states, IllegalMove)
    with pytest.raises(IllegalMove, match=r"1 \(take\) is illegal for game 2. Legal now: 0 \(draw\)"):
        batch.step([DRAW, DRAW, TAKE])


@pytest.mark.parametrize(("players", "rewards"), [(1, [-50]), (2, [-1, 1]), (3, [-1, 0.5, 0.5])])
def test_an_illegal_move_can_lose_the_game_instead(players, rewards):
    settings = {"players": players, "max_turns": 50}
    env = started(trash_env.env(illegal="lose", **settings))
    env.step(TAKE)
    info = {"illegal_move": True, "offender": "player_0"}
    assert [shown[2:] for shown in sorted(play_aec(env))] == [
        (reward, True, False, info) for reward in rewards
    ]

    step = started(trash_env.Batch(2, illegal="lose", **settings)).step([TAKE, DRAW])
    assert step.rewards[0].tolist() == rewards
    assert step.illegal.tolist() == step.done.tolist() == [True, False]

    *_, reward, terminated, truncated, info = started(gymnasium.make(ID, seat=0, **settings)).step(TAKE)
    assert (reward, terminated, truncated, info["illegal_move"]) == (rewards[0], True, False, True)


@pytest.mark.parametrize("answer", [[11], [12], [0.0], [0, 0], None])
def test_a_bad_answer_of_the_opponent_is_blamed_on_the_opponent(answer):
    opponent = type("Opponent", (), {"act": lambda *_: answer})()
    with pytest.raises(InputError, match="the opponent"):
        gymnasium.make(ID, opponent=opponent, seat=1).reset(seed=0)


def test_nothing_steps_before_reset():
    env, single, envs = trash_env.env(), gymnasium.make(ID), gymnasium.make_vec(ID, 1)
    for call in (
        *(lambda: env.step(0), lambda: env.observe("player_0"), env.last, env.state, env.render),
        *(lambda: next(iter(env.agent_iter())), lambda: trash_env.Batch(1).step([0])),
        *(lambda: single.step(0), single.render, lambda: envs.step([0])),
    ):
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            call()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": [1, 1]}, "Did you mean 'sizes'"),
        ({"sizes": [1]}, "each of 2 players"),
        ({"sizes": [0, 1]}, "from 1 to 10"),
        ({"sizes": 3}, "must be a list"),
        ({"sizes": np.array(3)}, "must be a list"),
        ({"first": 2}, "from 0 to 1"),
        ({"deck": ["A"]}, "all 52 cards"),
        ({"deck": [*stacked("")[:-1], "A"]}, "5 of A instead of 4"),
        ({"deck": ["X"]}, "not a rank"),
        ([], "must be a dict"),
    ],
)
def test_bad_reset_options_are_refused_and_the_game_goes_on(options, cause):
    env = started(trash_env.env())
    with pytest.raises(InputError, match=cause):
        env.reset(seed=1, options=options)
    assert play_aec(env) == play_aec(started(trash_env.env()))


@pytest.mark.parametrize(
    "settings",
    [
        {"games": 0},
        {"games": 10**9},
        {"seed": -1},
        {"seed": 2**64},
        {"threads": -1},
        {"max_turns": 0},
        {"illegal": "x"},
    ],
    ids=str,
)
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(InputError):
        trash_env.Batch(**{"games": 1} | settings)


def test_after_an_opponent_raises_only_a_reset_may_follow():
    class Interrupted:
        def act(self, observations, masks):
            raise KeyboardInterrupt

    env = gymnasium.make("trash_env:Trash-v0", opponent=Interrupted(), seat=0, rules="school", opening="draw")
    env.reset(seed=0)
    with pytest.raises(KeyboardInterrupt):
        env.step(0)
    with pytest.raises(trash_env.InputError, match="reset"):
        env.step(0)
    assert env.reset(seed=0)[1]["action_mask"].any()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda seen, masks: (seen / 14, masks),
        lambda seen, masks: (seen * np.nan, masks),
        lambda seen, masks: (seen + np.array([[0], [256]]), masks),
        lambda seen, masks: (seen - np.int8(1), masks),
        lambda seen, masks: (seen, masks / 2),
        lambda seen, masks: (seen, np.where(masks, 0, -np.inf)),
        lambda seen, masks: (seen, masks - np.int8(1)),
    ],
    ids=["normalised", "nan", "past int8", "shifted int8", "halved masks", "additive masks", "int8 masks"],
)
def test_a_player_is_given_only_what_an_environment_shows(spoil):
    step = trash_env.Batch(2, seed=0).reset()
    given = step.observation, step.action_mask
    np.testing.assert_equal(checked_decisions(given[0].astype(np.float32), given[1] != 0, 2), given)
    with pytest.raises(InputError, match=r"is impossible: entry \d+ cannot be"):
        checked_decisions(*spoil(*given), 2)

"""The vector env against Gymnasium's `SyncVectorEnv` of our single envs."""

import functools

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st
from tables import any_seed, seeded

import trash_env
from trash_env import InputError

ID, GAMES = "trash_env:Trash-v0", 3


class Lowest:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


any_settings = st.fixed_dictionaries(
    {
        "rules": st.sampled_from(["classic", "school", "family", "locked", ["locked", {"decks": 2}]]),
        "players": st.integers(1, 3),
        "layout": st.integers(1, 2),
        "opponent": st.sampled_from(["easy", Lowest(), ["random", "counter", Lowest()]]),
        "max_turns": st.sampled_from([2000, 6]),
        "max_episode_steps": st.sampled_from([None, 1, 5]),
        "encoding": st.sampled_from(["raw", "ranks", "ranks+rules"]),
        "reward": st.sampled_from(["outcome", "outcome", "luck_free", "regret"]),
        "skip_forced": st.booleans(),
        "mixed_layouts": st.sampled_from([False, True, "by_seat"]),
    }
)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert set(ours) == set(theirs)
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list | tuple) or (np.asarray(theirs).dtype.kind == "O" and theirs is not None):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    elif theirs is None:
        assert ours is None
    else:
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@seeded(60)
@given(any_settings, st.sampled_from(list(AutoresetMode)), any_seed)
def test_it_gives_what_sync_vector_env_gives(settings, mode, seed):
    ours = gymnasium.make_vec(ID, GAMES, autoreset_mode=mode, **settings)
    theirs = SyncVectorEnv([functools.partial(gymnasium.make, ID, **settings)] * GAMES, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode and ours.observation_space == theirs.observation_space
    random = np.random.default_rng(seed)

    def reset(seed, **options):
        assert_same(
            ours.reset(seed=seed, options=dict(options)), theirs.reset(seed=seed, options=dict(options))
        )

    reset(seed // 2)
    for _ in range(25):
        # Now and then an illegal action, which loses.
        actions = (random.random((GAMES, 12)) + ours.action_masks() * 0.9).argmax(axis=1)
        stepped = ours.step(actions)
        assert_same(stepped, theirs.step(actions))
        which = (stepped[2] | stepped[3]) & (mode is AutoresetMode.DISABLED) | (random.random(GAMES) < 0.05)
        if which.any():
            seeds = [None, 7, [None, 3, None], [4, 5, 6]][random.integers(4)]
            options = [{}, {"first": 0, "sizes": [1] * settings["players"]}][random.integers(2)]
            reset(seeds, **options, **({} if random.random() < 0.2 else {"reset_mask": which}))


def test_what_sync_vector_env_refuses_is_refused():
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(InputError, match="without reset_mask first"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset(seed=0)
    for mask in ([False, False], [1, 0], [True], None):
        with pytest.raises(InputError, match="reset_mask must be"):
            envs.reset(options={"reset_mask": mask})
    envs.step([0, 0])
    with pytest.raises(InputError, match="autoreset is off"):
        envs.step([0, 0])
    assert gymnasium.make_vec(ID, 2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_the_action_after_an_ending_may_be_anything():
    envs = gymnasium.make_vec(ID, 2, max_episode_steps=1)
    envs.reset(seed=0)
    envs.step([0, 0])
    assert not envs.step([-1, 99])[3].any()


@pytest.mark.parametrize(
    "make",
    [
        trash_env.env,
        functools.partial(trash_env.Batch, 1),
        trash_env.Game,
        functools.partial(gymnasium.make, ID),
        functools.partial(gymnasium.make_vec, ID, 1),
    ],
)
def test_an_unknown_keyword_is_a_type_error_in_the_words_that_torchrl_looks_for(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as refused:
        make(frameskip=1)
    assert isinstance(refused.value, InputError)

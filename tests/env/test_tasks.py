"""The keywords that shape a learner's task: encoding, reward, skip_forced, opponents and mixed_layouts."""

import copy
import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from tables import Highest, any_seed, any_table, highest, seeded, with_layout

import trash_agents
import trash_env
from trash_agents.solver import ExactValues
from trash_env import InputError, indexes, make_rules, rank_features

ID = "trash_env:Trash-v0"


def first_episodes(games, player="greedy", **settings):
    """For each game's first episode: the return, and the summed luck."""
    envs = gymnasium.make_vec(ID, games, **settings)
    policy = trash_agents.load(player, envs.rules, seed=0)
    observations, infos = envs.reset(seed=0)
    returns, luck, running = np.zeros(games), np.zeros(games), np.ones(games, bool)
    while running.any():
        observations, rewards, terminated, truncated, infos = envs.step(
            policy.act(observations, infos["action_mask"])
        )
        returns += rewards * running
        luck += infos.get("luck", 0) * running
        running &= ~(terminated | truncated)
    return returns, luck


def assert_mean(samples, known):
    assert abs(samples.mean() - known) < 4 * samples.std() / math.sqrt(len(samples)) + 1e-6


# encoding


def test_the_features_of_a_position_are_as_documented():
    position = {"rules": "locked", "layouts": ["A J ? ?", "? ? 3"], "discards": "9 4", "hand": "J"}
    features = rank_features(trash_env.observe_position(position)["observation"], "locked")
    assert (features.shape, features.dtype) == ((126,), np.float32)
    ranks, rest = features[:110].reshape(10, 11), features[110:]
    assert ranks[:5].tolist() == [
        [0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0],
        [0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1],
        [0, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0],
        [1, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1],
    ]
    seats = [8 / 46, 0.2, 0.4, 0, 0, 9 / 46, 0.2, 0.3, 0, 0]
    assert rest.tolist() == pytest.approx([0, 0, 1, 0, 2 / 46, 46 / 52, *seats])


@seeded(15)
@given(any_table, any_seed)
def test_every_env_gives_the_features_of_its_raw_observation(table, seed):
    raw, ranks = (trash_env.Batch(8, table, seed, encoding=each) for each in ("raw", "ranks"))
    aec, single = trash_env.env(table, encoding="ranks"), gymnasium.make(ID, rules=table, encoding="ranks")
    aec.reset(seed=seed)
    one, other, (seen, info) = raw.reset(), ranks.reset(), single.reset(seed=seed)
    for _ in range(25):
        np.testing.assert_equal(rank_features(one.observation, table), other.observation)
        np.testing.assert_equal(rank_features(info["raw_observation"], table), seen)
        assert single.observation_space.contains(seen)
        if aec.agents and not (aec.last()[2] or aec.last()[3]):
            np.testing.assert_equal(aec.last()[0]["observation"], other.observation[0])
            aec.step(int(highest(one.action_mask)[0]))
        one, other = (batch.step(highest(one.action_mask)) for batch in (raw, ranks))
        seen, _, terminated, _, info = single.step(info["action_mask"].argmax())
        if terminated:
            seen, info = single.reset()


# reward


@pytest.mark.parametrize("values", ["exact", "hard"])
def test_the_mean_luck_free_return_is_the_exact_value(values):
    settings = {"rules": "classic", "shrink": False, "seat": 0}
    outcomes, _ = first_episodes(2000, **settings)
    returns, luck = first_episodes(2000, reward="luck_free", values=values, **settings)
    np.testing.assert_allclose(returns + luck, outcomes, atol=1e-5)
    assert_mean(returns, 2 * 0.532423026 - 1)
    assert returns.var() < (1e-10 if values == "exact" else 0.01) * outcomes.var()


@pytest.mark.parametrize("players", [1, 3])
def test_the_luck_averages_to_nothing_for_a_poor_player_at_any_table(players):
    settings = {"rules": "family", "players": players, "layout": 2, "opponent": "easy", "skip_forced": True}
    outcomes, _ = first_episodes(1500, "random", **settings)
    returns, luck = first_episodes(1500, "random", reward="luck_free", **settings)
    np.testing.assert_allclose(returns + luck, outcomes, atol=1e-3)
    assert_mean(luck, 0)
    assert returns.var() < outcomes.var() / 2


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": "locked", "opponent": "easy"},
        {"rules": "school", "opponent": "draw-only", "skip_forced": True},
        {"rules": "family", "layout": 3, "locked_wilds": True, "starter": True, "opponent": Highest()},
        {"rules": "locked", "opening": "flip", "layout": 4, "max_turns": 12, "skip_forced": True},
        {"rules": "locked", "players": 1, "layout": 3},
    ],
)
def test_the_luck_of_a_run_of_cards_is_that_of_each_card_summed(settings):
    def luck(**values):
        envs = gymnasium.make_vec(ID, 60, reward="luck_free", **settings, **values)
        observations, infos = envs.reset(seed=0)
        player, found = trash_agents.load("easy", envs.rules, seed=0), []
        for _ in range(120):
            observations, *_, infos = envs.step(player.act(observations, infos["action_mask"]))
            found.append(infos["luck"])
        return found, envs.rules

    by_runs, rules = luck()
    by_cards, _ = luck(values=ExactValues(rules).control_variate())
    np.testing.assert_allclose(by_runs, by_cards, atol=1e-6)


def test_regret_is_what_the_move_gives_away_in_points():
    envs, judge = (
        gymnasium.make_vec(ID, 200, rules="locked", layout=4, reward="regret"),
        trash_agents.oracle("locked", layout=4),
    )
    observations, infos = envs.reset(seed=0)
    random, restarts, total = np.random.default_rng(0), np.zeros(200, bool), 0
    for _ in range(15):
        actions = (random.random((200, 12)) + infos["action_mask"] * 0.97).argmax(axis=1)
        worth = np.nan_to_num(judge.action_values(observations))
        expected = 100 * (worth[np.arange(200), actions] - worth.max(axis=1)) * ~restarts
        observations, rewards, restarts, _, infos = envs.step(actions)
        np.testing.assert_allclose(rewards, expected, atol=1e-4)
        total += rewards.sum()
    assert total < -100


# skip_forced


@seeded(20)
@given(any_table, any_seed)
def test_skipping_forced_decisions_changes_no_game(table, seed):
    table = with_layout(table, min(table["layout"], 3))

    def by_aec(skip):
        env, asked, returns = trash_env.env(table, skip_forced=skip), [], {}
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            returns[agent] = returns.get(agent, 0) + reward
            asked += [seen] * (not (terminated or truncated))
            env.step(None if terminated or truncated else highest(seen["action_mask"][None])[0])
        return [
            each["observation"].tolist() for each in asked if skip or each["action_mask"].sum() > 1
        ], returns

    choices, returns = by_aec(False)
    skipped = by_aec(True)
    # A game without any choice still asks once.
    assert (skipped[0] == choices or (not choices and len(skipped[0]) == 1)) and skipped[1] == returns

    batch, seen, total = trash_env.Batch(1, table, seed, skip_forced=True), [], 0
    step = batch.reset()
    while not step.done[0]:
        seen.append(step.observation[0].tolist())
        step = batch.step(highest(step.action_mask))
        total += step.rewards[0]
    assert seen == skipped[0] and total.tolist() == pytest.approx(
        [returns[agent] for agent in sorted(returns)]
    )


@pytest.mark.parametrize("players", [1, 2])
def test_the_vector_env_asks_only_for_choices_and_pays_the_same(players):
    settings = {"rules": "locked", "players": players, "layout": 5, "opponent": "easy"}
    np.testing.assert_equal(
        first_episodes(300, **settings), first_episodes(300, skip_forced=True, **settings)
    )
    envs = gymnasium.make_vec(ID, 300, skip_forced=True, autoreset_mode="SameStep", **settings)
    observations, infos = envs.reset(seed=0)
    for _ in range(40):
        # A game can be over before its first choice.
        assert (
            (infos["action_mask"].sum(axis=1) > 1) | (observations[:, indexes.AT_PHASE] == indexes.OVER)
        ).all()
        observations, *_, infos = envs.step(highest(infos["action_mask"]))


# opponents and layouts


class Counts:
    asked = 0

    def act(self, observations, masks):
        self.asked += len(masks)
        return highest(masks)


@pytest.mark.parametrize("games", [None, 40])
def test_a_new_opponent_plays_from_the_next_episode(games):
    old, new, other = Counts(), Counts(), Counts()
    settings = {"layout": 3, "opponent": old}
    env = gymnasium.make(ID, **settings) if games is None else gymnasium.make_vec(ID, games, **settings)

    def play(steps):
        for _ in range(steps):
            if np.all(env.step(env.action_masks().argmax(axis=-1))[2]) and games is None:
                env.reset()

    env.reset(seed=0)
    env.opponent = [new, other]
    assert env.opponent == (new, other)
    before = old.asked
    play(2)
    assert old.asked > before and not new.asked + other.asked
    play(400)
    before = old.asked
    play(50)
    assert old.asked == before and 0.2 < new.asked / other.asked < 5
    twin = copy.deepcopy(env)
    np.testing.assert_equal(
        twin.step(env.action_masks().argmax(axis=-1)), env.step(env.action_masks().argmax(axis=-1))
    )
    with pytest.raises(InputError, match="Unknown player"):
        env.opponent = "nobody"
    with pytest.raises(AttributeError):
        env.rules = make_rules("family")


def test_mixed_layouts_deal_every_size_evenly():
    envs = gymnasium.make_vec(ID, 5000, shrink=False, mixed_layouts=True)
    for seed in (0, None):
        sizes = envs.reset(seed=seed)[0][:, indexes.AT_SEATS + indexes.SIZE :: indexes.SEAT_WIDTH]
        assert (sizes[:, 0] == sizes[:, 1]).all()
        assert np.abs(np.bincount(sizes[:, 0], minlength=11)[1:] - 500).max() < 4 * math.sqrt(450)


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (gymnasium.make, {"values": "hard"}, "would be ignored"),
        (gymnasium.make, {"opponent": []}, "number of opponents"),
        (gymnasium.make, {"reward": "shaped"}, "Unknown reward"),
        (gymnasium.make, {"encoding": "rank"}, "Did you mean 'ranks'"),
        (gymnasium.make, {"skip_forced": "no"}, "True or False"),
        (gymnasium.make, {"opponents": "hard"}, "Did you mean 'opponent'"),
        (gymnasium.make, {"Reward": "regret"}, "exactly so"),
        (gymnasium.make, {"reward": "regret", "values": "exact", "players": 3}, "players"),
        (lambda _, **settings: trash_env.env(**settings), {"reward": "regret"}, "plays every seat"),
        (lambda _, **settings: trash_env.Batch(1, **settings), {"opponent": "hard"}, "plays every seat"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(make, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(ID, **settings)

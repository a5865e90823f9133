"""Lists of rules and of opponents, from which each game draws by its own seed."""

import itertools

import gymnasium
import numpy as np
import pytest
from tables import Highest, highest, play_batch, stacked

import trash_agents
import trash_env
from trash_env import Batch, InputError, indexes, make_rules, rank_features, rule_features, sample_rules
from trash_env.core.dealing import following_seeds
from trash_env.core.seeds import game_seeds
from trash_env.core.state import new_states

ID = "trash_env:Trash-v0"
TABLES = sample_rules(6, 0, players=2, layout=2)


def play(envs, count):
    """For each step, what it returned."""
    observations, infos = envs.reset(seed=5)
    steps = [(observations, 0 * infos["seat"], infos["illegal_move"], infos["illegal_move"], infos)]
    for _ in range(count):
        steps.append(envs.step(highest(steps[-1][4]["action_mask"])))
    return steps


def seed_after(seed, games):
    states = new_states(1, make_rules())
    states["seed"] = seed
    for _ in range(games):
        states["seed"] = following_seeds(states)
    return int(states["seed"][0])


def shares(drawn, count):
    return np.bincount(drawn, minlength=count) / len(drawn)


def test_a_list_of_one_gives_the_games_of_its_entry():
    np.testing.assert_equal(*(play_batch(Batch(9, rules, 3, layout=2)) for rules in ("family", ["family"])))
    settings = {"layout": 2, "opponent": ["easy", "counter"], "encoding": "ranks"}
    alone, listed = (gymnasium.make_vec(ID, 9, rules=rules, **settings) for rules in ("locked", ["locked"]))
    np.testing.assert_equal(play(alone, 40), play(listed, 40))
    assert listed.rules == (alone.rules,)


@pytest.mark.parametrize(("players", "skip_forced"), [(1, False), (2, True), (4, False)])
def test_each_game_of_a_batch_is_that_of_its_own_rules_and_seed_on_any_threads(players, skip_forced):
    tables = sample_rules(8, 1, players=players, layout=2)
    batch, threaded = (Batch(7, tables, 3, threads=count, skip_forced=skip_forced) for count in (1, 3))
    steps, entries = [batch.reset()], [batch.rule_index]
    for _ in range(120):
        steps.append(batch.step(highest(steps[-1].action_mask)))
        entries.append(batch.rule_index)
    np.testing.assert_equal(steps, play_batch(threaded, 120))
    assert len(np.unique(entries)) > 5
    for game, seed in enumerate(game_seeds(3, 7)):
        starts = [0, *(at for at, step in enumerate(steps) if step.done[game])]
        for number, (start, end) in enumerate(itertools.pairwise(starts)):
            own = Batch(1, tables[entries[start][game]], seed_after(seed, number), skip_forced=skip_forced)
            *during, last = play_batch(own, end - start)
            assert last.done[0] and last.rewards[0].tolist() == steps[end].rewards[game].tolist()
            np.testing.assert_equal(
                [step.observation[0] for step in during],
                [step.observation[game] for step in steps[start:end]],
            )


@pytest.mark.parametrize(
    "settings",
    [
        {"opponent": ["counter", "hard", Highest()]},
        {"opponent": "easy", "reward": "regret", "mixed_layouts": "by_seat"},
        {"opponent": "counter", "reward": "luck_free", "skip_forced": True},
    ],
)
def test_each_episode_is_that_of_its_own_rules_and_seed(settings):
    tables = [*sample_rules(3, 2, players=2, layout=3), make_rules("locked", layout=3)]
    steps, met = play(gymnasium.make_vec(ID, 6, rules=tables, **settings), 50), set()
    singles = [gymnasium.make(ID, rules=rules, **settings) for rules in tables]
    for game in range(6):
        number, ended = 0, True
        for observations, rewards, terminated, _, infos in steps:
            if ended:
                env = singles[infos["rule_index"][game]]
                (seen, info), reward, ended = env.reset(seed=seed_after(5 + game, number)), 0, False
                met.add(infos["rule_index"][game])
                number += 1
            else:
                seen, reward, ended, _, info = env.step(highest(info["action_mask"]))
            assert (seen.tolist(), ended) == (observations[game].tolist(), terminated[game])
            assert reward == pytest.approx(rewards[game], abs=1e-5)
    assert len(met) == len(tables)


def test_ranks_and_rules_is_the_ranks_encoding_at_the_lists_most_packs_and_then_the_rules():
    tables = [make_rules("locked"), make_rules("family", decks=2, wilds="J Q K", ace_finish=True, layout=2)]
    envs = gymnasium.make_vec(ID, 8, rules=tables, encoding="ranks+rules")
    batches = [Batch(8, tables, 0, encoding=name) for name in ("raw", "ranks+rules")]
    raw, encoded = (play_batch(batch)[-1].observation for batch in batches)
    observations, *_, infos = play(envs, 30)[-1]
    assert envs.observation_space.contains(observations)
    for rows in (
        zip(observations, infos["raw_observation"], infos["rule_index"], strict=True),
        zip(encoded, raw, batches[1].rule_index, strict=True),
    ):
        for features, seen, entry in rows:
            ranks = rank_features(seen, tables[entry], max_decks=2)
            assert features.tolist() == [*ranks, *rule_features(tables[entry])] and len(ranks) == 166
    env = trash_env.env("locked", encoding="ranks+rules")
    env.reset(seed=0)
    assert env.last()[0]["observation"][126:].tolist() == rule_features("locked").tolist()


def test_the_features_of_rules_are_as_documented_and_tell_every_option_apart():
    counts = [0, 1, 0, 0, 0, 0, 1, 0, 0]
    of_the_round = [6 / 8, 2 / 8, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1]
    the_rest = [0, 0, 1, 1, 0, 0.4, 0.2, 1, 0, 0]
    found = rule_features("family", layout=6, rounds_to_win=4)
    assert found.tolist() == pytest.approx(counts + of_the_round + the_rest)
    tables = sample_rules(500, 0, players=3, jokers=True, rounds_to_win=None)
    assert len({rule_features(rules).tobytes() for rules in tables}) == 500


def test_rules_and_opponents_are_drawn_by_their_weights():
    batch = Batch(8000, TABLES[:3], 0, rule_weights=[1, 0, 3])
    batch.reset()
    assert shares(batch.rule_index, 3).tolist() == [
        pytest.approx(0.25, abs=0.02),
        0,
        pytest.approx(0.75, abs=0.02),
    ]
    envs = gymnasium.make_vec(ID, 8000, players=3, opponent=["easy", "greedy"], opponent_weights=[4, 1])
    for weights, expected in ((None, 0.8), (np.array([0, 0.1]), 0)):
        if weights is not None:
            envs.opponent_weights = weights
        drawn = envs.reset(seed=0)[1]["opponents"]
        assert shares(drawn[drawn >= 0], 2)[0] == pytest.approx(expected, abs=0.015)
    envs.opponent = ["easy", "greedy", "counter"]
    assert envs.opponent_weights is None and envs.reset(seed=0)[1]["opponents"].max() == 2


def test_the_info_names_the_opponents_that_play_also_after_the_list_has_changed():
    class Noting(Highest):
        def act(self, observations, masks):
            asked.add(players.index(self))
            return super().act(observations, masks)

    players, asked = [Noting() for _ in range(4)], set()
    env = gymnasium.make(ID, players=3, layout=5, opponent=players)
    for seed in range(8):
        env.opponent = players
        asked.clear()
        first = info = env.reset(seed=seed)[1]
        env.opponent, ended = "easy", False
        env.opponent = ["easy"]
        while not ended:
            _, _, ended, _, info = env.step(highest(info["action_mask"]))
        assert info["opponents"].tolist() == first["opponents"].tolist()
        assert info["opponents"][info["seat"]] == -1 and set(info["opponents"].tolist()) == asked | {-1}


def test_a_player_for_other_rules_is_mentioned_once(caplog):
    gymnasium.make_vec(ID, 2, rules=TABLES, opponent=trash_agents.load("counter"))
    assert len(caplog.messages) == 1


def test_mixed_layouts_by_seat_draw_every_pair_of_sizes_up_to_each_games_own():
    tables = [{"layout": 2}, {"layout": 4}]
    envs = gymnasium.make_vec(ID, 8000, rules=tables, shrink=False, mixed_layouts="by_seat")
    for seed in (0, None):
        observations, infos = envs.reset(seed=seed)
        sizes = observations[:, indexes.AT_SEATS + indexes.SIZE :: indexes.SEAT_WIDTH] - 1
        assert sizes[infos["rule_index"] == 0].max() == 1
        assert shares(sizes[infos["rule_index"] == 1] @ [4, 1], 16) == pytest.approx(1 / 16, abs=0.016)


def test_reset_options_must_fit_every_entry():
    batch = Batch(20, ["classic", {"preset": "locked", "layout": 3}], 0)
    first = batch.reset(options={"sizes": [3, 1], "deck": stacked("")})
    assert (first.observation[:, indexes.AT_SEATS + indexes.SIZE] == 3).all() and batch.rule_index.any()
    with pytest.raises(InputError, match="from 1 to 3"):
        batch.reset(options={"sizes": [4, 1]})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": []}, "from 1 to 10,000"),
        ({"rules": ["classic"] * 10_001}, "from 1 to 10,000"),
        ({"rules": ["classic", "lockd"]}, r"rules\[1\]: .*Did you mean 'locked'"),
        ({"rules": ["classic", {"players": 3}]}, "one number of players"),
        ({"rules": TABLES, "rule_weights": [1]}, "one number for each set of rules"),
        ({"opponent": ["easy"] * 128}, "from 1 to 127"),
        ({"opponent": ["easy", "greedy"], "opponent_weights": [1, -1]}, "from 0 up"),
        ({"opponent": ["easy", "greedy"], "opponent_weights": [0, 0]}, "not all 0"),
        ({"opponent": ["easy", "greedy"], "opponent_weights": [1, float("nan")]}, "finite"),
        ({"opponent": ["easy", "greedy"], "opponent_weights": "12"}, "one number for each opponent"),
        ({"mixed_layouts": "unequal"}, "by_seat"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make_vec(ID, 2, **settings)

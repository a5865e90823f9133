"""Both trainers really learn."""

import numpy as np
import pytest
from networks import TINY, decisions
from tables import TAKE

import trash_agents
from trash_agents import solver
from trash_agents.sb3.vec_env import learners_of
from trash_agents.training.ppo import PpoTrainer
from trash_agents.training.recipe import read_recipe
from trash_env import make_rules


def chance_of_taking(policy):
    observations, masks = decisions(policy.rules)
    offered = masks[:, TAKE] == 1
    logits = policy.logits(observations[offered], masks[offered])
    return (1 / (1 + np.exp(logits[:, 0] - logits[:, TAKE]))).mean()


def test_ppo_learns_to_take_the_discard(tmp_path):
    # An untrained network's best move may be to take by chance, so this looks at its odds too.
    folder = trash_agents.train("ppo", tmp_path, steps=200_000, games=256, batch_size=1024, points=0)
    assert chance_of_taking(trash_agents.load(folder)) > 0.7
    assert (
        trash_agents.evaluate([folder, "medium"], matches=4000, seed=0, luck_free=False).standing()
        == "stronger"
    )


def test_lookahead_learns_to_place_wilds_better_than_counter_without_the_solver(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(solver.ExactValues, "__init__", None)
        folder = trash_agents.train("locked", tmp_path, steps=400_000, points=0)
    learner, counter = trash_agents.evaluate([folder, "counter"], "locked", 600, 0).players
    assert learner.marks.given_away < counter.marks.given_away / 3


def test_lookahead_learns_the_worth_of_a_weak_opponent(tmp_path):
    settings = {"steps": 100_000, "games": 128, "points": 0, "layout": 4, "shrink": False}
    folder = trash_agents.train("classic", tmp_path, opponents=["draw-only"], **settings)
    policy = trash_agents.load(folder)
    believed = policy.outcomes(decisions(policy.rules, 1, 0)[0])[0, 0, 0]
    assert believed > trash_agents.solve(policy.rules).round + 0.02


@pytest.mark.parametrize("trainer", ["lookahead", "ppo"])
@pytest.mark.parametrize(
    "table",
    [
        {"rules": "locked", "players": 1},
        {"rules": "school", "players": 6},
        {"rules": "family", "players": 3, "opening": "flip", "starter": True, "ace_finish": True},
    ],
)
def test_any_table_trains_against_a_mix(tmp_path, trainer, table):
    folder = trash_agents.train("classic", tmp_path, trainer=trainer, opponents="self,easy", **TINY, **table)
    policy = trash_agents.load(folder)
    assert policy.rules == make_rules(**table, layout=3)
    observations, masks = decisions(policy.rules)
    assert masks[np.arange(len(masks)), policy.act(observations, masks)].all()


def test_the_vec_env_pays_the_loser_and_reuses_no_buffer():
    env = PpoTrainer(read_recipe("ppo", {"games": 2048, "opponents": "greedy"})).model.env
    previous, rewards = env.reset(), []
    for _ in range(30):
        kept = previous.copy()
        observations, reward, done, infos = env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))
        assert np.array_equal(previous, kept) and not reward[~done].any()
        assert [("terminal_observation" in info) for info in infos] == done.tolist()
        previous = observations
        rewards += reward[done].tolist()
    assert set(rewards) == {-1, 1} and np.mean(rewards) < 0
    assert set(learners_of(env).seats) == {0, 1}

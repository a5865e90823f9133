"""Where the stock may run out: which values are exact, how good the others are, and who says so."""

import copy
import functools
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from tables import DRAW, TAKE, moments

import trash_agents
from trash_agents.advice import hint
from trash_agents.evaluation.review import review_game
from trash_agents.solver import estimates
from trash_agents.values import value_function
from trash_env import Batch, Game, make_rules
from trash_env.indexes import AT_RESTOCK, AT_SEATS

SCHOOL = make_rules("school")
TABLES = [
    SCHOOL,
    make_rules(wilds=[], layout=5, rounds_to_win=2),
    make_rules("family", wilds=[], jokers=False, shrink=False),
]


@functools.cache
def late_choices(rules, count=12):
    """Choices of players who only draw, with at most two cards in the stock or after a reshuffle."""
    found = []
    for seed in range(2000):
        late = [copy.copy(game) for game in moments(rules, seed, 0) if is_late_choice(game)]
        found += late[seed % 3 :][:1]
        if len(found) == count:
            return found
    raise AssertionError("too few rounds ran late")


def is_late_choice(game):
    if game.legal_moves() != [DRAW, TAKE]:
        return False
    return game.view().stock_size <= 2 or game.observe()["observation"][AT_RESTOCK:AT_SEATS].any()


def observations_of(games):
    return np.stack([game.observe()["observation"] for game in games])


def played_out(game, action, games=3000):
    """The mean and standard error of the mover's result after `action`, by greedy play in a `Batch`."""
    batch, bot = Batch.from_game(game, games, seed=1), trash_agents.load("greedy", game.rules)
    step, totals = batch.step(np.full(games, action)), np.zeros(games)
    going = np.ones(games, bool)
    while going.any():
        totals += going * step.rewards[:, game.seat]
        going &= ~step.done
        step = batch.step(bot.act(step.observation, step.action_mask))
    results = totals if game.rules.players == 1 else (totals + 1) / 2
    return results.mean(), results.std() / games**0.5


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_late_values_agree_with_independent_play_whatever_the_batch(rules):
    games, oracle = late_choices(rules, 6), trash_agents.oracle(rules)
    seen = observations_of(games)
    found, own_error = oracle.action_values(seen), 0.008
    assert not oracle.is_exact(seen).any()
    for game, row in zip(games, found, strict=True):
        for action in (DRAW, TAKE):
            mean, error = played_out(game, action)
            assert row[action] == pytest.approx(mean, abs=4 * np.hypot(error, own_error))
    np.testing.assert_array_equal(oracle.action_values(seen[::-1])[::-1], found)
    np.testing.assert_array_equal(oracle.action_values(seen[2]), found[2])
    assert oracle.values(seen)[:, 0].tolist() == found[:, TAKE].tolist()
    waiting = games[0].observe(1 - games[0].seat)["observation"]
    assert oracle.values(waiting)[1] == pytest.approx(found[0, TAKE])


@pytest.mark.parametrize("preset", ["classic", "school", "family", "locked"])
def test_ordinary_play_is_exact_and_a_network_never(preset):
    batch, bot = Batch(200, preset, seed=0), trash_agents.load("counter", preset)
    steps = [batch.reset()]
    for _ in range(60):
        steps.append(batch.step(bot.act(steps[-1].observation, steps[-1].action_mask)))
    seen = np.concatenate([step.observation for step in steps])
    assert trash_agents.oracle(preset).is_exact(seen).mean() > 0.995
    assert trash_agents.oracle(preset, policy="hard").is_exact(seen[:3]).tolist() == [False] * 3


def test_a_lone_player_whose_cards_lie_in_the_pile_needs_the_turns_that_play_takes():
    position = {"rules": {"players": 1, "wilds": [], "shrink": False}, "layouts": ["? ? 3"]}
    game = Game.from_position(position | {"discards": "A A A A 2 2 2 " + "4 5 6 7 8 9 10 J Q K " * 3})
    advice, (mean, error) = trash_agents.advise(game.position(), "greedy"), played_out(game, DRAW)
    assert advice.turns_left == pytest.approx(-mean, abs=6 * error) and "rollouts" in advice.judged_by


def test_noise_is_not_charged_as_regret():
    """Under these rules every slot is as good as another for a wild, and taking is never worse by much."""
    rules = make_rules(shrink=False)
    late = {
        "rules": {"shrink": False},
        "layouts": ["J J 3 4 5 6 7 ? ? ?", "J 2 3 4 5 6 7 ? ? ?"],
        "hand": "J",
    }
    late["discards"] = "A A A A 2 2 2 8 8 8 8 9 9 9 10 10 Q Q Q Q K K K K"
    seen, oracle = Game.from_position(late).observe()["observation"], trash_agents.oracle(rules)
    assert not oracle.is_exact(seen) and len(set(oracle.action_values(seen)[9:].tolist())) == 1
    found = trash_agents.oracle(SCHOOL).action_values(observations_of(late_choices(SCHOOL)))
    assert (found[:, TAKE] >= found[:, DRAW]).all()


def test_every_output_gives_the_estimate_and_calls_it_one(run):
    oracle = trash_agents.oracle(SCHOOL)
    games = late_choices(SCHOOL)
    found = oracle.action_values(observations_of(games))
    number = np.argmax((found[:, TAKE] - found[:, DRAW]) * (found[:, TAKE] < 0.45))
    game, (drawing, taking) = copy.copy(games[number]), found[number, :2]
    assert drawing + 0.02 < taking < 0.45

    advice = trash_agents.advise(game.position(), "solver")
    assert (advice.action, advice.winning_chance) == (TAKE, taking)
    assert "rollouts" in advice.judged_by and "exact" not in advice.judged_by and "estimates" in advice.reason
    assert hint(game, value_function(SCHOOL)) == (TAKE, advice.move.capitalize(), advice.reason)

    Path("late.json").write_text(json.dumps(game.position()))
    for play in ("steady", "perfect"):
        solved = trash_agents.solve(position="late.json", play=play)
        assert not solved.exact and solved.best.action == TAKE
        assert [each.match for each in solved.actions] == pytest.approx([drawing, taking], abs=0.01)
    assert "rollouts" in run("solve --position late.json")

    game.step(DRAW)
    assert review_game(game, value_function(SCHOOL)).moves[-1].regret == pytest.approx(taking - drawing)
    marks = trash_agents.mark_record(game)
    assert not marks.exact and "rollouts" in marks.values
    assert "rollouts" in run("evaluate draw-only easy --rules school --matches 20 --seed 1")


def test_the_reward_charges_the_oracles_regret():
    envs = gymnasium.make_vec("trash_env:Trash-v0", 20, rules=SCHOOL, opponent="draw-only", reward="regret")
    (seen, infos), oracle, estimated = envs.reset(seed=0), trash_agents.oracle(SCHOOL), 0
    for _ in range(22):
        choosing = infos["action_mask"][:, TAKE] != 0
        found = oracle.action_values(seen[choosing])
        estimated += (~oracle.is_exact(seen[choosing])).sum()
        seen, rewards, _, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        assert rewards[choosing] == pytest.approx(100 * (found[:, DRAW] - np.nanmax(found, axis=1)), abs=1e-4)
    assert estimated > 10


def test_luck_removal_needs_no_rollouts(monkeypatch):
    monkeypatch.delattr(estimates, "roll_out")
    found = trash_agents.evaluate(["draw-only", "easy"], SCHOOL, 2000, 0, marks=False, luck_free_matches=2000)
    raw = trash_agents.evaluate(["draw-only", "easy"], SCHOOL, 40_000, 1, luck_free=False).players[0]
    luck_free = found.players[0].luck_free
    assert abs(luck_free.mean - raw.mean) < 2 * np.hypot(luck_free.margin, raw.margin) < 0.05

"""`evaluate` against exact figures, and its promises about seats, threads and input."""

import json
import math
import threading
import tracemalloc

import numpy as np
import pytest
from tables import Highest

from trash_agents import evaluate, load, solve
from trash_agents.evaluation import plan
from trash_agents.evaluation.lineups import lineups
from trash_env import Game, IllegalMove, InputError, make_rules
from trash_env.core.seeds import game_seeds


def within_four_errors(score, expected):
    return abs(score.mean - expected) < 4 / 1.96 * score.margin


@pytest.mark.parametrize(
    ("bot", "options"), [("random", {}), ("medium", {"layout": 5, "next_first": "loser"})]
)
def test_simulated_win_rates_agree_with_the_exact_ones(bot, options):
    exact = solve(against=bot, **options).match_alternating
    greedy = evaluate(["greedy", bot], matches=40_000, seed=1, luck_free_matches=1000, **options).players[0]
    assert greedy.margin < 0.005 and within_four_errors(greedy, exact)
    assert greedy.luck_free.margin < 0.01 and within_four_errors(greedy.luck_free, exact)
    # 0.125 or so for two independent matches; paired deals do a little better.
    assert exact * (1 - exact) / 2 / greedy.luck_free.variance > 15


def test_two_thousand_matches_settle_the_gap_between_solver_and_counter():
    found = evaluate(["solver", "counter"], "locked", 2000, seed=1)
    solver, counter = found.players
    assert solver.luck_free.margin <= 0.0004 and within_four_errors(solver.luck_free, 0.504038003)
    assert 0.25 / 2 / solver.luck_free.variance > 3000
    assert found.verdict().startswith("solver is stronger than counter")
    assert found.verdict(1).startswith("counter is weaker than solver")
    assert found.ceiling.win_rate == pytest.approx(0.504038003, abs=1e-9)

    assert solver.marks.given_away == 0 and not solver.marks.costliest
    leaving, _, placing = counter.marks.kinds
    assert leaving.choices == 0 and 0 < placing.mistakes < placing.choices
    assert placing.given_away == pytest.approx(solver.luck_free.win_rate - 0.5, rel=0.01)
    worst = counter.marks.costliest[0]
    assert worst.kind == "placing a wild" and worst.view.hand.rank == "J" and worst.played != worst.best
    assert worst.cost == max(mistake.cost for mistake in counter.marks.costliest) > 0.01


def test_marks_explain_the_luck_free_result_when_only_one_side_errs():
    solver, careless = evaluate(["solver", "easy"], "locked", 200, seed=2, layout=3).players
    assert careless.marks.given_away == pytest.approx(solver.luck_free.win_rate - 0.5, abs=1e-9)
    assert careless.marks.given_away == pytest.approx(sum(kind.given_away for kind in careless.marks.kinds))


def test_every_deal_is_played_from_every_seat():
    """Replayed by hand with `Game`, including rounds that end before a player has moved."""
    rules, wins = make_rules("family", players=3, layout=1, shrink=False), np.zeros(3)
    habits = [max, min, min]
    for seed in game_seeds(5, 40).tolist():
        for rotation in range(3):
            game = Game(rules, seed)
            while not game.over:
                game.step(habits[(game.seat + rotation) % 3](game.legal_moves()))
            for seat in game.view().winners:
                wins[(seat + rotation) % 3] += 1 / len(game.view().winners)
    found = evaluate([Highest(), "draw-only", "draw-only"], rules, 119, seed=5, luck_free=False)
    assert found.matches == 120
    first, *others = (player.win_rate for player in found.players)
    assert [first, sum(others)] == pytest.approx([wins[0] / 120, wins[1:].sum() / 120])


@pytest.mark.parametrize(
    ("players", "rules"),
    [(["easy"], "family"), (["random", "medium"], "locked"), (["easy", "counter", "random"], "school")],
)
def test_luck_removal_replays_the_same_games(players, rules):
    raw = evaluate(players, rules, 90, seed=3, luck_free=False, layout=3)
    judged = evaluate(players, rules, 90, seed=3, luck_free_matches=60, layout=3)
    assert (raw.luck_free_matches, judged.luck_free_matches) == (0, 60)
    assert raw.players[0].luck_free is None and raw.values is None and judged.values
    assert [each.mean for each in judged.players] == pytest.approx([each.mean for each in raw.players])
    if len(players) > 1:
        assert sum(each.luck_free.win_rate for each in judged.players) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("players", [["medium"], ["greedy", "easy"], ["greedy", "easy", "random"]])
def test_a_networks_values_narrow_the_interval_around_the_same_mean(players):
    found = evaluate(players, "family", 30_000, seed=4, luck_free_matches=600, layout=2, decks=2)
    first = found.players[0]
    assert "network" in found.values and first.marks is None
    assert within_four_errors(first.luck_free, first.mean) and first.luck_free.variance < first.variance


def test_results_are_the_same_for_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(plan, "_RAW_GAMES", 100)
    monkeypatch.setattr(plan, "_ANALYSED_GAMES", 40)
    one, three = (
        evaluate(["solver", "random"], "locked", 1500, seed=6, threads=n, luck_free_matches=200, layout=3)
        for n in (1, 3)
    )
    assert one == three and one.to_json() == json.loads(json.dumps(three.to_json()))


def test_a_foreign_policy_is_called_from_one_thread_only(monkeypatch):
    class Watcher(Highest):
        def act(self, observations, masks):
            callers.add(threading.get_ident())
            return super().act(observations, masks)

    callers = set()
    monkeypatch.setattr(plan, "_RAW_GAMES", 20)
    found = evaluate([Watcher(), "greedy"], matches=200, threads=4, luck_free_matches=10, layout=2)
    assert callers == {threading.get_ident()} and found.players[0].name == "Watcher"


def test_ten_times_the_matches_take_no_more_memory():
    def peak(matches):
        tracemalloc.start()
        evaluate(["greedy", "random"], matches=matches, seed=0, luck_free=False, threads=1, layout=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)
    assert peak(500_000) < 1.05 * peak(50_000)


def test_truncated_matches_are_counted_as_ties():
    found = evaluate(["greedy", "random"], matches=200, seed=0, max_turns=3, luck_free_matches=100)
    assert found.matches == found.truncated == 200 and found.players[0].win_rate == 0.5


def test_a_lone_player_is_scored_by_turns():
    """With one slot and eight useful cards in 52, the first of them comes after 53/9 cards on average."""
    found = evaluate(["greedy"], matches=20_000, seed=0, layout=1, luck_free_matches=2000)
    player = found.players[0]
    assert within_four_errors(player, 53 / 9) and within_four_errors(player.luck_free, 53 / 9)
    assert math.isnan(player.win_rate) and player.to_json()["mean_turns"] == player.mean_turns
    assert "turns" in found.verdict()


def test_larger_tables_are_judged_against_a_fair_share():
    found = evaluate(
        ["greedy", "draw-only", "draw-only", "draw-only"], "school", 2000, seed=0, luck_free=False
    )
    assert found.verdict().startswith("greedy is stronger than draw-only") and "25%" in found.verdict()
    assert found.ceiling is None


class Stubborn:
    def act(self, observations, masks):
        return np.ones(len(masks), int)

    def values(self, observations):
        return np.full((len(observations), 2), np.nan)


@pytest.mark.parametrize(
    ("players", "settings", "message"),
    [
        ("greedy", {}, "list of 1 to 6"),
        ([], {}, "list of 1 to 6"),
        (["greedy"], {"rules": make_rules()}, "has 2 seats"),
        (["greedy", "gredy"], {}, "Did you mean 'greedy'"),
        (["greedy", 7], {}, "is none"),
        (["greedy"] * 2, {"matches": 0}, "matches must be"),
        (["greedy"] * 2, {"luck_free_matches": -1}, "luck_free_matches must be"),
        (["greedy"] * 2, {"names": ["one"]}, "one name for each"),
        (["greedy"] * 2, {"values": Stubborn()}, "must be finite"),
    ],
)
def test_bad_input_is_refused(players, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(players, **{"matches": 10} | settings)


@pytest.mark.parametrize("luck_free", [False, True])
def test_an_illegal_move_names_its_player(luck_free):
    with pytest.raises(IllegalMove, match="illegal for mule"):
        evaluate(["greedy", Stubborn()], matches=10, names=["greedy", "mule"], luck_free=luck_free)


def test_who_meets_whom():
    two, three = make_rules(), make_rules(players=3)
    assert [table[0] for table in lineups([], two)] == ["hard"] * 6
    assert ["mine", "easy", "easy"] in lineups(["mine"], three)
    assert lineups(["a", "b"], make_rules(players=1)) == [["a"], ["b"]]
    assert lineups(["a", "b", "c", "a"], two, round_robin=True) == [["a", "b"], ["a", "c"], ["b", "c"]]
    assert lineups(["a", "b"], three, round_robin=True) == [["a", "b", "b"], ["b", "a", "a"]]
    assert len(lineups([], two, round_robin=True)) == 8 * 7 // 2
    assert all("solver" not in table for table in lineups([], three, round_robin=True))


def test_a_player_that_knows_its_rules_plays_them():
    class Own(Highest):
        rules = make_rules("school", layout=2)

    for player in (Own(), load("greedy", Own.rules), load(Highest(), Own.rules, overlooks=0.5)):
        assert evaluate(["greedy", player], matches=2, luck_free=False).rules == Own.rules
        assert evaluate(["greedy", player], "locked", 2, luck_free=False).rules == make_rules("locked")

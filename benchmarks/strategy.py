"""Work out the strategy tables and picture of docs/results.md, and write them in. Takes minutes."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from trash_agents import evaluate, solve
from trash_agents.evaluation.intervals import RunningMoments
from trash_agents.evaluation.review import chances_now
from trash_agents.solver import ExactValues, solve_position
from trash_env import Game
from trash_env.core.actions import ACTION_NAMES
from trash_env.core.seeds import game_seeds

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
PICTURE = PAGE.parent / "images" / "catching-up.png"
SEED = 0

BETTER_LEFT = {"layouts": ["? " * 10, "? " * 9], "discards": ["K", "Q", "10"], "first": 1}
A_JACK = {"layouts": ["? ? 3 ?", "? 2 3 ?"], "discards": ["K"], "hand": "J"}


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def discards() -> str:
    bots = {"medium": "leaves one in four", "random": "leaves half", "easy": "leaves three in four"}
    rows = [["leaves one exactly when that is best", f"{solve(play='reply').match_alternating:.3%}"]]
    for bot, habit in (bots | {"draw-only": "leaves them all"}).items():
        rows.append([f"{habit} (`{bot}`)", f"{1 - solve(against=bot).match_alternating:.3%}"])
    return table(["a player who", "wins against `greedy`"], rows)


def better_left() -> str:
    actions = solve_position(BETTER_LEFT, "reply").actions
    rows = [[ACTION_NAMES[action], f"{round_:.3%}", f"{match:.3%}"] for action, round_, match in actions]
    return table(["action", "wins the round", "wins the match"], rows)


def jack() -> str:
    classic, locked = (solve_position(A_JACK | {"rules": rules}).actions for rules in ("classic", "locked"))
    rows = [
        [ACTION_NAMES[free.action], f"{free.round:.2%}", f"{fixed.round:.2%}"]
        for free, fixed in zip(classic, locked, strict=True)
    ]
    return table(["the jack goes to", "wins the round, `classic`", "wins the round, `locked`"], rows)


def locked_wilds() -> str:
    habits = {
        "greedy-random-wilds": "at random",
        "counter": "on the rank with the fewest unseen copies (`counter`)",
    }
    rows = [
        [habit, f"{solve('locked', 'reply', against=bot).match_alternating:.2%} (exact)"]
        for bot, habit in habits.items()
    ]
    score = evaluate(["solver", "greedy"], "locked", 10_000, SEED).players[0].best_estimate
    rows.insert(1, ["on the lowest open slot (`greedy`)", with_interval(score.mean, score.ci95, 2)])
    return table(["the opponent puts wilds", "best play wins"], rows)


def catching_up() -> str:
    found = solve()
    rows = []
    for behind, ahead in ((10, 9), (10, 7), (10, 5), (5, 4), (5, 2), (2, 1), (4, 1)):
        at = ahead - 1, behind - 1
        chances = 1 - found.round_table[at], 1 - found.match_table[at]
        rows.append([str(behind), str(ahead), *(f"{chance:.1%}" for chance in chances)])
    return table(["your slots", "the leader's", "you win the round", "you win the match"], rows)


def draw_catching_up(path: Path) -> None:
    chances = 100 * (1 - solve().match_table)
    figure = Figure((6.4, 3.8), dpi=130, layout="constrained")
    axes = figure.subplots()
    for gap in range(1, 5):
        leaders = np.arange(1, 11 - gap)
        line = chances[leaders - 1, leaders - 1 + gap]
        axes.plot(leaders, line, "o-", ms=4, label=f"{gap} behind")
    axes.set(xlabel="slots that the leader has left", ylabel="your chance of the match (%)", ylim=(0, 50))
    axes.invert_xaxis()
    axes.grid(color="#e4e7ea")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=4, loc="upper center")
    figure.savefig(path)


def greedy_move(game: Game) -> int:
    legal = game.legal_moves()
    return Game.TAKE if Game.TAKE in legal else legal[0]


def peek(game: Game, values: ExactValues, whole_round: bool) -> int:
    """Try each move, play on greedily to the end of the turn or the round, undo it all, and pick the best."""
    seat, start = game.seat, game.snapshot()

    def outcome(move: int) -> float:
        game.step(move)
        while game.legal_moves() != [Game.CONTINUE] and (whole_round or game.seat == seat):
            game.step(greedy_move(game))
        chance = chances_now(game, values)[seat]
        game.restore(start)
        return chance

    usual = greedy_move(game)
    return max(game.legal_moves(), key=lambda move: (round(outcome(move), 12), move == usual))


def peeking_score(deals: int, whole_round: bool, layout: int = 10) -> RunningMoments:
    """Counted raw: a peeker chooses among cards, so their luck no longer averages to zero."""
    moments, values = RunningMoments(), ExactValues(Game(layout=layout).rules)
    for seed in game_seeds(SEED, deals).tolist():
        wins = 0
        for peeker in (0, 1):
            game = Game(seed=seed, layout=layout)
            while not game.over:
                may_peek = game.seat == peeker and len(game.legal_moves()) > 1
                game.step(peek(game, values, whole_round) if may_peek else greedy_move(game))
            wins += peeker in game.view().winners
        moments.add(np.array([wins / 2]))
    return moments


def peeking() -> str:
    rows = []
    for reach, deals in (("turn", 200), ("round", 100)):
        moments = peeking_score(deals, whole_round=reach == "round")
        rows.append(
            [
                f"to the end of the {reach}",
                str(2 * deals),
                with_interval(moments.mean, moments.share_interval(), 1),
            ]
        )
    return table(["looks ahead", "matches", "wins against `greedy`"], rows)


def with_interval(rate: float, interval: tuple[float, float], places: int) -> str:
    low, high = (f"{100 * end:.{places}f}" for end in interval)
    return f"{rate:.{places}%} ({low} to {high})"


TABLES: dict[str, Callable[[], str]] = {
    make.__name__: make for make in (discards, better_left, jack, locked_wilds, catching_up, peeking)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to work out")
    page = PAGE.read_text("utf-8")
    for name in parser.parse_args().only:
        made = TABLES[name]()
        print(made, end="\n\n", flush=True)
        page = re.sub(rf"(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1\n{made}\n\n\2", page, flags=re.DOTALL)
    PAGE.write_text(page, "utf-8")
    draw_catching_up(PICTURE)


if __name__ == "__main__":
    main()

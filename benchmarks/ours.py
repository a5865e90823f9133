"""The measures of trash-env. speed.py runs each in a process of its own."""

import itertools
import multiprocessing
import random
from typing import Any

import gymnasium
import numba
import numpy as np
from timing import GAMES, Work, aec_play, answer, gymnasium_play

import trash_agents
import trash_env
from trash_env.core import engine
from trash_env.core.state import States, new_states
from trash_env.indexes import OVER


def batch(games: int = GAMES, players: int = 2) -> Work:
    environment = trash_env.Batch(games, players=players, seed=0)
    bot = trash_agents.load("random", environment.rules, seed=0)
    step = environment.reset()
    # Games that start together deal together at first, which real use soon leaves behind.
    for _ in range(30):
        step = environment.step(bot.act(step.observation, step.action_mask))

    def work() -> int:
        nonlocal step
        step = environment.step(bot.act(step.observation, step.action_mask))
        return games

    return work


def batch_alone(games: int, threads: int) -> Work:
    """`Batch` without the bot, which has one thread: it replays random actions chosen beforehand."""
    environment, bot = trash_env.Batch(games, seed=0, threads=threads), trash_agents.load("random", seed=0)
    step, script = environment.reset(), []
    for _ in range(150):
        script.append(bot.act(step.observation, step.action_mask))
        step = environment.step(script[-1])

    def work() -> int:
        environment.reset(seed=0)
        for actions in script:
            environment.step(actions)
        return games * len(script)

    return work


def two_processes(games: int) -> Work:
    """`batch_alone` with half of the games in each."""
    ours, theirs = multiprocessing.Pipe()

    def serve() -> None:
        half = batch_alone(games // 2, 1)
        while theirs.recv():
            theirs.send(half())

    multiprocessing.get_context("fork").Process(target=serve, daemon=True).start()
    half = batch_alone(games // 2, 1)

    def work() -> float:
        ours.send(True)
        return half() + ours.recv()

    return work


def aec() -> Work:
    return aec_play(trash_env.env())


def single() -> Work:
    def choose(info: dict[str, Any]) -> int:
        legal = info["action_mask"].nonzero()[0]
        return legal[int(random.random() * len(legal))]

    return gymnasium_play(gymnasium.make("Trash-v0", opponent="greedy"), choose)


def cartpole() -> Work:
    return gymnasium_play(gymnasium.make("CartPole-v1"), lambda _: int(random.random() * 2))


def game() -> Work:
    def work() -> int:
        match = trash_env.Game(seed=random.getrandbits(32))
        while not match.over:
            match.step(random.choice(match.legal_moves()))
        return len(match.moves)

    return work


def vector(
    rules: Any = "classic", players: int = 2, opponent: str = "greedy", reward: str = "outcome"
) -> Work:
    """A number for `rules` stands for a sample of that many."""
    rules = trash_env.sample_rules(rules, 0, players=players) if isinstance(rules, int) else rules
    envs = gymnasium.make_vec(
        "Trash-v0", GAMES, rules=rules, players=players, opponent=opponent, reward=reward
    )
    bot = trash_agents.load("random", seed=0, players=players)
    observations, infos = envs.reset(seed=0)

    def work() -> int:
        nonlocal observations, infos
        observations, _, terminated, _, infos = envs.step(bot.act(observations, infos["action_mask"]))
        # The step after an ending only restarts the game.
        return GAMES - int(np.count_nonzero(terminated))

    return work


def ppo() -> Work:
    import torch

    from trash_agents.training.ppo import PpoTrainer
    from trash_agents.training.recipe import Recipe

    torch.set_num_threads(1)
    # A plain MLP that is asked at every decision, as the peer's is.
    ppo = {"policy": "mlp", "encoding": "raw", "skip_forced": False, "mixed_layouts": False}
    ppo |= {"hidden": [64, 64], "batch_size": 4096, "epochs": 2, "entropy": 0}
    trainer = PpoTrainer(Recipe.parse({"trainer": "ppo", "opponents": "random", "device": "cpu", "ppo": ppo}))

    def work() -> int:
        trainer.update(0, 1.0)
        return trainer.steps_per_update

    return work


def trainer() -> Work:
    import torch

    from trash_agents.training.loop import trainer_for
    from trash_agents.training.recipe import read_recipe

    torch.set_num_threads(1)
    default, numbers = trainer_for(read_recipe("classic", {"device": "cpu"})), itertools.count()

    def work() -> int:
        default.update(next(numbers), 0.5)
        return default.steps_per_update

    work()
    return work


def evaluate(threads: int = 1, matches: int = 131_072) -> Work:
    def work() -> int:
        return trash_agents.evaluate(
            ["greedy", "greedy"], "classic", matches, 0, luck_free=False, threads=threads
        ).matches

    trash_agents.evaluate(["greedy", "greedy"], matches=2, luck_free=False, threads=1)
    return work


def precision(rules: str, players: int, score: str, deals: int) -> Work:
    """Of `hard`'s win rate against `counter`. The unit is one over the variance of that estimate."""
    lineup, seeds = ["hard", *["counter"] * (players - 1)], itertools.count(random.getrandbits(32))

    def work(matches: int = deals * players) -> float:
        settings = {"luck_free_matches": matches} if score == "luck_free" else {"luck_free": False}
        found = trash_agents.evaluate(lineup, rules, matches, next(seeds), threads=1, **settings).players[0]
        return deals / (found.luck_free or found).variance

    return work


@numba.njit
def _greedy_matches(states: States, matches: int) -> int:
    game = states[0]
    for _ in range(matches):
        engine.start_next_game(game)
        while game.phase != OVER:
            legal = engine.legal_bits(game)
            engine.play(game, engine.lowest_bit(legal >> 1) + 1 if legal > 1 else 0)
    return matches


def bare_loop() -> Work:
    """Greedy against itself inside one compiled loop, with no observations."""
    states = new_states(1, trash_env.make_rules())
    _greedy_matches(states, 1)
    return lambda: _greedy_matches(states, 10_000)


if __name__ == "__main__":
    environments = (batch, batch_alone, two_processes, aec, single, cartpole, game, vector, ppo, trainer)
    answer({each.__name__: each for each in (*environments, evaluate, precision, bare_loop)})

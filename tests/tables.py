"""Tables and games for the tests of the environment."""

import random
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import trash_env

SAMPLES = Path(__file__).parent / "samples"
PRESETS = ("classic", "school", "family", "locked")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "JOKER")
DRAW, TAKE = 0, 1

_SWITCHES = ("shrink", "jokers", "locked_wilds", "ace_finish", "starter", "keep_top", "last_turn")
CHOICES = dict.fromkeys(_SWITCHES, (False, True)) | {
    "players": range(1, 7),
    "decks": (1, 2, 3),
    "layout": range(1, 11),
    "rounds_to_win": (None, None, None, 1, 2, 3, 10),
    "wilds": ((), ("J",), ("Q",), ("K",), ("J", "Q"), ("J", "K"), ("Q", "K"), ("J", "Q", "K")),
    "opening": ("draw", "flip"),
    "reveal": ("none", "in_place", "rearrange"),
    "next_first": ("winner", "loser", "rotate"),
}


def _playable(options):
    playable = options | {"decks": max(options["decks"], options["players"] // 4 + 1)}
    rounds = playable.pop("rounds_to_win")
    return playable | (
        {"rounds_to_win": min(rounds, options["layout"])} if rounds and options["shrink"] else {}
    )


any_table = st.fixed_dictionaries({key: st.sampled_from(each) for key, each in CHOICES.items()}).map(
    _playable
)
any_seed = st.integers(0, 2**64 - 1)
any_appetite = st.sampled_from((0, 0.5, 1))


def random_table(generator):
    return _playable({key: generator.choice(each) for key, each in CHOICES.items()})


def seeded(examples):
    """Hypothesis settings that try the same cases on every run."""
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )


def pick(legal, generator, appetite=0.5):
    """A random legal move. `appetite` is the chance of taking a usable discard; at 0 stocks run out."""
    if legal == [DRAW, TAKE]:
        return TAKE if generator.random() < appetite else DRAW
    return generator.choice(legal)


def moments(rules, seed, appetite=0.5, limit=None, **settings):
    """Yield one `Game` before each move of random play, and at its end."""
    game, generator = trash_env.Game(rules, seed, **settings), random.Random(seed)
    yield game
    while not game.over and len(game.moves) != limit:
        game.step(pick(game.legal_moves(), generator, appetite))
        yield game


def highest(masks):
    """The highest legal action: a policy that takes every usable discard and needs no randomness."""
    return 11 - np.argmax(np.asarray(masks)[..., ::-1], axis=-1)


class Highest:
    def act(self, observations, masks):
        return highest(masks)


def stacked(top, rules="classic", **options):
    """A whole deck that begins with the ranks in the string `top`."""
    copies = trash_env.make_rules(rules, **options).copies
    rest = [rank for rank, count in zip(RANKS, copies, strict=True) for _ in range(count)]
    for rank in top.split():
        rest.remove(rank)
    return top.split() + rest


def play_aec(env):
    """Play `highest` to the end. Returns all that `last` showed, as plain data."""
    shown = []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        shown.append((agent, seen["observation"].tobytes(), reward, terminated, truncated, info))
        env.step(None if terminated or truncated else highest(seen["action_mask"]))
    return shown


def play_batch(batch, count=60):
    """That many steps of `highest`, after the reset's."""
    steps = [batch.reset()]
    for _ in range(count):
        steps.append(batch.step(highest(steps[-1].action_mask)))
    return steps


def with_layout(options, layout):
    """The same rules on a smaller layout."""
    rounds = {"rounds_to_win": min(options["rounds_to_win"], layout)} if "rounds_to_win" in options else {}
    return options | {"layout": layout} | rounds

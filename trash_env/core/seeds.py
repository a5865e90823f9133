"""Random numbers from a key (SplitMix64), so that a game depends on its seed and on nothing else."""

import secrets

import numpy as np

from trash_env.support.arrays import Int8s, Seeds
from trash_env.support.intrinsics import non_negative
from trash_env.support.jit import inlined, subroutine
from trash_env.support.settings import count_between

MAX_SEED = 2**64 - 1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_GAME_STRIDE = np.uint64(0xD1B54A32D192ED03)

# What a key is derived for. A shuffle uses its round's number, from 0.
NEXT_GAME, LEARNER_SEAT, NOISE, HIDDEN_CARDS, OUTCOMES, LAYOUT_SIZE, LUCK_SAMPLE, RULE_SET = range(-1, -9, -1)


def checked_seed(seed: object) -> int:
    """The seed as an int. For None, a fresh one that JSON and JavaScript hold exactly."""
    return secrets.randbits(53) if seed is None else count_between(seed, 0, MAX_SEED, "seed")


def game_seeds(seed: int, count: int, start: int = 0) -> Seeds:
    """Seeds for games `start` onward. Game 0 has `seed` itself, and nearby seeds share no game."""
    return np.uint64(seed) + np.arange(start, start + count, dtype=np.uint64) * _GAME_STRIDE


@inlined
def derive(key: np.uint64, label: int) -> np.uint64:
    """64 random bits, different for each key and label."""
    bits = key + np.uint64(np.int64(label) * 2 + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, count: int) -> int:
    """A uniform choice out of at most 256, by the high bits."""
    return np.int64(((bits >> np.uint64(8)) * np.uint64(count)) >> np.uint64(56))  # type: ignore[return-value]


@subroutine
def shuffle(cards: Int8s, start: int, stop: int, key: np.uint64) -> None:
    """Fisher-Yates on cards[start:stop]. Three choices share one random word; the bias is under 1e-10."""
    last = stop - start - 1
    for done in range(1, last + 1, 3):
        bits = derive(key, done)
        for step in range(3):
            if done + step <= last:
                here, there = (
                    non_negative(start + done + step),
                    non_negative(start + below(bits, done + step + 1)),
                )
                cards[here], cards[there] = cards[there], cards[here]
                bits = (bits >> np.uint64(8)) * np.uint64(done + step + 1) << np.uint64(8)

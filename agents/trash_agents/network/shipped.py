"""The shipped `hard`: one network for any rules and any number of players, made by the recipe `hard`."""

import functools
from pathlib import Path

from trash_agents.network.policy_file import PolicyFile

HARD = Path(__file__).with_name("hard.safetensors")


@functools.cache
def hard_file() -> PolicyFile:
    return PolicyFile.read(HARD)

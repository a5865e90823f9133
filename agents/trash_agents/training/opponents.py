"""Who an opponent is. A path says nothing about that: a file can be replaced, or moved."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile
from trash_agents.players.factories import source_files
from trash_agents.players.loading import FACTORY, policy_path
from trash_agents.training.recipe import SELF, Recipe
from trash_env.errors import InputError
from trash_env.support.files import read_bytes
from trash_env.support.settings import canonical

Digests = dict[str, str]
"""From a player as it was named to a digest of its content. A built-in player has none."""


def opponents_of(recipe: Recipe) -> list[str]:
    """Whoever a run meets: in training, and for the learning curve."""
    met = [*recipe.opponents, *[recipe.progress.against] * bool(recipe.progress.points)]
    return [name for name in met if canonical(name) != SELF]


def digests(players: Iterable[str]) -> Digests:
    """A player that cannot be read gets none; loading it will say why."""
    found = {}
    for player in dict.fromkeys(players):
        try:
            parts = [hashlib.sha256(part).digest() for part in _content(player)]
        except (InputError, OSError):
            continue
        if parts:
            found[player] = f"sha256:{hashlib.sha256(b''.join(parts)).hexdigest()}"
    return found


def identity(player: str, known: Mapping[str, str]) -> str:
    """The same text for the same player, wherever its file lies."""
    return known.get(player) or canonical(player)


def _content(player: str) -> Iterator[bytes]:
    if path := policy_path(player):
        yield from _policy_content(path)
    elif (factory := FACTORY.fullmatch(player)) and (files := source_files(factory[1])):
        yield player.encode()
        yield from (file.read_bytes().replace(b"\r\n", b"\n") for file in files)


def _policy_content(path: Path) -> Iterator[bytes]:
    try:
        policy = PolicyFile.read(path)
    except InputError:
        yield read_bytes(path, MAX_POLICY_BYTES)
        return
    # Only what decides its moves: the notes on its training hold a time in seconds.
    yield policy.info.model_dump_json(exclude={"training"}, exclude_defaults=True).encode()
    yield from (policy.weights[name].tobytes() for name in sorted(policy.weights))

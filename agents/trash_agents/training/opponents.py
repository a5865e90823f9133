"""Who an opponent is. A file is known by its content, since it can be replaced or moved; the rest by name."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyFile
from trash_agents.players.loading import FACTORY, policy_path
from trash_agents.training.recipe import SELF, Recipe
from trash_env.errors import InputError
from trash_env.support.files import read_bytes
from trash_env.support.settings import canonical

Digests = dict[str, str]
"""From a file as it was named to a digest of its content."""


def opponents_of(recipe: Recipe) -> list[str]:
    """Whoever a run meets: in training, and for the learning curve."""
    met = [*recipe.opponents, *[recipe.progress.against] * bool(recipe.progress.points)]
    return [name for name in met if canonical(name) != SELF]


def digests(players: Iterable[str]) -> Digests:
    """A file that cannot be read gets none; loading it will say why."""
    found = {}
    for player in dict.fromkeys(players):
        with contextlib.suppress(InputError):
            if path := policy_path(player):
                parts = b"".join(hashlib.sha256(part).digest() for part in _content(path))
                found[player] = f"sha256:{hashlib.sha256(parts).hexdigest()}"
    return found


def is_factory(player: str) -> bool:
    return bool(FACTORY.fullmatch(player)) and policy_path(player) is None


def identity(player: str, known: Mapping[str, str]) -> str:
    """The same text for the same player, wherever its file lies. A stored digest of a factory is not used."""
    return player if is_factory(player) else known.get(player) or canonical(player)


def _content(path: Path) -> Iterator[bytes]:
    try:
        policy = PolicyFile.read(path)
    except InputError:
        yield read_bytes(path, MAX_POLICY_BYTES)
        return
    # Only what decides its moves: the notes on its training hold a time in seconds.
    yield policy.info.model_dump_json(exclude={"training"}, exclude_defaults=True).encode()
    yield from (policy.weights[name].tobytes() for name in sorted(policy.weights))

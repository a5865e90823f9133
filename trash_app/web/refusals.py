"""Refusals in words for a parent. The answer keeps the precise cause too, for programs."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from trash_agents.players.loading import Resolved
from trash_env import InputError
from trash_env.formats.record import RECORD_FORMAT
from trash_env.support.versions import RECORD

NO_MATCH = "This is not a saved Trash match."
DAMAGED = "This saved match is damaged or cut off, so it cannot be opened."
NEWER = "This match was saved by a newer version of Trash. Upgrade trash-env to open it."
TOO_LONG = "This saved match is too long to be opened here: the limit is {:,} moves."
TOO_FEW_CARDS = (
    "There are too few cards for so many players, and a round might never end. "
    "Under House rules, raise “Packs of cards” or set it to Automatic."
)


class Explained(InputError):
    def __init__(self, cause: str, plain: str) -> None:
        super().__init__(cause)
        self.plain = plain


@contextlib.contextmanager
def explained(plain: str | Callable[[InputError], str | None]) -> Iterator[None]:
    """Give these words to any refusal inside that has none yet."""
    try:
        yield
    except Explained:
        raise
    except InputError as error:
        words = plain if isinstance(plain, str) else plain(error)
        if words is None:
            raise
        raise Explained(str(error), words) from None


def about_rules(error: InputError) -> str | None:
    """The one refusal that New game's own choices can meet."""
    return TOO_FEW_CARDS if "lock for ever" in str(error) else None


def about_unreadable(data: bytes) -> str:
    """For a file that is no JSON. Without its zero bytes, UTF-16 shows the mark too."""
    return DAMAGED if RECORD_FORMAT.encode() in data.replace(b"\0", b"") else NO_MATCH


def about_record(record: dict[str, Any]) -> str:
    if record.get("format") != RECORD_FORMAT:
        return NO_MATCH
    version = record.get("version")
    return NEWER if isinstance(version, int) and version > RECORD.version else DAMAGED


def about_own_policy(name: str, player: Resolved, players: int) -> str:
    sizes = player.table_sizes or (player.rules.players if player.rules else players,)
    seats = " or ".join(map(str, sizes))
    trouble = "cannot be used here" if players in sizes else f"plays only with {seats} at the table"
    return f"Hard is played by {name}, which {trouble}. Choose Easy or Medium instead."

"""The matches, kept across restarts.

SQLite, because a commit survives a killed server without waiting for the disk, and two servers can share it.
"""

import json
import os
import secrets
import sqlite3
import sys
import time
from pathlib import Path
from typing import Any

import platformdirs

from trash_app.console import plain
from trash_app.web.match import Match
from trash_env import InputError
from trash_env.support.files import parse_json, user_path

DATA_VARIABLE = "TRASH_ENV_DATA_DIR"
MAX_MATCHES = 200

# `used` orders the rows, which a clock that is set back would not.
_SCHEMA = """CREATE TABLE IF NOT EXISTS matches (
    id TEXT PRIMARY KEY, revision INTEGER, used INTEGER, saved_at REAL, summary TEXT, saved TEXT)"""
_WRITE = "REPLACE INTO matches VALUES (?, ?, (SELECT coalesce(max(used), 0) + 1 FROM matches), ?, ?, ?)"


class Missing(InputError):
    """There is no such match."""


def data_folder() -> Path:
    return user_path(os.environ.get(DATA_VARIABLE) or platformdirs.user_data_dir("trash-env"))


class Store:
    """The `limit` matches that were last changed. Use it from one thread at a time."""

    def __init__(self, folder: Path, limit: int = MAX_MATCHES) -> None:
        self._path = folder / "matches.sqlite"
        self._limit = limit
        self._open: dict[str, Match] = {}
        self.on_disk = True
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._database = _connect(self._path)
        except (OSError, sqlite3.Error) as error:
            self._go_on_in_memory(error)

    def add(self, match: Match) -> str:
        """Keep a new match, and give its id."""
        match_id = secrets.token_hex(8)
        self.save(match_id, match)
        self._run(
            "DELETE FROM matches WHERE id NOT IN (SELECT id FROM matches ORDER BY used DESC LIMIT ?)",
            self._limit,
        )
        kept = {row[0] for row in self._run("SELECT id FROM matches")}
        self._open = {key: each for key, each in self._open.items() if key in kept}
        return match_id

    def get(self, match_id: str) -> Match:
        rows = self._run("SELECT revision FROM matches WHERE id = ?", match_id)
        if not rows:
            raise Missing(f"There is no such match. Only the last {self._limit} are kept.")
        # Another server may have played on.
        if match_id not in self._open or self._open[match_id].revision != rows[0][0]:
            [(text,)] = self._run("SELECT saved FROM matches WHERE id = ?", match_id)
            self._open[match_id] = Match.from_saved(parse_json(text.encode(), "the saved match"))
        return self._open[match_id]

    def save(self, match_id: str, match: Match) -> None:
        self._open[match_id] = match
        summary, saved = json.dumps(match.summary()), json.dumps(match.saved(), separators=(",", ":"))
        self._run(_WRITE, match_id, match.revision, time.time(), summary, saved)

    def summaries(self) -> list[dict[str, Any]]:
        """Newest first."""
        rows = self._run("SELECT id, saved_at, summary FROM matches ORDER BY used DESC")
        return [{"id": key, "saved_at": saved_at, **json.loads(summary)} for key, saved_at, summary in rows]

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if not self.on_disk:
                raise
            self._database.close()
            self._go_on_in_memory(error)
            return self._run(statement, *values)

    def _go_on_in_memory(self, error: Exception) -> None:
        notice = f"Matches cannot be kept in {self._path} ({error}), so they last until the server stops."
        print(plain(notice), file=sys.stderr)
        self.on_disk = False
        self._database = _connect(":memory:")
        for match_id, match in list(self._open.items()):
            self.save(match_id, match)


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
    except sqlite3.Error:
        database.close()
        raise
    return database

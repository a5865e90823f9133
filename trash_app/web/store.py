"""The matches, kept across restarts.

SQLite, because a commit survives a killed server without waiting for the disk, and two servers can share it.
"""

import contextlib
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
from trash_app.web.match import AUTOMATIC, Match
from trash_app.web.refusals import DAMAGED, explained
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
    """Of each status, the `limit` matches that were last changed. Use it from one thread at a time.

    So no number of untouched deals, replays or finished matches pushes out an unfinished one.
    """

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
        self._renew_summaries()

    def add(self, match: Match) -> str:
        """Keep a new match, and give its id."""
        match_id = secrets.token_hex(8)
        self.save(match_id, match)
        return match_id

    def get(self, match_id: str) -> Match:
        rows = self._run("SELECT revision FROM matches WHERE id = ?", match_id)
        if not rows:
            raise Missing(f"There is no such match. Only the last {self._limit} of each kind are kept.")
        # Another server may have played on.
        if match_id not in self._open or self._open[match_id].revision != rows[0][0]:
            [(text,)] = self._run("SELECT saved FROM matches WHERE id = ?", match_id)
            self._open[match_id] = _opened(text)
        return self._open[match_id]

    def save(self, match_id: str, match: Match) -> None:
        self._open[match_id] = match
        summary, saved = json.dumps(match.summary()), json.dumps(match.saved(), separators=(",", ":"))
        before = self._run("SELECT summary FROM matches WHERE id = ?", match_id)
        self._run(_WRITE, match_id, match.revision, time.time(), summary, saved)
        if not before or json.loads(before[0][0])["status"] != match.status:
            self._forget_oldest(match.status)

    def summaries(self) -> list[dict[str, Any]]:
        """Newest first."""
        rows = self._run("SELECT id, saved_at, summary FROM matches ORDER BY used DESC")
        return [{"id": key, "saved_at": saved_at, **json.loads(summary)} for key, saved_at, summary in rows]

    def close(self) -> None:
        self._database.close()

    def _forget_oldest(self, status: str) -> None:
        for summary in [each for each in self.summaries() if each["status"] == status][self._limit :]:
            self._run("DELETE FROM matches WHERE id = ?", summary["id"])
            self._open.pop(summary["id"], None)

    def _renew_summaries(self) -> None:
        """Release 1 noted neither house rules nor automatic deals. A repeated table is taken for one."""
        dealt = []
        for old in self.summaries():
            if "house_rules" in old:
                continue
            for (text,) in self._run("SELECT saved FROM matches WHERE id = ?", old["id"]):
                with contextlib.suppress(InputError):
                    match = _opened(text)
                    summary, table = match.summary(), (match.game.rules, match.game.names, match.players)
                    if match.status == "new":
                        summary["status"] = AUTOMATIC if table in dealt else "new"
                        dealt.append(table)
                    self._run("UPDATE matches SET summary = ? WHERE id = ?", json.dumps(summary), old["id"])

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


def _opened(text: str) -> Match:
    with explained(DAMAGED):
        return Match.from_saved(parse_json(text.encode(), "the saved match"))


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
    except sqlite3.Error:
        database.close()
        raise
    return database

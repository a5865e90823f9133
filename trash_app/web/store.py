"""The matches, kept across restarts.

SQLite, because a commit survives a killed server without waiting for the disk, and two servers can share it.
"""

import contextlib
import hashlib
import json
import os
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Any

import platformdirs

from trash_app.console import plain, say
from trash_app.web.match import AUTOMATIC, Match
from trash_app.web.refusals import DAMAGED, explained
from trash_env import InputError
from trash_env.support.files import parse_json, user_path

DATA_VARIABLE = "TRASH_ENV_DATA_DIR"
MAX_UNTOUCHED_DEALS = 200
_MOST_OPEN = 64
_OWN_REPLAY = "-replay"

# `used` orders the rows, which a clock that is set back would not.
_SET_UP = """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS matches (
    id TEXT PRIMARY KEY, revision INTEGER, used INTEGER, saved_at REAL, summary TEXT, saved TEXT);
CREATE INDEX IF NOT EXISTS by_use ON matches (used)"""
_WRITE = "REPLACE INTO matches VALUES (?, ?, (SELECT coalesce(max(used), 0) + 1 FROM matches), ?, ?, ?)"
_DROP_OLDEST = """DELETE FROM matches WHERE id IN (SELECT id FROM matches
    WHERE revision = 0 AND json_extract(summary, '$.status') = ? ORDER BY used DESC LIMIT -1 OFFSET ?)"""
_FAILURES = (OSError, sqlite3.Error)


class Missing(InputError):
    """There is no such match."""


def data_folder() -> Path:
    return user_path(os.environ.get(DATA_VARIABLE) or platformdirs.user_data_dir("trash-env"))


class Store:
    """Every match, but only the last `limit` deals that nobody asked for or touched.

    What cannot be written waits in memory, and is tried again with each change. Use one thread at a time.
    """

    def __init__(self, folder: Path, limit: int = MAX_UNTOUCHED_DEALS) -> None:
        self._path = folder.absolute() / "matches.sqlite"
        self._limit = limit
        self._database: sqlite3.Connection | None = None
        self._open: dict[str, Match] = {}
        self.unsaved: dict[str, Match] = {}
        self.on_disk = True
        """Whether the last write worked."""
        self._renew_summaries()

    def add(self, match: Match, replay_of: str | None = None) -> str:
        """Keep a new match, and give its id. A replay replaces an earlier one of the same match or record.

        The replay of a kept match is a part of it: it is not listed, and is deleted with it.
        """
        if replay_of:
            match_id = replay_of + _OWN_REPLAY
        elif match.is_replay:
            match_id = hashlib.blake2b(json.dumps(match.record()).encode(), digest_size=8).hexdigest()
        else:
            match_id = secrets.token_hex(8)
        self.save(match_id, match)
        return match_id

    def get(self, match_id: str) -> Match:
        if match_id in self.unsaved:
            return self.unsaved[match_id]
        match = self._open.get(match_id)
        # Another server may have played on.
        changed = "SELECT saved FROM matches WHERE id = ? AND revision != ?"
        for (text,) in self._read(changed, match_id, match.revision if match else -1):
            match = _opened(text)
        if match is None:
            raise Missing("There is no such match. It may have been deleted.")
        self._keep_open(match_id, match)
        return match

    def save(self, match_id: str, match: Match) -> None:
        self._keep_open(match_id, match)
        self.unsaved.pop(match_id, None)
        self.unsaved[match_id] = match
        self._save_waiting()
        if self.on_disk and match.status == AUTOMATIC:
            self._write(_DROP_OLDEST, AUTOMATIC, self._limit)

    def delete(self, match_id: str) -> None:
        ids = (match_id, match_id + _OWN_REPLAY)
        self._write("DELETE FROM matches WHERE id IN (?, ?)", *ids)
        if self._read("SELECT id FROM matches WHERE id = ?", match_id):
            raise InputError("The match cannot be deleted just now: the disk may be full or read-only.")
        for each in ids:
            self._open.pop(each, None)
            self.unsaved.pop(each, None)

    def summaries(self) -> list[dict[str, Any]]:
        """Newest first."""
        self._save_waiting()
        waiting = [(key, time.time(), match.summary()) for key, match in reversed(self.unsaved.items())]
        rows = self._read("SELECT id, saved_at, summary FROM matches ORDER BY used DESC")
        kept = [(key, saved_at, json.loads(text)) for key, saved_at, text in rows if key not in self.unsaved]
        return [
            {"id": key, "saved_at": saved_at, **summary}
            for key, saved_at, summary in waiting + kept
            if not key.endswith(_OWN_REPLAY)
        ]

    def close(self) -> None:
        self._save_waiting()
        self._disconnect()

    def _keep_open(self, match_id: str, match: Match) -> None:
        self._open.pop(match_id, None)
        self._open[match_id] = match
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]

    def _save_waiting(self) -> None:
        for match_id, match in list(self.unsaved.items()):
            summary, saved = json.dumps(match.summary()), json.dumps(match.saved(), separators=(",", ":"))
            self._write(_WRITE, match_id, match.revision, time.time(), summary, saved)
            if not self.on_disk:
                return
            del self.unsaved[match_id]

    def _renew_summaries(self) -> None:
        """Some note neither house rules nor automatic deals. A repeated table is taken for such a deal."""
        dealt = []
        for old in self.summaries():
            if "house_rules" in old:
                continue
            with contextlib.suppress(InputError):
                match = self.get(old["id"])
                summary, table = match.summary(), (match.game.rules, match.game.names, match.players)
                if match.status == "new":
                    summary["status"] = AUTOMATIC if table in dealt else "new"
                    dealt.append(table)
                self._write("UPDATE matches SET summary = ? WHERE id = ?", json.dumps(summary), old["id"])

    def _write(self, statement: str, *values: object) -> None:
        try:
            self._run(statement, *values)
        except _FAILURES as error:
            if self.on_disk:
                say(plain(f"Matches cannot be kept in {self._path} for now ({error})."), stderr=True)
            self.on_disk = False
        else:
            self.on_disk = True

    def _read(self, statement: str, *values: object) -> list[Any]:
        with contextlib.suppress(*_FAILURES):
            return self._run(statement, *values)
        # The usual connection writes an index of its log. This one also reads a full or read-only disk.
        with contextlib.suppress(*_FAILURES):
            has_log = self._path.with_suffix(".sqlite-wal").exists()
            address = f"{self._path.as_uri()}?mode=rw&immutable={int(not has_log)}"
            with contextlib.closing(sqlite3.connect(address, timeout=0, uri=True)) as database:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                return database.execute(statement, values).fetchall()
        return []

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            if self._database is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(
                    self._path, timeout=1, isolation_level=None, check_same_thread=False
                )
                self._database.executescript(_SET_UP)
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


def _opened(text: str) -> Match:
    with explained(DAMAGED):
        return Match.from_saved(parse_json(text.encode(), "the saved match"))

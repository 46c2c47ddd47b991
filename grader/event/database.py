"""The event's SQLite file. A transaction that has returned is on the disk."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from grader.errors import Refusal

Result = TypeVar("Result")

MIGRATIONS = [
    [
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value)",
        """CREATE TABLE teams (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, baseline INTEGER NOT NULL,
            members TEXT NOT NULL DEFAULT '[]', token_hash TEXT UNIQUE,
            final_entry INTEGER REFERENCES entries, UNIQUE (name_key, baseline))""",
        """CREATE TABLE entries (
            id INTEGER PRIMARY KEY, receipt TEXT NOT NULL UNIQUE, team INTEGER NOT NULL REFERENCES teams,
            received REAL NOT NULL, file_name TEXT NOT NULL, digest TEXT NOT NULL, public_score REAL,
            withdrawn INTEGER NOT NULL DEFAULT 0)""",
        "CREATE INDEX entries_of_team ON entries (team, digest)",
        # Kept apart, so that reading the board does not page through every upload.
        """CREATE TABLE contents (
            entry INTEGER PRIMARY KEY REFERENCES entries, public_metrics TEXT NOT NULL,
            predictions BLOB NOT NULL, upload BLOB NOT NULL)""",
    ],
    [
        # A merged team has several tokens. Those from schema 1 have no salt, and so cannot be shown.
        "CREATE TABLE tokens (hash TEXT PRIMARY KEY, team INTEGER NOT NULL REFERENCES teams, salt TEXT)",
        "INSERT INTO tokens SELECT token_hash, id, NULL FROM teams WHERE token_hash IS NOT NULL",
        "UPDATE teams SET token_hash = NULL",  # SQLite cannot drop a unique column
        """UPDATE teams SET members =
            (SELECT json_group_array(json_object('name', value)) FROM json_each(teams.members))""",
        "ALTER TABLE teams ADD COLUMN removed INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE entries ADD COLUMN practice INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX standing_entries ON entries (team) WHERE NOT withdrawn AND NOT practice",
        "CREATE TABLE ended_visits (id TEXT PRIMARY KEY)",
    ],
]
"""The statements that lead to each schema version. Only ever append."""


class Database:
    """One connection, shared by the server's threads in turn. Other processes may use the file too."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        try:
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            # No write-ahead log: a rollback journal stays readable on a full disk and on shared folders.
            for pragma in ["synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON"]:
                self.all(f"PRAGMA {pragma}")
            self._migrate(path)
        except sqlite3.Error as error:
            raise Refusal(
                f"{path} cannot be opened: {error}. Check the disk, or restore a backup."
            ) from error

    def _migrate(self, path: Path) -> None:
        with self.transaction():
            version = self.all("PRAGMA user_version")[0][0]
            if version > len(MIGRATIONS):
                raise Refusal(f"{path} is from a newer Glitchlab (schema {version}). Upgrade this one.")
            for number, statements in enumerate(MIGRATIONS[version:], version + 1):
                for statement in [*statements, f"PRAGMA user_version = {number}"]:
                    self.all(statement)

    def all(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    def one(self, statement: str, *values: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.all(statement, *values)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and no other writer in between."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def share_transaction(self, write: Callable[[], Result]) -> Result:
        """Run `write` in one transaction with those of other threads, so that a rush waits for the disk once.

        `write` may raise a `Refusal`, but only before it changes anything. Any other error undoes them all.
        """
        outcome: Future[Result] = Future()
        self._waiting.append((write, outcome))
        with self._lock:
            if not outcome.done():
                self._write_all([self._waiting.popleft() for _ in range(len(self._waiting))])
        return outcome.result()

    def _write_all(self, batch: list[tuple[Callable[[], Any], Future[Any]]]) -> None:
        results: list[Any] = []
        try:
            with self.transaction():
                for write, _ in batch:
                    try:
                        results.append(write())
                    except Refusal as refusal:
                        results.append(refusal)
        except Exception as error:
            results = [error] * len(batch)
        for (_, outcome), result in zip(batch, results, strict=True):  # only now that it is on the disk
            if isinstance(result, Exception):
                outcome.set_exception(result)
            else:
                outcome.set_result(result)

    def setting(self, name: str) -> Any:
        row = self.one("SELECT value FROM settings WHERE name = ?", name)
        return row and row["value"]

    def set(self, name: str, value: Any) -> None:
        self.all("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    @property
    def revision(self) -> tuple[int, int]:
        """Changes whenever this process or another has written."""
        return self._connection.total_changes, self.one("PRAGMA data_version")[0]

    def back_up(self, path: Path) -> None:
        with self._lock, closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

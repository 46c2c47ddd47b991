"""The rules in force. They follow edits of challenge.toml, except any that would make the event unfair.

Closing shows the private scores, and nothing can take that back. So the database remembers the deadline, and
a slip in the file can neither close the event nor reopen it.
"""

import sqlite3
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.errors import Refusal
from grader.event.database import Database
from grader.event.rules import Rules, update_rules


class Schedule:
    def __init__(self, folder: Path, database: Database) -> None:
        self._folder = folder
        self._db = database
        self._rules = Rules.read(folder)
        self._stamp: tuple[float, ...] | None = None
        self.ignored = ""
        """What challenge.toml says that is not in force, and why. For the organiser."""

    @property
    def rules(self) -> Rules:
        """While the file is half-written or wrong, the last good ones hold. Not for use in a transaction."""
        with suppress(OSError, sqlite3.Error):
            if self._file_stamp() != self._stamp:
                with self._db.transaction():
                    self._follow_file()
        return self._rules

    @property
    def notice(self) -> str:
        """What the organiser must be told: an edit that is ignored, or a time that may be mistyped."""
        doubt = self.rules.doubt(time.time())  # first, since asking for the rules reads any edit
        return f"{self.ignored}\n{doubt}".strip()

    def _file_stamp(self) -> tuple[float, ...]:
        """When the file was last written or replaced, and what else shows a change."""
        status = (self._folder / "challenge.toml").stat()
        return max(status.st_mtime, status.st_ctime), status.st_size, status.st_ino

    def _follow_file(self) -> None:
        stamp = self._file_stamp()
        try:
            written = Rules.read(self._folder)
        except Refusal as refusal:
            self.ignored = f"{refusal}\nThe rules stay as they were."
            self._stamp = stamp
            return
        remembered = self._db.setting("deadline")  # None if it was never stored, and "" for no deadline
        objection = self._objection(written, remembered, edited=stamp[0])
        if objection:
            kept = Rules(remembered or None)
            fits = not (written.opens and kept.closed(written.opens.timestamp()))
            self._rules = replace(written, deadline=kept.deadline, start=written.start if fits else None)
            self.ignored = (
                f"The deadline in challenge.toml is ignored, and stays {remembered or 'unset'}. {objection}"
            )
        else:
            self._rules = written
            self.ignored = ""
        self._stamp = stamp  # only now, since other threads take no lock to compare it
        if remembered != (self._rules.deadline or ""):
            self._db.set("deadline", self._rules.deadline or "")

    def _objection(self, written: Rules, remembered: str | None, edited: float) -> str:
        if (written.deadline or "") == remembered:
            return ""
        if remembered and self.revealed and Rules(remembered).closed() and not written.closed():
            return "The private scores have been shown. To reopen all the same, use the Organiser page."
        query = """SELECT MAX(received) FROM entries JOIN teams ON teams.id = team
            WHERE NOT baseline AND NOT practice"""
        last_entry = self._db.one(query)[0]
        # A database of schema 1 remembers no deadline. If all its entries came in time, it really has closed.
        was_running = last_entry if remembered is None and last_entry else max(edited, last_entry or 0)
        if written.closed(min(was_running, time.time())):
            return f"{written.deadline} had already passed. To close early, use the Organiser page."
        return ""

    @property
    def revealed(self) -> bool:
        return bool(self._db.setting("revealed"))

    def note_revealed(self) -> None:
        """Remember that private scores were shown, because reopening after that is unfair."""
        if not self.revealed:
            with suppress(sqlite3.Error):  # a full disk must not hide the final board
                self._db.set("revealed", 1)

    def move(self, start: str | None, deadline: str | None, reopen: bool = False) -> None:
        """Set both times. This never closes the event."""
        wanted = Rules(deadline, start)
        current = self.rules
        if wanted.closed() and deadline != current.deadline:
            raise Refusal(f"{deadline} has passed. To end the event, use the button that closes it now.")
        if current.closed() and not wanted.closed() and self.revealed and not reopen:
            raise Refusal(
                "The private scores have been shown. To reopen the event all the same, tick the box."
            )
        self._write(start, deadline)

    def close_now(self) -> None:
        """The deliberate step that shows everyone the private scores."""
        rules = self.rules
        if not rules.closed():
            now = rules.local(time.time())
            try:
                closed = Rules(f"{now:%Y-%m-%d %H:%M:%S} {rules.zone}")
            except Refusal:  # in the hour that comes twice
                closed = Rules(f"{Rules().local(time.time()):%Y-%m-%d %H:%M:%S} UTC")
            began = rules.opens and not closed.closed(rules.opens.timestamp())
            self._write(rules.start if began else None, closed.deadline)

    def _write(self, start: str | None, deadline: str | None) -> None:
        with self._db.transaction():
            self._db.set("deadline", deadline or "")
            update_rules(self._folder, start=start, deadline=deadline)
            self._follow_file()

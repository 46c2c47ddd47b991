"""What the web pages and the API share: the event, who is asking, and the handling of an upload."""

import sqlite3
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress

from flask import abort, current_app, request

from grader.errors import Refusal
from grader.event.board import Board
from grader.event.receipt import Receipt, receipt
from grader.event.store import Event, OverQuota
from grader.event.teams import Team

UPLOADS_A_MINUTE = 60


class Site:
    def __init__(self, event: Event) -> None:
        self.event, self.board = event, Board(event)
        self._attempts: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=UPLOADS_A_MINUTE))
        self._lock = threading.Lock()

    def accept_upload(self, team: Team) -> Receipt:
        """Score and store the request's `file`."""
        # Counted per team, never per address: a whole classroom may share one.
        with self._lock:
            attempts, now = self._attempts[team.id], time.monotonic()
            if len(attempts) == attempts.maxlen and now - attempts[0] < 60:
                raise OverQuota(f"That is over {UPLOADS_A_MINUTE} uploads in a minute. Wait, then try again.")
            attempts.append(now)
        entry, report = self.event.submit(team, *uploaded_file())
        return receipt(self.event, team, entry, report, repeat=report is None)

    def note_if_revealed(self, closed: bool) -> None:
        """Remember that private scores were shown, because reopening after that is unfair."""
        if closed and not self.event.db.setting("revealed"):
            with suppress(sqlite3.Error):  # a full disk must not hide the final board
                self.event.db.set("revealed", 1)


def site() -> Site:
    return current_app.extensions["glitchlab"]


def uploaded_file() -> tuple[bytes, str]:
    if not (file := request.files.get("file")):
        raise Refusal('No file came. Send it as the multipart field "file".')
    return file.read(), file.filename or "upload"


def found(thing: object) -> None:
    if not thing:
        abort(404, "There is nothing at this address.")

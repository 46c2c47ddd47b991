"""The HTTP server: waitress, made to note when a request arrived, and to drop connections that stall."""

import gc
import logging
import socket
import sqlite3
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from waitress import wasyncore
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer
from waitress.task import WSGITask

from grader.errors import Refusal
from grader.event.site import ARRIVED
from grader.event.store import Event
from grader.event.web import create_app

MOST_CONNECTIONS = 1000

THREADS = 48
"""Most of them wait for the disk, and those that wait together share one write."""

LAST_SECONDS = 1.5
"""For this long before the deadline, a rush is only taken in. Scoring it would delay the reading."""


@contextmanager
def sole_server(folder: Path) -> Iterator[None]:
    """Two servers could hold different answers. The system frees the lock however the process ends."""
    with ExitStack() as stack:
        try:
            lock = sqlite3.connect(folder / "private" / "serve.lock", timeout=0, isolation_level=None)
            stack.callback(lock.close)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Refusal(
                    f"{folder} is already being served. Stop that `glitchlab serve` first."
                ) from error
            raise Refusal(
                f"Cannot write in {folder / 'private'} ({error}). Check its permissions."
            ) from error
        yield


class _Discarded(OverflowableBuffer):
    """Counts the bytes of a body that is too large, and keeps none."""

    def __init__(self, length: int) -> None:
        super().__init__(0)
        self._length = length

    def append(self, data: bytes) -> None:
        self._length += len(data)

    def __len__(self) -> int:
        return self._length


class _Request(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        self.arrived = time.time()
        # Read to its end, because a browser that is cut off shows no answer. The application refuses it.
        body: Any = self.body_rcv
        too_large = max(self.content_length, self.body_bytes_received) > self.adj.largest_kept
        if too_large and not isinstance(body.buf, _Discarded):
            kept = body.buf
            body.buf = _Discarded(len(body.buf))
            kept.close()
        return consumed


class _Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        return super().get_environment() | {ARRIVED: self.request.arrived}

    def execute(self) -> None:
        self.channel.server.let_the_rush_in()
        super().execute()


class _Channel(HTTPChannel):
    parser_class = _Request
    task_class = _Task

    def writable(self) -> bool:
        # A worker sends its own answer. Offering to help while it holds the lock would spin, and starve it.
        if not self.outbuf_lock.acquire(blocking=False):
            return False
        self.outbuf_lock.release()
        return super().writable()


def _connection_limit() -> int:
    """As many as the system lets a process open, each with a file for its upload."""
    if sys.platform == "win32":
        return 500  # what select() can watch there
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_CONNECTIONS + 100
    if 0 < soft < wanted:
        soft = min(wanted, hard) if hard > 0 else wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return min(MOST_CONNECTIONS, (soft - 100) // 2) if soft > 0 else MOST_CONNECTIONS


class Server(TcpWSGIServer):
    channel_class = _Channel

    def __init__(self, event: Event, listener: socket.socket) -> None:
        app = create_app(event)
        self.site = app.extensions["glitchlab"]
        settings = Adjustments(
            connection_limit=_connection_limit(),
            threads=THREADS,
            backlog=4096,
            recv_bytes=262_144,
            max_request_body_size=2**40,
            clear_untrusted_proxy_headers=False,  # see `create_app`
        )
        settings.largest_kept = app.config["MAX_CONTENT_LENGTH"]
        address = (listener.family, listener.type, listener.proto, listener.getsockname())
        super().__init__(app, _sock=listener, adj=settings, bind_socket=False, sockinfo=address)
        logging.getLogger("waitress.queue").setLevel("ERROR")  # expected when a class submits at once

    def _last_seconds(self) -> float:
        """The time to the deadline if that is within `LAST_SECONDS`, or else 0."""
        closes = self.site.event.rules.closes
        left = closes.timestamp() - time.time() if closes else 0
        return left if 0 < left < LAST_SECONDS else 0

    def let_the_rush_in(self) -> None:
        if self.task_dispatcher.active_count > 2:
            time.sleep(self._last_seconds())

    def handle_accept(self) -> None:
        """Everyone who is waiting, and not one for each round of the loop."""
        while (before := len(self._map)) < self.adj.connection_limit:
            super().handle_accept()
            if len(self._map) == before:
                return

    def _make_room(self) -> None:
        """When nearly full, drop stalled connections: those of the address that holds most, oldest first."""
        excess = len(self._map) - int(0.6 * self.adj.connection_limit)
        if excess > 0:
            moment_ago = time.time() - 1
            idle = [
                each
                for each in self.active_channels.values()
                if not each.requests and each.creation_time < moment_ago
            ]
            held = Counter(each.addr[0] for each in idle)
            for channel in sorted(idle, key=lambda each: (-held[each.addr[0]], each.last_activity))[:excess]:
                channel.handle_close()

    def _keep_house(self) -> None:
        """Report a slip in the rules. While nobody is waiting, work out what the next boards will need."""
        event = self.site.event
        board = self.site.board
        reported = ""
        while True:
            closed = event.rules.closed()
            notice = event.schedule.notice
            if notice not in ("", reported):
                print(notice, file=sys.stderr, flush=True)
            reported = notice
            with suppress(sqlite3.Error, Refusal):  # a request that meets the same will say so
                for row in [] if closed or self._is_busy() else board.finals():
                    if not self._is_busy():
                        board.score_final(row)
            time.sleep(2)

    def _is_busy(self) -> bool:
        return self.task_dispatcher.active_count > 0

    def run(self) -> None:
        gc.freeze()  # or each collection during a rush would walk through all the imported modules
        threading.Thread(target=self._keep_house, daemon=True).start()
        try:
            while True:
                self._make_room()
                wasyncore.loop(timeout=0.25, use_poll=True, map=self._map, count=1)
                if len(self.task_dispatcher.queue) > THREADS and not self._last_seconds():
                    time.sleep(0.02)  # each round visits every connection, and the workers need the processor
        except KeyboardInterrupt:
            self.task_dispatcher.shutdown()

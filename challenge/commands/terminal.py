"""All that a command prints passes through here, so that no name in a file can steer the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from grader.errors import escape_controls


class _Escaping:
    """A stream that writes control characters out as text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        line = text.removeprefix("\r")  # a progress bar starts with this, to draw itself again
        self._stream.write(text.removesuffix(line) + escape_controls(line))
        return len(text)

    def isatty(self) -> bool:
        return False  # so that libraries leave out their colours

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def escaping_controls() -> Iterator[None]:
    with redirect_stdout(_Escaping(sys.stdout)), redirect_stderr(_Escaping(sys.stderr)):
        yield

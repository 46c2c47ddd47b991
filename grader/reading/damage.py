"""Turns whatever a file format's library raises into one refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.errors import Refusal


@contextmanager
def refusing(message: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a library written in Rust is not even an Exception
        raise Refusal(message) from error

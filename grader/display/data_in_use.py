"""Which data this process holds: real, simulated or both.

An array does not say where it came from, so nobody can tell what a plain matplotlib or seaborn call drew.
It can only have come from the data that was loaded or simulated before. All of that is recorded here, and
never forgotten: once anything has been simulated, a plain drawing is no longer presumed to be real.
"""

from collections.abc import Iterator
from contextlib import contextmanager

_recorded: set[str | None] = set()
_presumed: set[str | None] = set()


def record(data: str | None) -> None:
    """Note that "real" or "simulated" data is now at hand, or with `None` data that could be either."""
    global _presumed
    _recorded.add(data)
    if _presumed != {data}:
        _presumed = set(_recorded)


def declare(data: str | None) -> None:
    """Take the user's word for what is drawn next, until other data is recorded. `None` is no data at all.

    Their word that it is real does not outweigh a simulation.
    """
    global _presumed
    if data is not None:
        record(data)
    if data != "real":
        _presumed = {data}


@contextmanager
def unrecorded() -> Iterator[None]:
    """Around the loading of what is not data, such as a machine's design."""
    global _recorded, _presumed
    before = set(_recorded), set(_presumed)
    try:
        yield
    finally:
        _recorded, _presumed = before


def is_all_simulated() -> bool:
    """Whether something has been simulated, and no real data loaded."""
    return "simulated" in _recorded and "real" not in _recorded


def presumed() -> set[str | None]:
    """The kinds of data that a plain drawing may show."""
    return set(_presumed)

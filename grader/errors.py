"""The error that users are meant to read, and the phrases that it is made of."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

# Control characters but tab and newline, those that reverse the text after them, and undecodable bytes.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Refusal(ValueError):
    """Input that cannot be used. The message says what was found, where, and what to do.

    Examples
    --------
    >>> from challenge import open_challenge
    >>> from grader import Refusal
    >>> try:
    ...     open_challenge("glitches-sim").grade(["Blip"] * 100)
    ... except Refusal as refusal:
    ...     print(refusal)
    The submission has the shape (100,), but there are 2,201 test rows.
    Predict every row of the test table, in its order.
    """

    def __str__(self) -> str:
        return escape_controls("\n".join(map(str, self.args)))

    def _render_traceback_(self) -> list[str]:
        # IPython prints this in place of a traceback through the kit's own code.
        return [str(self)]


def escape_controls(text: str) -> str:
    """The text with whatever a terminal would obey written out, as Python writes it. Lines stay lines."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def abbreviate(value: object, width: int = 60) -> str:
    """A user's text made fit for a message: short, and without control characters."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value)[: width + 1])
    return text if len(text) <= width else text[:width] + "…"


def listing(values: Iterable[object], most: int = 3) -> str:
    """The first few values, with an ellipsis if there are more."""
    first = [abbreviate(value, 140) for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", …" if len(first) > most else "")


def counted(number: int, singular: str, plural: str = "") -> str:
    """`1 row`, `2,201 rows`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    by_lower_case = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word[:100].casefold(), by_lower_case, n=1, cutoff=0.5)
    return by_lower_case[close[0]] if close else None

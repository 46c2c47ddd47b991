"""A picture in a student's answer, made safe to put on a page, or the reason why it is left out."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from grader.display.blocks import Sentences
from grader.display.messages import as_html

MOST_BYTES = 10 * 10**6
"""Of one picture. A phone's photograph fits."""
MOST_PIXELS = 60 * 10**6
MOST_IN_ANSWER = 12
MOST_BYTES_IN_ANSWER = 20 * 10**6

_FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]


@dataclass(frozen=True)
class Picture:
    caption: str
    """Where it comes from, and why it is left out if it is."""
    media_type: str = ""
    content: bytes = b""

    def html(self) -> str:
        caption = f"<figcaption><em>{escape(self.caption)}</em></figcaption>"
        image = ""
        if self.content:
            address = f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"
            style = "max-width: 100%; background: white; outline: 1px solid #8884"
            image = f'<img src="{address}" alt="The picture could not be shown." style="{style}">'
        return f'<figure style="margin: 0.6em 0 1em">{caption}{image}</figure>'


@dataclass(frozen=True)
class _Illustrated(Sentences):
    """A list with pictures under its items."""

    html: list[str]

    def html_items(self) -> list[str]:
        return self.html


def illustrated(title: str, texts: list[str], pictures: list[list[Picture]]) -> Sentences:
    """Each text with its pictures. A terminal gets only their captions."""
    plain = []
    html = []
    for text, own in zip(texts, pictures, strict=True):
        plain.append("\n".join([text, *(f"[Picture] {each.caption}" for each in own)]))
        html.append(as_html(text) + "".join(each.html() for each in own))
    return _Illustrated(title, plain, html)


def left_out(what: str, why: str) -> Picture:
    return Picture(f"{what}. Left out: {why}. See the hand-in.")


def from_bytes(what: str, content: bytes) -> Picture:
    """The bytes say what it is, whatever the notebook calls it. Only the header is decoded here."""
    from PIL import Image

    if len(content) > MOST_BYTES:
        return left_out(what, f"it is over {MOST_BYTES // 10**6} MB")
    too_large = left_out(what, f"it has over {MOST_PIXELS // 10**6} million pixels")
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        return too_large
    except (OSError, ValueError):
        return left_out(what, "it is not a PNG, JPEG, GIF or WebP picture")
    if image.width * image.height > MOST_PIXELS:
        return too_large
    kind = "JPEG" if image.format == "MPO" else str(image.format)  # a phone's JPEG with a second view in it
    return Picture(f"{what}.", Image.MIME[kind], content)


def from_base64(what: str, text: object) -> Picture:
    """`text` is as a notebook stores it: one string, or its lines."""
    try:
        content = base64.b64decode("".join(text) if isinstance(text, list) else str(text))
    except (ValueError, TypeError):
        content = b""
    return from_bytes(what, content)


def within_limits(pictures: Iterable[Picture]) -> list[Picture]:
    """The first few of one answer. The rest are not even read."""
    kept: list[Picture] = []
    size = 0
    for picture in pictures:
        size += len(picture.content)
        if len(kept) == MOST_IN_ANSWER or size > MOST_BYTES_IN_ANSWER:
            limit = f"{MOST_IN_ANSWER} pictures and {MOST_BYTES_IN_ANSWER // 10**6} MB"
            return [*kept, left_out("Further pictures", f"an answer may show {limit}")]
        kept.append(picture)
    return kept

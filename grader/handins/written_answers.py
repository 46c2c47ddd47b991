"""An answer that a human marks: its cells, its text, and its pictures."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

from grader.errors import abbreviate
from grader.exercises.key import Item, Key
from grader.handins.cells import Cell
from grader.handins.collect import HandIn
from grader.handins.marks import Mark
from grader.handins.pictures import MOST_BYTES, Picture, from_base64, from_bytes, left_out, within_limits

_MOST_LINES = 60
_MOST_CHARACTERS = 50_000
"""Of a text cell, in which pictures are looked for."""
_INLINE = re.compile(r"data:image/[\w.+-]+;base64,([\w+/=]*)", re.ASCII)
_MARKDOWN_PICTURE = re.compile(r"!\[([^][]*)\]\([^()]*\)")
_RASTERS = ["image/png", "image/jpeg", "image/gif", "image/webp"]
_DRAWS = re.compile(r"<(img|svg|canvas|script|iframe|video)\b", re.IGNORECASE)
_OTHER_PICTURES = re.compile(r"image/|application/(pdf|vnd\.(plotly|vega|bokeh|holoviews))")


@dataclass
class Redrawn:
    """What one code cell drew during marking."""

    figures: dict[str, object] = field(default_factory=dict)
    """Each as base64, by its number. It comes from the hand-in's process, and so could be anything."""
    has_failed: bool = False


def cells_of(item: Item, cells: Sequence[Cell], key: Key) -> list[Cell]:
    """The item's cell, and any that the student added right under it. None, if it has no cell to fill in."""
    ids = [cell.id for cell in cells]
    if item.kind != "by hand" or item.cell not in ids or not item.code:
        return []
    first, *later = cells[ids.index(item.cell) :]
    added = next((place for place, cell in enumerate(later) if cell.id in key.cells), len(later))
    return [first, *later[:added]]


def mark_for_a_human(item: Item, cells: list[Cell], hand_in: HandIn, redrawn: Mapping[int, Redrawn]) -> Mark:
    """`cells` are the answer's, and `redrawn` is by their number."""
    if not cells:
        return Mark(item.name, "needs a human", "See the notebook.", None, item.points)
    answer = "\n".join(filter(None, (cell.source.strip() for cell in cells)))
    if answer == item.code.strip():
        return Mark(item.name, "not tried", "Its cell is still blank.", 0, item.points)
    lines = _INLINE.sub("pasted", answer).splitlines()
    excerpt = [
        _MARKDOWN_PICTURE.sub(r"[Picture: \1]", abbreviate(line, 2000)) for line in lines[:_MOST_LINES]
    ]
    if len(lines) > _MOST_LINES:
        excerpt.append("… The rest is in the notebook.")

    def pictures() -> Iterator[Picture]:
        for cell in cells:
            if cell.is_code:
                yield from _figures(cell, redrawn.get(cell.number, Redrawn()))
            else:
                yield from _pictures_in_text(cell, item.code, hand_in)

    return Mark(item.name, "needs a human", "\n".join(excerpt), None, item.points, within_limits(pictures()))


def _figures(cell: Cell, redrawn: Redrawn) -> Iterator[Picture]:
    """What the code drew, and also what the student saved if that may be more."""
    ending = ", which then failed" if redrawn.has_failed else ""
    for figure in redrawn.figures.values():
        yield from_base64(f"Drawn during marking by the student's code{ending}", figure)
    saved = [output for output in cell.outputs if _is_picture(output)]
    if redrawn.has_failed or len(saved) > len(redrawn.figures):
        for output in saved:
            yield _from_bundle("Saved in the notebook by the student, and not redrawn", output)


def _is_picture(bundle: Mapping[str, Any]) -> bool:
    return any(map(_OTHER_PICTURES.match, bundle)) or bool(_DRAWS.search(_markup_of(bundle)))


def _markup_of(bundle: Mapping[str, Any]) -> str:
    """Without Colab's tables, which come with scripts and icons."""
    markup = str(bundle.get("text/html", ""))
    return "" if "<table" in markup else markup


def _from_bundle(what: str, bundle: Mapping[str, Any]) -> Picture:
    """A bundle is how a notebook stores an output or an attachment: its content by media type."""
    return from_base64(what, next((bundle[kind] for kind in _RASTERS if kind in bundle), ""))


def _pictures_in_text(cell: Cell, question: str, hand_in: HandIn) -> Iterator[Picture]:
    for name, bundle in cell.attachments.items():
        if f"attachment:{name}" in unquote(cell.source) or f"attachment:{name}" in cell.source:
            yield _from_bundle(f"{abbreviate(name)}, pasted into the notebook", bundle)
    for inline in _INLINE.finditer(cell.source):  # which is how Colab pastes
        yield from_base64("Pasted into the notebook", inline[1])
    known = {"pasted", *(f"attachment:{name}" for name in cell.attachments), *_addresses_in(question)}
    for address in _addresses_in(_INLINE.sub("pasted", cell.source)):
        if address not in known:
            yield _from_address(address, hand_in)


def _from_address(address: str, hand_in: HandIn) -> Picture:
    """Only the hand-in's own files are opened, and nothing is fetched."""
    what = abbreviate(address)
    if address.startswith(("<svg>", "data:")):
        return left_out("A drawing in the text", "it is not a PNG, JPEG, GIF or WebP picture")
    if address.lower().startswith(("http:", "https:", "//")):
        return left_out(what, "it is on the web, and nothing is fetched from there")
    path = hand_in.files.get(posixpath.normpath(posixpath.join(posixpath.dirname(hand_in.name), address)))
    if not path:
        return left_out(what, "it was not found with the notebook")
    with path.open("rb") as file:
        return from_bytes(f"{what}, a file that came with the notebook", file.read(MOST_BYTES + 1))


def _addresses_in(text: str) -> list[str]:
    """Of the pictures that a text cell shows, by Markdown or by HTML."""
    if "![" not in text and not _DRAWS.search(text):
        return []
    from markdown_it import MarkdownIt

    markdown = MarkdownIt()
    vars(markdown).update(validateLink=lambda _: True)  # this HTML is only searched, and never shown
    finder = _PictureFinder()
    html = markdown.render(text[:_MOST_CHARACTERS])
    finder.feed(html.replace("<![", ""))  # which Word pastes, and at which Python's parser may raise
    return list(dict.fromkeys(finder.addresses))


class _PictureFinder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.addresses: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.addresses.append(unquote(dict(attrs).get("src") or ""))
        elif tag == "svg":
            self.addresses.append("<svg>")

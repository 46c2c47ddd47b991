"""A result describes itself once, as blocks. They are shown in a terminal, in Jupyter or as a page."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.display.page_file import save_page
from grader.errors import abbreviate, escape_controls

if TYPE_CHECKING:
    from jinja2 import Environment
    from rich.console import RenderableType

    from grader.scoring.confusion import Confusion


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Stamp:
    """Says whether the data is real or simulated."""

    data: str

    @property
    def text(self) -> str:
        return "Real data" if self.data == "real" else "SIMULATED data, not a measurement"


@dataclass(frozen=True)
class Grid:
    """A table of text. The first column names the rows."""

    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Sentences:
    """A list under a title, or plain paragraphs if the title is empty. Nothing, if there are none."""

    title: str
    items: list[str]


@dataclass(frozen=True)
class HeatMap:
    """Too wide for a terminal, so drawn only in HTML."""

    matrix: Confusion
    normalise: bool


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: list[Block]
    in_terminal: bool = True
    open: bool = False


Block = Heading | Stamp | Grid | Sentences | HeatMap | Folded


class Displayable(ABC):
    """A result that prints as text, shows as HTML in Jupyter, and saves as one self-contained page."""

    @abstractmethod
    def blocks(self) -> list[Block]: ...

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return _templates().get_template("blocks.html").render(blocks=self.blocks())

    def to_html(self, path: str | Path) -> None:
        """Write a page. Of the files that exist, only an unedited page of Glitchlab's is replaced."""
        save_page(_templates().get_template("page.html").render(blocks=self.blocks()), Path(path))


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader

    return Environment(
        loader=PackageLoader("grader.display"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )


def as_text(blocks: list[Block]) -> str:
    from rich.console import Console

    text = io.StringIO()
    plain = Console(file=text, width=200, color_system=None, markup=False, emoji=False, force_jupyter=False)
    for part in _terminal_parts(blocks):
        plain.print(part, soft_wrap=isinstance(part, str))
        plain.print()
    return "\n".join(line.rstrip() for line in text.getvalue().strip("\n").splitlines())


def _terminal_parts(blocks: list[Block]) -> Iterator[RenderableType]:
    from rich import box
    from rich.table import Column, Table

    for block in blocks:
        match block:
            case Heading() | Stamp():
                yield abbreviate(block.text, 200)
            case Grid(header, rows):
                columns = [Column(abbreviate(title), justify="left") for title in header]
                table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for row in rows:
                    table.add_row(*(abbreviate(cell, 100) for cell in row))
                yield table
            case Sentences(title, items) if items:
                indented = [f"{title}:", *("  " + item.replace("\n", "\n    ") for item in items)]
                yield escape_controls("\n".join(indented if title else items))
            case Folded() if block.in_terminal:
                yield from _terminal_parts(block.blocks)

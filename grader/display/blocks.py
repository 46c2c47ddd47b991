"""A result describes itself once, as blocks. They are shown in a terminal, in Jupyter or as a page."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.display.charts import Chart
from grader.display.messages import as_html
from grader.display.page_file import save_page
from grader.errors import abbreviate, escape_controls

if TYPE_CHECKING:
    from jinja2 import Environment
    from rich.console import RenderableType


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
    """A list under a title, or plain paragraphs if the title is empty. Nothing, if there are none.

    Backticks mark code.
    """

    title: str
    items: list[str]

    def html_items(self) -> list[str]:
        return [as_html(item) for item in self.items]


@dataclass(frozen=True)
class HeatMap:
    """Too wide for a terminal, so drawn only in HTML."""

    labels: list[str]
    counts: list[list[float]]
    """One list for each true class."""
    normalise: bool

    def cells(self) -> Iterator[dict[int, tuple[float, str]]]:
        """For each true class, the share and the text of each cell that is not empty, by its column."""
        for counts in self.counts:
            total = sum(counts)
            filled = [(column, count, count / total) for column, count in enumerate(counts) if count]
            yield {column: (share, self._text(count, share)) for column, count, share in filled}

    def total(self, row: int) -> str:
        return amount(sum(self.counts[row]))

    @property
    def width(self) -> int:
        """About how many pixels wide it is on a page, erring on the wide side. Print shrinks it to fit."""
        character = 8
        names = max(20, *map(len, self.labels)) * character
        totals = max(len(self.total(row)) for row in range(len(self.counts))) * character
        columns = [28] * len(self.labels)
        for cells in self.cells():
            for column, (_, text) in cells.items():
                columns[column] = max(columns[column], len(text) * character)
        padding = 24
        return names + sum(columns) + totals + padding

    def _text(self, count: float, share: float) -> str:
        if not self.normalise:
            return amount(count)
        return "<1" if share < 0.005 else f"{100 * share:.0f}"


def amount(count: float) -> str:
    """A number of rows, or a sum of weights."""
    return f"{count:,.0f}" if isinstance(count, int) or 100 <= count < 1e9 else f"{count:.3g}"


@dataclass(frozen=True)
class Pictures:
    """Charts side by side, drawn only in HTML."""

    charts: list[Chart]


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: list[Block]
    in_terminal: bool = True
    open: bool = False


Block = Heading | Stamp | Grid | Sentences | HeatMap | Pictures | Folded


class Displayable(ABC):
    """A result that prints as text, shows as HTML in Jupyter, and saves as one self-contained page."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The headings, tables and pictures that it is displayed as."""

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return _templates().get_template("blocks.html").render(blocks=self.blocks())

    def to_html(self, path: str | Path) -> None:
        """Write a page to `path`. The only file that it replaces is an unedited page of Glitchlab's."""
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
                # A long name takes several lines, so that the scores beside it stay on the screen.
                columns = [Column(abbreviate(title), max_width=50, overflow="fold") for title in header]
                table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for row in rows:
                    table.add_row(*(abbreviate(cell, 100) for cell in row))
                yield table
            case Sentences(title, items) if items:
                indented = [f"{title}:", *("  " + item.replace("\n", "\n    ") for item in items)]
                yield escape_controls("\n".join(indented if title else items))
            case Folded() if block.in_terminal:
                yield from _terminal_parts(block.blocks)

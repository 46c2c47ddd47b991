"""The line under a figure that says whether it shows real or simulated data."""

from __future__ import annotations

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from grader.display import data_in_use
from grader.display.blocks import Stamp

PERHAPS_SIMULATED = "May include SIMULATED data"
STRIP_INCHES = 0.14


class FigureStamp(Text):
    """Words itself only when the figure is drawn, from all that the figure holds by then.

    Each line, image or patch shows the data that `vouch` gave it, or else any of the data in use.
    """

    def __init__(self, figure: Figure) -> None:
        super().__init__(0.998, 0.002, ha="right", va="bottom", size=8, transform=figure.transFigure)
        self._stamped = figure
        self._vouched: dict[Artist, str | None] = {}
        self._earlier: set[Artist] = set()
        self.diagrams: set[Artist] = set()
        """Axes that show no data, whatever is drawn in them later."""

    @classmethod
    def of(cls, figure: Figure) -> FigureStamp:
        """The figure's stamp, which is added on first use in a strip of its own."""
        for text in figure.texts:
            if isinstance(text, cls):
                return text
        stamp = cls(figure)
        stamp.set_figure(figure)
        figure.texts.append(stamp)
        stamp._remove_method = figure.texts.remove  # type: ignore[attr-defined]  # as in `figure.text`
        engine = figure.get_layout_engine()
        if isinstance(engine, ConstrainedLayoutEngine):
            strip = STRIP_INCHES / figure.get_figheight()
            engine.set(rect=(0, strip, 1, 1 - strip))
        return stamp

    def begin_plot(self) -> None:
        """Leave what has been drawn so far out of the next `vouch`."""
        self._earlier = self._drawings()

    def vouch(self, data: str | None) -> None:
        """Say which data the drawings show. One that is known to be simulated never becomes real."""
        for drawing in self._drawings() - self._earlier:
            if not (data == "real" and self._vouched.get(drawing) == "simulated"):
                self._vouched[drawing] = data
        self._earlier = set()

    def _drawings(self) -> set[Artist]:
        """All that can show data, and the background, which holds a stamp given before any drawing."""
        panels = [ax for ax in self._stamped.axes if ax.get_label() != "<colorbar>"]
        insets = [inset for ax in panels for inset in ax.child_axes]
        drawings: set[Artist] = {self._stamped.patch, *self._stamped.images}
        for ax in [*panels, *insets]:
            drawings.update([*ax.lines, *ax.collections, *ax.images, *ax.patches, *ax.tables, *ax.artists])
        return drawings

    def get_text(self) -> str:
        drawings = self._drawings()
        known = {self._vouched[drawing] for drawing in drawings if drawing in self._vouched}
        plain = {each for each in drawings - self._vouched.keys() if each.axes not in self.diagrams}
        plain.discard(self._stamped.patch)
        possible = known | data_in_use.presumed() if plain or not (known or self.diagrams) else known
        if "simulated" in known or possible == {"simulated"}:
            return Stamp("simulated").text
        if "simulated" in possible:
            return PERHAPS_SIMULATED
        return Stamp("real").text if possible == {"real"} else ""

    def draw(self, renderer: RendererBase) -> None:
        self.set_color("0.45" if self.get_text() == Stamp("real").text else "#b34700")
        super().draw(renderer)

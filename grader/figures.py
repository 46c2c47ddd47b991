"""Matplotlib figures of results, and the stamp that says which data a figure shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grader.display.charts import COLOURS

if TYPE_CHECKING:  # matplotlib is slow to import, so only the first figure does
    from matplotlib.axes import Axes

    from grader.display.figure_stamp import FigureStamp

BLUE = COLOURS[0]
ORANGE = COLOURS[1]
GREY = "0.65"


def stamp(ax: Axes, data: str | None) -> Axes:
    """Say which data a figure shows, in a line under it.

    It speaks for all that the figure holds so far, or for what was drawn since `axes` gave out `ax`.

    Parameters
    ----------
    ax : Axes
        Any of the figure's.
    data : str or None
        "real", "simulated", or None for a diagram, which gets no line. What is known to be simulated never
        becomes real.

    Returns
    -------
    Axes
        `ax` itself.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from grader.figures import stamp
    >>> figure, ax = plt.subplots()
    >>> line = ax.plot([8, 4, 2, 1])
    >>> stamp(ax, "simulated").figure.texts[0].get_text()
    'SIMULATED data, not a measurement'
    """
    _stamp_of(ax).vouch(data)
    if data is None:
        _stamp_of(ax).diagrams.add(ax)
    return ax


def axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """Begin a plotting function that takes `ax=None` and ends with `stamp`, as the kit's own do.

    Parameters
    ----------
    ax : Axes or None
        The caller's axes, if there are any.
    size : (float, float)
        The width and height of a new figure, in inches.

    Returns
    -------
    Axes
        `ax`, or those of a new figure.

    Examples
    --------
    >>> from challenge import glitches
    >>> from grader.figures import axes, stamp
    >>> def plot_durations(table, ax=None):
    ...     ax = axes(ax, size=(5, 3))
    ...     ax.hist(table["duration"], log=True)
    ...     return stamp(ax, table.attrs["data"])
    >>> plot_durations(glitches.simulate()).figure.texts[0].get_text()
    'SIMULATED data, not a measurement'
    """
    import matplotlib.pyplot as plt

    if ax is None:
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    _stamp_of(ax).begin_plot()
    return ax


def _stamp_of(ax: Axes) -> FigureStamp:
    from grader.display.figure_stamp import FigureStamp

    figure = ax.get_figure(root=True)
    assert figure is not None
    return FigureStamp.of(figure)

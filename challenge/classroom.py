"""Sets a notebook up for a lesson: figures that say which data they show, sliders, and quiet libraries."""

import io
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from challenge import libraries
from grader.display import data_in_use


def start_lesson(needs: str | None = None) -> None:
    """Use colour-blind-safe colours, and stamp each new figure as showing real or simulated data.

    Parameters
    ----------
    needs : str, optional
        "tensorflow" or "xgboost", which some machines cannot load. There the lesson stops now, and says what
        to do.

    Examples
    --------
    >>> from challenge import start_lesson
    >>> start_lesson()
    """
    import seaborn as sns

    if needs:
        libraries.load(needs)

    style = {
        "figure.figsize": (7, 4),
        "figure.constrained_layout.use": True,
        "figure.hooks": ["grader.display.figure_stamp:FigureStamp.of"],
        "image.cmap": "viridis",
    }
    sns.set_theme(style="ticks", palette="colorblind", font_scale=0.9, rc=style)


def stamp_figures(data: str | None) -> None:
    """Say which data the next plain matplotlib and seaborn figures show. Call it before you make data up.

    It holds until other data is loaded.

    Parameters
    ----------
    data : str or None
        "simulated", or None for no stamp. "real" holds only while nothing has been simulated: after that,
        vouch for one figure at a time, with `grader.figures.stamp`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from challenge import start_lesson
    >>> from challenge.classroom import stamp_figures
    >>> start_lesson()
    >>> stamp_figures("simulated")
    >>> line = plt.plot([8, 4, 2, 1])
    >>> plt.gcf().texts[0].get_text()
    'SIMULATED data, not a measurement'
    """
    data_in_use.declare(data)


mark_figures = stamp_figures
"""The name in the lessons of release 0.1, which students keep and hand in."""


def live(**controls: Any) -> Callable[[Callable[..., object]], None]:
    """Show a figure with controls, and draw it again whenever one moves.

    The figure is an ordinary output, so it outlives the kernel. That of `ipywidgets.interact` does not.

    Parameters
    ----------
    **controls : ipywidgets widget
        Each is named after the argument that it sets.

    Returns
    -------
    decorator
        For a function that draws one figure, and does not call `plt.show()`. It shows the figure at once.

    Examples
    --------
    Outside Jupyter, the figure, the note under it and the slider are only named.

    >>> import matplotlib.pyplot as plt
    >>> import numpy as np
    >>> from ipywidgets import FloatSlider
    >>> from challenge.classroom import live
    >>> @live(half_life=FloatSlider(2, min=0.5, max=5))
    ... def decay(half_life):
    ...     seconds = np.linspace(0, 10)
    ...     plt.plot(seconds, 0.5 ** (seconds / half_life))
    <IPython.core.display.Image object>
    <IPython.core.display.Markdown object>
    VBox(children=(FloatSlider(value=2.0, ...),))
    """
    import matplotlib.pyplot as plt
    from IPython.display import DisplayHandle, Image, Markdown, display
    from ipywidgets import VBox

    from grader.display.figure_text import describe

    def show(draw: Callable[..., object]) -> None:
        # Not an Output widget, which hides errors and now and then hangs nbclient (jupyter/nbclient#312).
        picture = DisplayHandle()

        def drawn() -> Image:
            png = io.BytesIO()
            with plt.ioff():
                draw(**{name: control.value for name, control in controls.items()})
                plt.gcf().savefig(png, format="png")
                description = describe(plt.gcf())
                plt.close()
            return Image(png.getvalue(), metadata={"alt": description})  # Colab's IPython has no `alt=`

        for name, control in controls.items():
            control.description = control.description or name.replace("_", " ")
            control.continuous_update = False
            control.observe(lambda _: picture.update(drawn()), "value")
        picture.display(drawn())
        display(Markdown("*The controls need a running notebook. After a restart, run this cell again.*"))
        display(VBox(list(controls.values())))

    return show


def quiet_tensorflow() -> None:
    """Start TensorFlow without its notices about processors and GPUs. Call it before importing Keras.

    On a machine that cannot load TensorFlow it stops the lesson, and says what to do.

    Examples
    --------
    >>> from challenge.classroom import quiet_tensorflow
    >>> quiet_tensorflow()
    >>> import keras
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # The first notices come from C++, before it reads that setting, straight to the file descriptor.
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with tempfile.TemporaryFile() as sink:
            os.dup2(sink.fileno(), 2)
            tf = libraries.load("tensorflow")
            tf.get_logger().setLevel("ERROR")
            tf.function(lambda x: x + 1, jit_compile=True)(tf.zeros(1))
    finally:
        os.dup2(original, 2)
        os.close(original)

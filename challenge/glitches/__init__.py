"""LIGO glitches: 6,667 noise transients of the first observing run, in 22 classes."""

from challenge.glitches.data import FEATURES, load, load_table
from challenge.glitches.pictures import pictured_rows
from challenge.glitches.plots import plot_extent, plot_gallery
from challenge.glitches.simulator import simulate

__all__ = ["FEATURES", "load", "load_table", "pictured_rows", "plot_extent", "plot_gallery", "simulate"]

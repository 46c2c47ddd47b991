"""Magnetic storms: the Dst index from the solar wind, by linear prediction filters and small networks."""

from challenge.dst.data import TEST_YEARS, TRAINING_YEARS, load, load_omni, load_station
from challenge.dst.files import WIND, read_omni, read_wdc
from challenge.dst.filters import Equation, LinearFilter, UnstableFilter
from challenge.dst.ground import delta_h, local_time
from challenge.dst.hours import lagged, times_of
from challenge.dst.local import BinnedFilter, SlidingFilter
from challenge.dst.network import FewSamples, Network, starve
from challenge.dst.plots import plot_phase_space, plot_pulse, plot_sweep
from challenge.dst.probes import density, pulse, sweep
from challenge.dst.recurrent import OutputRecurrent, elman, sequences
from challenge.dst.reference import forecast_model, reference_model
from challenge.dst.ring_current import burton, obrien
from challenge.dst.simulator import simulate_omni

__all__ = [
    "TEST_YEARS",
    "TRAINING_YEARS",
    "WIND",
    "BinnedFilter",
    "Equation",
    "FewSamples",
    "LinearFilter",
    "Network",
    "OutputRecurrent",
    "SlidingFilter",
    "UnstableFilter",
    "burton",
    "delta_h",
    "density",
    "elman",
    "forecast_model",
    "lagged",
    "load",
    "load_omni",
    "load_station",
    "local_time",
    "obrien",
    "plot_phase_space",
    "plot_pulse",
    "plot_sweep",
    "pulse",
    "read_omni",
    "read_wdc",
    "reference_model",
    "sequences",
    "simulate_omni",
    "starve",
    "sweep",
    "times_of",
]

"""HAWC gamma rays: maximum-likelihood fits of sources to sky maps.

The five parts are those of HAWC's own framework, LiFF: `binned` data, the physics `model`, the `detector`
response, the `likelihood` and the `minimiser`. Angles are in degrees, energies in TeV, and fluxes per TeV per
cm² per second. An astropy quantity is converted to those units.
"""

from challenge.hawc.binned.events import bin_events
from challenge.hawc.binned.files import read_maps
from challenge.hawc.binned.maps import Maps
from challenge.hawc.binned.regions import DiscRegion, PolygonRegion
from challenge.hawc.data import load_maps, load_response
from challenge.hawc.detector.files import read_response
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood.instruments import FluxPoints, Observation
from challenge.hawc.likelihood.poisson import log_poisson, significance
from challenge.hawc.minimiser.fit import fit, joint_fit
from challenge.hawc.minimiser.result import Result
from challenge.hawc.minimiser.search import FitFailed
from challenge.hawc.model.morphologies import DiffusionHalo, Disc, FunctionShape, Gaussian, TableShape
from challenge.hawc.model.parameters import Parameter
from challenge.hawc.model.sources import ExtendedSource, PointSource
from challenge.hawc.model.spectra import (
    CutoffPowerLaw,
    FunctionSpectrum,
    LogParabola,
    PowerLaw,
    TableSpectrum,
)
from challenge.hawc.plots import plot_radial_profile, plot_residuals, plot_spectrum, plot_ts_map
from challenge.hawc.simulator import blank_maps, simulate, true_sources
from challenge.hawc.skymaps import radial_profile, residual_map, ts_map

__all__ = [
    "CutoffPowerLaw",
    "DiffusionHalo",
    "Disc",
    "DiscRegion",
    "ExtendedSource",
    "FitFailed",
    "FluxPoints",
    "FunctionShape",
    "FunctionSpectrum",
    "Gaussian",
    "LogParabola",
    "Maps",
    "Observation",
    "Parameter",
    "PointSource",
    "PolygonRegion",
    "PowerLaw",
    "Response",
    "Result",
    "TableShape",
    "TableSpectrum",
    "bin_events",
    "blank_maps",
    "fit",
    "joint_fit",
    "load_maps",
    "load_response",
    "log_poisson",
    "plot_radial_profile",
    "plot_residuals",
    "plot_spectrum",
    "plot_ts_map",
    "radial_profile",
    "read_maps",
    "read_response",
    "residual_map",
    "significance",
    "simulate",
    "true_sources",
    "ts_map",
]

"""A plugin that lets 3ML fit HAWC maps together with its other instruments. Needs the `threeml` extra."""

from collections.abc import Callable
from typing import Any

import numpy as np

from challenge.hawc.binned import healpix
from challenge.hawc.binned.maps import Maps
from challenge.hawc.detector.response import Response
from challenge.hawc.likelihood.instruments import Observation
from challenge.hawc.model.morphologies import MAX_EXTENT, Disc, Gaussian, Image
from challenge.hawc.model.parameters import Parameter
from challenge.hawc.model.sources import ExtendedSource, PointSource, Source
from challenge.hawc.model.spectra import FunctionSpectrum
from grader.errors import Refusal, abbreviate

try:
    from threeML.plugin_prototype import PluginPrototype
except ModuleNotFoundError as error:
    raise ImportError(
        "The 3ML plugin needs threeML. In the checkout, run: python install.py --extras threeml"
    ) from error

KEV_PER_TEV = 1e9

_ROUND = {"Gaussian_on_sphere": (Gaussian, "sigma"), "Disk_on_sphere": (Disc, "radius")}
"""The shapes of astromodels that the kit has too, each with the name of its size."""

_LEAST_SIZE = 0.003
"""Degrees, added in quadrature, so that the likelihood stays smooth as a fit shrinks a shape to a point."""


class _SampledShape(Image):
    """A spatial function of astromodels, per steradian, on a grid that stays where it is."""

    def __init__(self, source: Any, centre: tuple[float, float], extent: float) -> None:
        super().__init__(extent)
        self.source = source
        self.step = max(extent / 90, 0.04)
        half = int(extent / self.step + 1e-9)
        axis = self.step * np.arange(-half, half + 1)
        moved = axis + self.step / 2
        self.grid = healpix.displaced(*centre, axis[None, :], axis[:, None])
        self.moved_grid = healpix.displaced(*centre, moved[None, :], moved[:, None])

    def state(self) -> tuple[float, ...]:
        return tuple(parameter.value for parameter in self.source.spatial_shape.parameters.values())

    def brightness(self, ra: np.ndarray, dec: np.ndarray, energy: np.ndarray) -> np.ndarray:
        shape = self.source.spatial_shape
        energies = [energy * KEV_PER_TEV] if shape.n_dim == 3 else []
        return shape(ra.ravel(), dec.ravel(), *energies).reshape(*ra.shape, -1)

    def cells(self, axis: np.ndarray, energy: np.ndarray) -> np.ndarray:
        """Refuses a shape whose flux changes when the grid moves by half a cell, at any step of a fit."""
        brightness = self.brightness(*self.grid, energy)
        layer = np.abs(np.log(energy / 7)).argmin() if brightness.shape[2] > 1 else 0  # the nearest to 7 TeV
        flux = brightness[..., layer].sum()
        moved = self.brightness(*self.moved_grid, energy[[layer]]).sum()
        if not abs(flux - moved) < 0.05 * max(flux, moved):
            values = self.source.spatial_shape.parameters.items()
            free = "".join(f", at {name} = {each.value:.3g}" for name, each in values if each.free)
            raise Refusal(
                f"The shape of {abbreviate(self.source.name)}{free}, is too fine for a grid of "
                f"{self.step:.2f}°, so its flux would be wrong. Bound its size, or use a point source."
            )
        return brightness * np.radians(self.step) ** 2


class HAWCPlugin(PluginPrototype):
    """HAWC maps as one instrument of a 3ML fit, of astromodels' point and extended sources, in keV.

    `Gaussian_on_sphere` and `Disk_on_sphere` are right at any size. Other shapes are sampled on a grid, and
    a fit stops with a refusal if one becomes too fine for it.

    Parameters
    ----------
    name : str
        The instrument's name in 3ML.
    maps : Maps
        They hold the centre of every source.
    response : Response
        It has every bin of the maps.
    free_background : bool
        Whether each bin's background has a fitted normalisation. The plugin profiles those itself, so 3ML
        does not list them.

    Examples
    --------
    3ML finds the flux that was simulated, 2e-13 per TeV at 7 TeV:

    >>> from astromodels import Model, PointSource, Powerlaw
    >>> from threeML import DataList, JointLikelihood
    >>> from challenge import hawc
    >>> from challenge.hawc.threeml import HAWCPlugin
    >>> response = hawc.load_response("simulated")
    >>> blank = hawc.blank_maps(hawc.DiscRegion(80, 22, 1))
    >>> maps = hawc.simulate([hawc.PointSource(80, 22, hawc.PowerLaw(K=2e-13))], blank, response)
    >>> law = Powerlaw(K=1e-22, piv=7e9, index=-2.3)  # per keV, and in keV
    >>> model = Model(PointSource("source", 80, 22, spectral_shape=law))
    >>> _ = JointLikelihood(model, DataList(HAWCPlugin("HAWC", maps, response))).fit(quiet=True)
    >>> print(f"{law.K.value * 1e9:.0e}")
    2e-13
    """

    def __init__(self, name: str, maps: Maps, response: Response, free_background: bool = False) -> None:
        super().__init__(name, {})
        self.observation = Observation(maps, response, free_background)
        self.data = maps.data
        self._sources: list[Source] = []  # the kit's version of each source of the model

    def set_model(self, likelihood_model_instance: Any) -> None:
        """Take the sources of `likelihood_model_instance`, an astromodels Model. 3ML calls it."""
        model = likelihood_model_instance
        sources = [_point(source) for source in model.point_sources.values()]
        sources += [self._extended(source) for source in model.extended_sources.values()]
        previous = self.observation
        observation = Observation(previous.maps, previous.response, previous.free_background)
        for source in sources:
            observation.check(source)
        self.observation = observation
        self._sources = sources

    def _extended(self, source: Any) -> Source:
        def flux(energy: np.ndarray) -> Any:
            return sum(part.shape(energy * KEV_PER_TEV) for part in source.components.values()) * KEV_PER_TEV

        shape = source.spatial_shape
        if shape.name in _ROUND:
            kind, size = _ROUND[shape.name]
            ra = _following(lambda: shape.lon0.value)
            dec = _following(lambda: shape.lat0.value)
            morphology = kind(_following(lambda: np.hypot(shape.parameters[size].value, _LEAST_SIZE)))
            return ExtendedSource(ra, dec, FunctionSpectrum(flux), morphology, source.name)

        maps = self.observation.maps
        if "lon0" in shape.parameters:
            centre = (shape.lon0.value, shape.lat0.value)
        else:  # a template has no centre of its own
            middle = np.argmax(maps.vectors @ maps.vectors.mean(axis=0))
            centre = healpix.position(maps.nside, maps.pixels[middle])
        extent = min(healpix.polar(maps.vectors, *centre)[0].max() + 2, MAX_EXTENT)
        sampled = _SampledShape(source, centre, extent)
        return ExtendedSource(*centre, FunctionSpectrum(flux), sampled, source.name)

    def get_log_like(self) -> float:
        """ln L of the model as it stands."""
        return self.observation.baseline + self.observation.log_likelihood(self._sources)

    def inner_fit(self) -> float:
        """The same, since `get_log_like` has already profiled any free background."""
        return self.get_log_like()

    def get_number_of_data_points(self) -> int:
        """The number of pixels, times that of the bins."""
        return self.observation.maps.counts.size


def _point(source: Any) -> Source:
    spectrum = FunctionSpectrum(lambda energy: source(energy * KEV_PER_TEV) * KEV_PER_TEV)
    ra = _following(source.position.get_ra)
    dec = _following(source.position.get_dec)
    return PointSource(ra, dec, spectrum, source.name)


def _following(read: Callable[[], float]) -> Parameter:
    """A parameter of the kit's that always has the value of one of 3ML's."""
    return Parameter(read()).link(Parameter(0, free=False), lambda _: read())

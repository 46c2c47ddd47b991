"""What the detector makes of a source, tabulated in bands of declination."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.binned.maps import bin_rows
from challenge.hawc.model.parameters import Component, Parameter
from challenge.hawc.units import energies, in_unit
from grader.display.blocks import Stamp
from grader.errors import Refusal, listing


class Response(Component):
    """For each declination and analysis bin, the events that a flux gives and how they scatter.

    Parameters
    ----------
    declination : array of shape (declinations,)
        The rising centres of the bands, in degrees.
    bins : list
        The names of the analysis bins, by which they are matched to the maps'.
    energy : array of shape (energies,)
        Rising true energies, in TeV.
    acceptance : array of shape (declinations, bins, energies)
        Events per transit, for a flux of 1 /TeV/cm²/s at that energy.
    psf_share, psf_variance : array of shape (declinations, bins, Gaussians)
        The point spread function (PSF) is a sum of Gaussians, with these shares of the events, and these
        variances in deg².
    data : {"real", "simulated"}
        Whether it describes a real detector.

    Attributes
    ----------
    psf_scale : Parameter
        Multiplies the PSF's width. It is fixed at 1 until freed.
    ra_offset, dec_offset : Parameter
        Move the image of every source, in degrees. They are fixed at 0 until freed.

    Examples
    --------
    Showers that hit more of the detector are placed more sharply:

    >>> from challenge import hawc
    >>> hawc.load_response("simulated").containment(dec=20, bins=[1, 9]).round(1).tolist()
    [1.1, 0.2]
    """

    def __init__(
        self,
        declination: ArrayLike,
        bins: Iterable[object],
        energy: ArrayLike,
        acceptance: ArrayLike,
        psf_share: ArrayLike,
        psf_variance: ArrayLike,
        data: str,
    ) -> None:
        declination = in_unit(declination, "deg", "declination")
        self.declination = checks.ascending(declination, "The declinations", -90)
        self.bins = tuple(map(str, bins))
        checks.one_of(data, "data", ["real", "simulated"])
        self.data = data
        energy = checks.ascending(energies(energy), "energy")
        acceptance = checks.numbers(acceptance, "acceptance", 0)
        self.psf_share = checks.numbers(psf_share, "psf_share", 0, 1)
        psf_variance = in_unit(psf_variance, "deg2", "psf_variance")
        self.psf_variance = checks.numbers(psf_variance, "psf_variance", 1e-6)
        table = (len(self.declination), len(self.bins))
        shapes = [acceptance.shape, self.psf_share.shape, self.psf_variance.shape]
        psf_shape = table + self.psf_share.shape[-1:]
        if shapes != [(*table, len(energy)), psf_shape, psf_shape]:
            raise Refusal(
                f"The shapes {shapes} do not suit {table} bands and bins, and {len(energy)} energies."
            )
        if not np.allclose(self.psf_share.sum(axis=-1), 1):
            raise Refusal("psf_share must add up to 1 in each band and bin.")
        detected = acceptance.any(axis=(0, 1))
        self.energy = energy[detected]
        self.acceptance = acceptance[..., detected]
        self.psf_scale = Parameter(1, free=False, bounds=(0.3, 5), step=0.03, name="psf_scale")
        self.ra_offset = Parameter(0, free=False, bounds=(-5, 5), step=0.01, unit="deg", name="ra_offset")
        self.dec_offset = Parameter(0, free=False, bounds=(-5, 5), step=0.01, unit="deg", name="dec_offset")

    @property
    def coverage(self) -> tuple[float, float]:
        """The declinations that it describes: to half a band past the first and the last."""
        bands = self.declination
        return 1.5 * bands[0] - 0.5 * bands[1], 1.5 * bands[-1] - 0.5 * bands[-2]

    def rows(self, bins: Iterable[object] | None) -> list[int]:
        """Where the `bins` with those names stand in the tables. `None` means all."""
        return bin_rows(self.bins, bins, "the response")

    def band_weights(self, dec: float | np.ndarray) -> np.ndarray:
        """Weights that interpolate linearly between the bands at `dec`, along a new first axis."""
        return np.array([np.interp(dec, self.declination, row) for row in np.eye(len(self.declination))])

    def rate(self, flux: np.ndarray, dec: float, rows: list[int]) -> np.ndarray:
        """Events per transit in the bins at `rows`, from a source at `dec` with a `flux` at each energy."""
        return (self.band_weights(dec) @ (self.acceptance @ flux))[rows]

    def psf(self, dec: float, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Shares and variances at `dec`, each (`rows`, Gaussians): those of the two nearest bands, mixed."""
        weights = self.band_weights(dec)
        near = np.flatnonzero(weights)
        share = np.hstack([weights[band] * self.psf_share[band, rows] for band in near])
        return share, np.hstack([self.psf_variance[band, rows] for band in near]) * self.psf_scale.value**2

    def containment(
        self, dec: float, share: float = 0.68, bins: Iterable[object] | None = None
    ) -> np.ndarray:
        """The radius in degrees that holds a `share` of the events of a point at `dec`, in each of `bins`."""
        dec = checks.number(in_unit(dec, "deg", "dec"), "dec", *self.coverage)
        share = checks.number(share, "share", 0, 1)
        radius = np.geomspace(1e-3, 30, 2000)
        shares, variance = self.psf(dec, self.rows(bins))
        inside = 1 - (shares[..., None] * np.exp(-0.5 * radius**2 / variance[..., None])).sum(axis=1)
        return np.array([np.interp(share, curve, radius) for curve in inside])

    def __repr__(self) -> str:
        low, high = self.coverage
        covers = f"Bins {listing(self.bins, 12)}, Dec {low:g} to {high:g} deg"
        return f"{super().__repr__()}\n{covers}. {Stamp(self.data).text}"

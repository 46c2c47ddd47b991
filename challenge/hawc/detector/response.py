"""What the detector makes of a source, tabulated in bands of declination."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from challenge import checks
from challenge.hawc.binned.maps import bin_rows
from challenge.hawc.model.parameters import Component, Parameter
from grader.display.blocks import Stamp
from grader.errors import Refusal, listing


class Response(Component):
    """For each declination and analysis bin, the events that a flux gives and how they scatter.

    `acceptance` is (declinations, bins, energies): events per transit for a flux of 1 /TeV/cm²/s at each
    `energy`. The point spread function (PSF) is a sum of Gaussians: `psf_share` of the events have
    `psf_variance` in deg², each (declinations, bins, Gaussians). Three parameters, fixed until freed, adjust
    it: `psf_scale` multiplies its width, and `ra_offset` and `dec_offset` move the image of every source.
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
        self.declination = checks.ascending(declination, "The declinations", -90)
        self.bins, self.data = tuple(map(str, bins)), data
        energy, acceptance = (
            checks.ascending(energy, "energy", 1e-9),
            checks.numbers(acceptance, "acceptance", 0),
        )
        self.psf_share = checks.numbers(psf_share, "psf_share", 0, 1)
        self.psf_variance = checks.numbers(psf_variance, "psf_variance", 1e-6)
        table = (len(self.declination), len(self.bins))
        shapes = [acceptance.shape, self.psf_share.shape, self.psf_variance.shape]
        if shapes != [(*table, len(energy)), *[(*table, *self.psf_share.shape[-1:])] * 2]:
            raise Refusal(
                f"The shapes {shapes} do not suit {table} bands and bins, and {len(energy)} energies."
            )
        if not np.allclose(self.psf_share.sum(axis=-1), 1):
            raise Refusal("psf_share must add up to 1 in each band and bin.")
        seen = acceptance.any(axis=(0, 1))
        self.energy, self.acceptance = energy[seen], acceptance[..., seen]
        self.psf_scale = Parameter(1, False, (0.3, 5), 0.03, name="psf_scale")
        self.ra_offset = Parameter(0, False, (-5, 5), 0.01, "deg", "ra_offset")
        self.dec_offset = Parameter(0, False, (-5, 5), 0.01, "deg", "dec_offset")

    @property
    def coverage(self) -> tuple[float, float]:
        """The declinations that it describes: to half a band past the first and the last."""
        bands = self.declination
        return 1.5 * bands[0] - 0.5 * bands[1], 1.5 * bands[-1] - 0.5 * bands[-2]

    def rows(self, bins: Iterable[object] | None) -> list[int]:
        return bin_rows(self.bins, bins, "the response")

    def band_weights(self, dec: float | np.ndarray) -> np.ndarray:
        """Weights that interpolate linearly between the bands, along a new first axis."""
        return np.array([np.interp(dec, self.declination, row) for row in np.eye(len(self.declination))])

    def rate(self, flux: np.ndarray, dec: float, rows: list[int]) -> np.ndarray:
        """Events per transit in each bin, over all angles, from a flux at each of `energy`."""
        return (self.band_weights(dec) @ (self.acceptance @ flux))[rows]

    def psf(self, dec: float, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Shares and variances, each (bins, Gaussians): those of the two nearest bands, mixed."""
        weights = self.band_weights(dec)
        near = np.flatnonzero(weights)
        share = np.hstack([weights[band] * self.psf_share[band, rows] for band in near])
        return share, np.hstack([self.psf_variance[band, rows] for band in near]) * self.psf_scale.value**2

    def containment(
        self, dec: float, share: float = 0.68, bins: Iterable[object] | None = None
    ) -> np.ndarray:
        """The radius in degrees that holds `share` of a point source's events, in each bin."""
        dec, share = checks.number(dec, "dec", *self.coverage), checks.number(share, "share", 0, 1)
        radius = np.geomspace(1e-3, 30, 2000)
        shares, variance = self.psf(dec, self.rows(bins))
        inside = 1 - (shares[..., None] * np.exp(-0.5 * radius**2 / variance[..., None])).sum(axis=1)
        return np.array([np.interp(share, curve, radius) for curve in inside])

    def __repr__(self) -> str:
        low, high = self.coverage
        covers = f"Bins {listing(self.bins, 12)}, Dec {low:g} to {high:g} deg"
        return f"{super().__repr__()}\n{covers}. {Stamp(self.data).text}"


def read_response(path: str | Path) -> Response:
    """Read a LiFF response file, whose simulated spectrum is a power law."""
    import uproot

    # An open file, because uproot would take some names for addresses.
    with (
        checks.reading(path, "a LiFF response in ROOT"),
        Path(path).open("rb") as stream,
        uproot.open(stream) as file,
    ):
        declination = file["DecBins/simdec"].array(library="np")
        bins = file["AnalysisBins/id"].array(library="np")
        form, (norm, index, *_) = (file["LogLogSpectrum"].member(name) for name in ("fTitle", "fParams"))
        stems = [f"dec_{d:02}/nh_{b:02}/{{}}_dec{d}_nh{b}" for d in range(len(declination)) for b in bins]
        histograms = [file[stem.format("EnSig")] for stem in stems]
        events = np.array([histogram.values() for histogram in histograms])
        fits = np.array([file[stem.format("PSF") + "_fit"].member("fParams") for stem in stems])
        energy = 10 ** histograms[0].axis().centers()
        if form != "SimplePowerLaw":
            raise Refusal(f"It was simulated with the spectrum {form}. Only SimplePowerLaw can be read.")
    # The file weights the two Gaussians by their heights. Times the variance, that is their share of events.
    variance = fits[:, 2:4]
    share = np.column_stack([fits[:, 1], 1 - fits[:, 1]]) * variance
    tables = [events / (norm * energy**-index), share / share.sum(axis=1, keepdims=True), variance]
    acceptance, share, variance = (table.reshape(len(declination), len(bins), -1) for table in tables)
    return Response(declination, bins, energy, acceptance, share, variance, "real")

"""Values that carry their unit, as astropy's do. The kit itself does not import astropy."""

import numpy as np
import pytest

from challenge import hawc
from grader import Refusal

u = pytest.importorskip("astropy.units")
SkyCoord = pytest.importorskip("astropy.coordinates").SkyCoord
Table = pytest.importorskip("astropy.table").Table

PER_GEV = u.Unit("1/(GeV m2 s)")  # a tenth of 1/(TeV cm² s)


def test_quantities_give_the_model_that_bare_numbers_in_our_units_give(blank, response):
    place = SkyCoord("5h20m +22d")
    spectrum = hawc.CutoffPowerLaw(K=2e-12 * PER_GEV, cutoff=900 * u.GeV, pivot=500 * u.GeV)
    shape = hawc.Gaussian(24 * u.arcmin)
    with_units = hawc.ExtendedSource(place.ra.to(u.hourangle), place.dec.to(u.rad), spectrum, shape)
    bare = hawc.ExtendedSource(80, 22, hawc.CutoffPowerLaw(2e-13, cutoff=0.9, pivot=0.5), hawc.Gaussian(0.4))
    observation = hawc.Observation(blank, response)
    np.testing.assert_allclose(observation.signal([with_units]), observation.signal([bare]), atol=1e-9)
    assert spectrum(700 * u.GeV) / bare.spectrum(0.7) == pytest.approx(1)
    shape.sigma.bound(6 * u.arcmin, 60 * u.arcmin).fix(12 * u.arcmin)
    assert [*shape.sigma.bounds, shape.sigma.value] == pytest.approx([0.1, 1, 0.2])
    disc = hawc.DiscRegion(place.ra, place.dec, 30 * u.arcmin)
    np.testing.assert_array_equal(disc.pixels(512), hawc.DiscRegion(80, 22, 0.5).pixels(512))


def test_the_columns_of_an_astropy_table_are_converted():
    table = Table({"energy": [200, 800] * u.GeV, "flux": [1e-8, 1e-9] * PER_GEV})
    points = hawc.FluxPoints("A", table["energy"], table["flux"], table["flux"], "simulated")
    np.testing.assert_allclose([points.energy, points.flux], [[0.2, 0.8], [1e-9, 1e-10]])
    spectrum = hawc.TableSpectrum(table["energy"], table["flux"])
    np.testing.assert_allclose(spectrum(0.4), 10**-9.5)
    result = hawc.joint_fit(hawc.PointSource(80, 22, spectrum, "A"), [points])
    np.testing.assert_allclose(result.spectrum([400] * u.GeV)[["energy", "flux"]], [[0.4, 10**-9.5]], 0.02)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: hawc.PowerLaw(K=1e-11 * u.Unit("erg/(cm2 s)")), "K is in erg"),
        (lambda: hawc.Gaussian(5 * u.pc), "sigma is in pc"),
        (lambda: hawc.Parameter(500 * u.GeV), "bare number"),
    ],
)
def test_a_unit_that_does_not_convert_is_refused(make, words):
    with pytest.raises(Refusal, match=words):
        make()

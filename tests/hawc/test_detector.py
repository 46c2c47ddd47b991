import numpy as np
import pytest
from scipy import stats

from challenge import hawc
from challenge.hawc.binned import healpix
from grader import Refusal


def counts(source, maps, response):
    return hawc.Observation(maps, response).signal([source])


def assert_alike(found, expected, tolerance):
    """Relative to each bin's brightest pixel."""
    assert (np.abs(found - expected).max(axis=1) / expected.max(axis=1)).max() < tolerance


@pytest.mark.parametrize(("nside", "dec"), [(64, 3), (512, 22), (1024, 61)])
def test_a_point_source_matches_scattered_photons(nside, dec, response):
    maps = hawc.blank_maps(hawc.DiscRegion(0.1, dec, 3), nside).select(bins=[9])
    response.psf_scale, response.ra_offset, response.dec_offset = 1.1, -0.2, 0.05
    random = np.random.default_rng(0)
    sigma = 1.1 * random.choice([0.096, 0.33], 300_000, p=[0.72, 0.28])
    photons = healpix.displaced(-0.1, dec + 0.05, *random.normal(0, sigma, (2, len(sigma))))
    seen = np.bincount(
        np.searchsorted(maps.pixels, healpix.pixel_at(nside, *photons)), None, len(maps.pixels)
    )
    (image,) = counts(hawc.PointSource(0.1, dec, hawc.PowerLaw(3.5e-11, 2.63, 1)), maps, response)
    falloff = np.interp(dec, bands := np.arange(-35, 80, 5), np.exp(-0.5 * ((bands - 19) / 16.5) ** 2))
    assert image.sum() == pytest.approx(0.689 * maps.transits * falloff, rel=1e-4)
    expected = image / image.sum() * len(sigma)
    full = expected > 10
    assert stats.chi2.sf(((seen - expected)[full] ** 2 / expected[full]).sum(), full.sum()) > 0.001


def halo(east, north, energy, radius=1.0):
    def g(photon):
        electron = 17 * photon ** (0.54 + 0.046 * np.log10(photon))
        return electron ** ((0.3333 - 1) / 2) / np.sqrt(1 + 1.12 * (1 + 0.0107 * electron) ** -1.5)

    angle, reach = np.hypot(east, north), radius * g(energy) / g(20)
    return 1.2154 * np.exp(-((angle / reach) ** 2)) / (np.pi**1.5 * reach * (angle + 0.06 * reach))


def blob(east, north, energy, sigma=0.4):
    return np.exp(-(east**2 + north**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)


@pytest.mark.parametrize(
    ("shape", "brightness", "reach"),
    [
        (hawc.Disc(0.8), lambda *_: 1 / (np.pi * 0.8**2), 0.8),
        (hawc.Gaussian(0.4), blob, 1.8),
        (hawc.FunctionShape(blob, 2, sigma=0.4), blob, 1.8),
        (hawc.DiffusionHalo(0.5), lambda *at: halo(*at, 0.5), 2.5),
    ],
)
def test_an_extended_source_is_a_sum_of_points(shape, brightness, reach, response):
    """At Dec -12, where the acceptance changes by a tenth in each degree."""
    maps = hawc.blank_maps(hawc.DiscRegion(10.3, -12, 1.5), 256).select(bins=[3, 5])
    nodes, weights = np.polynomial.legendre.leggauss(14)
    expected = 0
    for angle, weight in zip(reach * (nodes + 1) / 2, weights * reach / 2, strict=True):
        area, law = angle * weight * 2 * np.pi / 24, hawc.PowerLaw()
        part = hawc.FunctionSpectrum(lambda e, at=angle, law=law: law(e) * brightness(at, 0, e), K=area)
        for bearing in np.arange(24) * 2 * np.pi / 24:
            place = healpix.displaced(10, -12, angle * np.sin(bearing), angle * np.cos(bearing))
            expected += counts(hawc.PointSource(*place, part), maps, response)
    assert_alike(counts(hawc.ExtendedSource(10, -12, law, shape), maps, response), expected, 0.006)


@pytest.mark.parametrize("nside", [64, 1024])
def test_a_tiny_source_is_a_point(nside, response):
    maps = hawc.blank_maps(hawc.DiscRegion(10, 50, 2), nside).select(bins=[1, 9])
    tiny = hawc.ExtendedSource(10, 50, hawc.PowerLaw(), hawc.Gaussian(0.002))
    assert_alike(
        counts(tiny, maps, response), counts(hawc.PointSource(10, 50, tiny.spectrum), maps, response), 0.01
    )


def test_a_table_is_read_north_then_east_then_energy(blank, response):
    def drifting(east, north, energy):
        return blob(east - 0.5, north + 0.1 * np.log10(energy), energy, 0.3)

    axis, energy = np.linspace(-2, 2, 161), np.geomspace(0.005, 1000, 40)
    table = hawc.TableShape(drifting(axis[:, None], axis[:, None, None], energy), 0.025, energy)
    shapes = [table, hawc.FunctionShape(drifting, 2)]
    found, expected = (
        counts(hawc.ExtendedSource(80, 22, hawc.PowerLaw(), s), blank, response) for s in shapes
    )
    assert_alike(found, expected, 0.01)
    ra, dec = (np.average(angles, weights=found[-1]) for angles in blank.positions)
    assert ra == pytest.approx(80.52, abs=0.03) and dec == pytest.approx(22 - 0.176, abs=0.02)


def test_spectra_follow_their_formulas():
    assert hawc.PowerLaw(3, 2, pivot=5)(10) == pytest.approx(0.75)
    assert hawc.CutoffPowerLaw(3, 2, cutoff=10, pivot=5)(10) == pytest.approx(0.75 / np.e)
    assert hawc.LogParabola(1, 2, 0.5, pivot=1)(np.e**2) == pytest.approx(np.e**-6)
    assert hawc.TableSpectrum([1, 100], [1, 1e-4], K=2)([0.5, 10, 200]) == pytest.approx([0, 0.02, 0])
    assert hawc.FunctionSpectrum(lambda e, slope: e**slope, K=2, slope=3)(2) == 16


def test_links_follow_and_cannot_loop():
    first, second, third = (hawc.PowerLaw() for _ in range(3))
    second.index.link(first.index, 2)
    third.index.link(second.index, lambda index: index - 1)
    first.index = 1.5
    assert (second.index.value, third.index.value) == (3, 2)
    with pytest.raises(Refusal, match="itself"):
        first.index.link(third.index)
    with pytest.raises(Refusal, match="linked"):
        second.index = 2


@pytest.mark.real_data("hawc")
def test_the_real_response_and_its_stand_in():
    rates = [129.2955, 66.3187, 32.5170, 10.3251, 4.8199, 1.6764, 1.1904, 0.5327, 0.6885]
    radii = [1.131, 0.762, 0.547, 0.442, 0.349, 0.332, 0.270, 0.246, 0.196]
    for data, tolerance in [("real", 1), ("simulated", 20)]:
        response = hawc.load_response(data)
        found = response.rate(3.5e-11 * response.energy**-2.63, 20, response.rows(range(1, 10)))
        assert found == pytest.approx(rates, rel=3e-4 * tolerance)
        assert response.containment(20)[1:] == pytest.approx(radii, rel=3e-3 * tolerance)


@pytest.mark.real_data("hawc")
@pytest.mark.parametrize("dec", [-37, 74, 77])
def test_the_edges_of_the_real_response_give_usable_counts(dec):
    seen = hawc.Observation(hawc.blank_maps(hawc.DiscRegion(0, dec, 1), 256), hawc.load_response())
    spectrum = hawc.PowerLaw()
    model = [hawc.PointSource(0, dec, spectrum), hawc.ExtendedSource(0, dec, spectrum, hawc.Disc())]
    assert (seen.expected(model) >= seen.maps.background).all()

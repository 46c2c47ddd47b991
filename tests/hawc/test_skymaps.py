import numpy as np
import pytest
from scipy import stats

from challenge import hawc


def fixed_shape():
    return hawc.PowerLaw(1e-13, hawc.Parameter(2.63, free=False))


@pytest.mark.parametrize(
    ("ra", "dec", "nside", "sigma"),
    [(80, 22, 1024, 0), (0.1, 41.5, 512, 0), (200, 60, 512, 0.4), (9, 9, 128, 0)],
)
def test_a_ts_map_agrees_with_single_fits(ra, dec, nside, sigma, response):
    def source(ra, dec):
        if sigma:
            return hawc.ExtendedSource(ra, dec, fixed_shape(), hawc.Gaussian(hawc.Parameter(sigma, False)))
        return hawc.PointSource(ra, dec, fixed_shape())

    blank = hawc.blank_maps(hawc.DiscRegion(ra, dec, 1.5), nside).select(bins=[2, 5, 9])
    maps = hawc.simulate(source(ra, dec), blank, response, transits=3000)
    table = hawc.ts_map(maps, response, sigma=sigma).sort_values("ts", ascending=False)
    for row in table.iloc[[0, len(table) // 20]].itertuples():
        result = hawc.fit(source(row.ra, row.dec), maps, response)
        assert (
            row.ts == pytest.approx(result.ts, rel=0.04) and pytest.approx(1, abs=0.04) == row.K / result["K"]
        )


def test_an_empty_sky_follows_the_null_laws(response):
    maps = hawc.simulate([], hawc.blank_maps(hawc.DiscRegion(0, 20, 8), 256).select(bins=[7, 9]), response)
    table = hawc.ts_map(maps, response)
    assert (table["ts"] == 0).mean() == pytest.approx(0.5, abs=0.04)
    assert (table["ts"] > 2.71).mean() == pytest.approx(stats.chi2.sf(2.71, 1) / 2, abs=0.015)
    assert table["residual"].std() == pytest.approx(1, abs=0.05)


def test_residuals_show_the_source_that_was_left_out(blank, response):
    known, hidden = hawc.PointSource(79.5, 22, fixed_shape()), hawc.PointSource(80.7, 22.4, fixed_shape())
    maps = hawc.simulate([known, hidden], blank, response)
    result = hawc.fit(known, maps, response)
    table = hawc.residual_map(result)
    assert table.loc[table["residual"].idxmax(), ["ra", "dec"]].tolist() == pytest.approx(
        [80.7, 22.4], abs=0.1
    )
    assert table.equals(hawc.ts_map(maps, response, given=result.sources))
    assert hawc.residual_map(hawc.fit([known, hidden], maps, response))["residual"].abs().max() < 4


def test_a_radial_profile_scatters_around_its_model(blank, response):
    source = hawc.PointSource(80, 22, fixed_shape())
    result = hawc.fit(source, hawc.simulate(source, blank, response), response)
    table = hawc.radial_profile(result, np.arange(0, 3, 0.1))
    assert len(table) == 15
    assert 0.01 < stats.chi2.sf((((table["excess"] - table["model"]) / table["error"]) ** 2).sum(), 14) < 0.99
    whole = hawc.radial_profile(result, [0, 2])["model"].item() * np.pi * 1.5**2
    assert whole == pytest.approx(result.observation.signal(result.sources).sum(), rel=0.02)


def test_plots_have_units_and_say_which_data_they_show(blank, response):
    source = hawc.PointSource(80, 22, fixed_shape(), r"$\nonsense$")
    result = hawc.fit(source, hawc.simulate(source, blank, response), response)
    table = hawc.residual_map(result)
    for ax in [
        hawc.plot_ts_map(table, source),
        hawc.plot_residuals(table),
        hawc.plot_radial_profile(hawc.radial_profile(result, [0, 0.5, 1])),
        hawc.plot_spectrum(result.spectrum([1, 10]), "fit"),
    ]:
        ax.figure.canvas.draw()
        assert "(" in ax.get_xlabel() and "(" in ax.get_ylabel()
        assert "SIMULATED" in ax.figure.texts[0].get_text()

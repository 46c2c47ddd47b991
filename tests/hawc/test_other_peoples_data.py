"""Other units, other formats, and files that are not ours to replace."""

import gzip
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge import hawc, registry
from grader import Refusal

MISTAKES = {
    "radians": lambda events: events.assign(ra=np.radians(events["ra"]), dec=np.radians(events["dec"])),
    "hours": lambda events: events.assign(ra=events["ra"] / 15),
    "swapped": lambda events: events.rename(columns={"ra": "dec", "dec": "ra"}),
}


def events_around(ra, dec):
    random = np.random.default_rng(0)
    columns = random.normal([ra, dec, 10], [0.5, 0.5, 2], (371, 3))
    return pd.DataFrame(columns, columns=["ra", "dec", "energy"])


def binned(events, ra=83.6, dec=22, **keys):
    keys = {"by": {"energy": [1, 10, 100]}, "background": 1.0, "transits": 1, "nside": 256} | keys
    return hawc.bin_events(events, hawc.DiscRegion(ra, dec, 3), **keys)


@pytest.mark.parametrize("mistake", MISTAKES)
@settings(max_examples=15)
@given(ra=st.floats(70, 355), dec=st.floats(-25, 55))
def test_a_field_in_other_coordinates_is_refused_by_name(mistake, ra, dec):
    events = events_around(ra, dec)
    assert binned(events, ra, dec).counts.sum() == 371
    with pytest.raises(Refusal, match=mistake):
        binned(MISTAKES[mistake](events), ra, dec)


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("first_ra", [0, -180])
def test_so_is_the_whole_sky_even_where_it_would_land_in_the_region(mistake, first_ra):
    columns = np.random.default_rng(0).uniform([first_ra, -25, 1], [first_ra + 360, 65, 99], (20_000, 3))
    events = pd.DataFrame(columns, columns=["ra", "dec", "energy"])
    assert binned(events, 3, 0).counts.sum() == pytest.approx(20_000 * np.pi * 9 / (360 * 90), abs=15)
    with pytest.raises(Refusal, match=mistake):
        binned(MISTAKES[mistake](events), 3, 0)


def test_a_true_field_near_the_origin_is_not_taken_for_radians_or_hours():
    assert (
        binned(events_around(3, 0).clip(-1.5, {"ra": 6, "dec": 1.5, "energy": 99}, axis=1), 3, 0).counts.sum()
        == 371
    )
    columns = np.random.default_rng(0).uniform([0, -12, 1], [24, 12, 99], (5000, 3))
    square = pd.DataFrame(columns, columns=["ra", "dec", "energy"])
    assert binned(square, 12, 0).counts.sum() == pytest.approx(5000 * np.pi * 9 / 24**2, rel=0.2)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda e: binned(e, 200, -10), "No event lies in .* equatorial"),
        (lambda e: binned(e, background=hawc.DiscRegion(100, 22, 2)), r"No event lies in DiscRegion\(ra=100"),
        (lambda e: binned(e.assign(energy=1000 * e["energy"])), "energy runs from .* different units"),
        (lambda e: binned(e.assign(q=e["energy"]), by={"energy": [0, 9], "q": [11, 20]}), "at once"),
        (lambda e: binned(e.assign(ra=e["ra"] + 90, dec=e["dec"] + 90)), "from the pole"),
        (lambda e: hawc.PowerLaw(pivot=7000), "GeV"),
        (lambda e: hawc.LogParabola(pivot=7e9), "keV"),
        (lambda e: hawc.TableSpectrum([100, 3000, 1e5], [3, 2, 1]), "GeV"),
        (lambda e: hawc.TableShape(np.ones((2, 2, 2)), 0.1, [1e3, 1e5]), "GeV"),
        (lambda e: hawc.FluxPoints("A", [1e5, 1e6], [2, 1], [1, 1], "real"), "MeV"),
        (lambda e: hawc.CutoffPowerLaw(pivot=300), "GeV"),
        (lambda e: hawc.TableSpectrum([100, 300, 900], [3, 2, 1]), "GeV"),
        (lambda e: hawc.TableSpectrum(np.geomspace(0.1, 1e5, 7), np.ones(7)), "GeV"),
        # A source with a hundredth of the Crab's flux, in GeV and per GeV.
        (lambda e: hawc.FluxPoints("A", [200, 800], [1.6e-14, 6e-16], [1e-15, 1e-16], "real"), "GeV"),
        (lambda e: hawc.Disc(hawc.Parameter(-1)), "at least 0"),
    ],
)
def test_what_cannot_be_in_our_units_is_refused(make, words):
    with pytest.raises(Refusal, match=words):
        make(events_around(83.6, 22))


def test_a_users_events_claim_to_be_real_only_if_told(tmp_path, response):
    events = events_around(83.6, 22)
    maps = binned(events)
    assert maps.data is None and "Real" not in str(maps) and "SIMULATED" not in str(maps)
    assert "Real data" in str(binned(events, data="real"))
    maps.save(tmp_path / "maps.h5")
    assert hawc.read_maps(tmp_path / "maps.h5").data is None
    assert hawc.read_maps(tmp_path / "maps.h5", data="real").data == "real"

    source = hawc.PointSource(83.6, 22, hawc.PowerLaw(index=hawc.Parameter(2.5, free=False)))
    with pytest.raises(Refusal, match='data="simulated"'):
        hawc.fit(source, maps, response)
    response.data = "real"
    result = hawc.fit(source, maps, response)
    assert result.data is None and result.table.attrs["data"] is None and "Real" not in str(result)
    points = hawc.FluxPoints(source.name, [7], [result["K"]], [result["K"]], "simulated")
    assert hawc.joint_fit(source, [hawc.Observation(maps, response), points]).data == "simulated"


def test_simulated_maps_cannot_be_read_as_real(blank, tmp_path):
    blank.save(tmp_path / "maps.h5")
    with pytest.raises(Refusal, match="saved as simulated"):
        hawc.read_maps(tmp_path / "maps.h5", data="real")


def test_saving_replaces_only_earlier_saved_maps(blank, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    blank.save(tmp_path / "annotated.h5")
    for name in ["tree.h5", "annotated.h5"]:
        with h5py.File(tmp_path / name, "a") as file:
            file["mine"] = [1, 2]
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in [*before, tmp_path]:
        with pytest.raises(Refusal, match="already exists"):
            blank.save(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

    (tmp_path / "maps.h5").touch()
    blank.save(tmp_path / "maps.h5")
    (blank + blank).save(tmp_path / "maps.h5")
    assert hawc.read_maps(tmp_path / "maps.h5").transits == 2 * blank.transits


def root_file(**trees):
    def write(path):
        with uproot.recreate(path) as file:
            for name, branch in trees.items():
                file.mktree(name, {branch: "float64"}).extend({branch: np.arange(2.0)})

    return write


def hdf5_file(*names):
    def write(path):
        with h5py.File(path, "w") as file:
            file.update(dict.fromkeys(names, (1, 2)))

    return write


def fits_file(path):
    cards = [
        "SIMPLE  =                    T",
        "BITPIX  =                    8",
        "NAXIS   =                    0",
        "END",
    ]
    path.write_text("".join(card.ljust(80) for card in cards).ljust(2880))


@pytest.mark.parametrize(
    ("read", "write", "words"),
    [
        (hawc.read_maps, root_file(BinInfo="id"), "ROOT format"),
        (hawc.read_maps, fits_file, "FITS format"),
        (hawc.read_maps, lambda path: path.write_bytes(gzip.compress(b"\x89HDF" * 99)), "gzip format"),
        (hawc.read_maps, hdf5_file("events"), "HDF5 file of events"),
        (hawc.read_maps, hdf5_file("dec_bins_definition/axis0"), "a detector response in HDF5"),
        (hawc.read_maps, hdf5_file("analysis_bins/table", "analysis_bins_meta/table"), "layout"),
        (hawc.read_response, root_file(BinInfo="id"), "map tree in ROOT"),
        (hawc.read_response, root_file(events="ra"), "ROOT file of events"),
        (hawc.read_response, root_file(DecBins="simdec", AnalysisBins="name"), "layout .* no id"),
        (hawc.read_response, hdf5_file("dec_bins_definition/axis0"), "HDF5 format"),
        (hawc.read_response, fits_file, "FITS format"),
    ],
)
def test_a_sound_file_of_another_kind_is_named(read, write, words, tmp_path):
    write(tmp_path / "file")
    with pytest.raises(Refusal, match=words) as refusal:
        read(tmp_path / "file")
    assert "damaged" not in str(refusal.value)


@pytest.mark.real_data("hawc")
def test_a_map_tree_does_not_say_whether_it_is_real(tmp_path):
    simulated_by_hawc_hal = shutil.copy(registry.fetch("hawc", "test_model")[0], tmp_path)
    assert hawc.read_maps(simulated_by_hawc_hal, bins=[9]).data is None


def test_the_crab_up_to_a_pev_passes_for_tev():
    energy = np.geomspace(0.1, 1100, 9)
    flux = 10 * hawc.PowerLaw(2.8e-13, 2.6)(energy)
    np.testing.assert_array_equal(hawc.FluxPoints("Crab", energy, flux, flux, "simulated").energy, energy)


def test_a_users_own_parameter_cannot_make_a_flux_negative(blank, response):
    deficit = replace(blank, counts=np.floor(0.9 * blank.background))
    source = hawc.PointSource(80, 22, hawc.PowerLaw(hawc.Parameter(1e-13), hawc.Parameter(2.5, free=False)))
    result = hawc.fit(source, deficit, response)
    assert result["K"] == 0 and result.ts == 0

import pytest

from challenge import hawc


@pytest.fixture
def response():
    return hawc.load_response("simulated")


@pytest.fixture(scope="session")
def blank():
    """A small field, with bins from 150 background events a pixel down to one."""
    return hawc.blank_maps(hawc.DiscRegion(80, 22, 1.5), 512).select(bins=[4, 6, 9])

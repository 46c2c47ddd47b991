import pytest

from challenge import lhc


@pytest.fixture(scope="session")
def ring():
    return lhc.simulate(250, seed=500)


@pytest.fixture(scope="session")
def healthy():
    return lhc.simulate(250, seed=501, faulty=0)

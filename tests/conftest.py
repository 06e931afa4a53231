import os
from pathlib import Path

import numpy as np
import pytest

import oggbn
from oggbn.data import Data, Ids, Scale
from tests.helpers import cells_of


@pytest.fixture(scope="session")
def small():
    """Users 0 to 27 rate items; 28 has only friends, and 29 has neither."""
    rng = np.random.default_rng(0)
    ratings = rng.integers(1, 4, (30, 20)) * (rng.random((30, 20)) < 0.35)
    ratings[28:] = 0
    links = np.triu(rng.random((30, 30)) < 0.15, 1).astype(int)
    links[0, 28], links[:, 29] = 1, 0
    return Data(Ids(np.arange(30)), Ids(np.arange(100, 120)), Scale("123"), cells_of(ratings), cells_of(links))


@pytest.fixture(scope="session")
def fitted(small):
    return oggbn.fit(small, layers=3, chains=2, warmup=10, sweeps=20, draws=4)


@pytest.fixture
def published():
    if "OGGBN_DATA" not in os.environ:
        pytest.skip("Set OGGBN_DATA to the folder of the public data sets.")
    return Path(os.environ["OGGBN_DATA"])

import jax
import numpy as np
from scipy import stats

BACKENDS = ["numba", "jax"] if jax.default_backend() == "cpu" else ["jax"]

# A correct generator fails one such check in ten thousand seeds.
SMALLEST_P = 1e-4


def follows(counts, law):
    """Tests the mean of integer draws, and their counts in bins that reach far into both tails."""
    tails = np.geomspace(30 / len(counts), 0.02, 6)
    edges = np.unique(law.ppf(np.concatenate([tails, np.linspace(0.05, 0.95, 19), 1 - tails])))
    expected = np.diff(law.cdf(edges), prepend=0, append=1) * len(counts)
    observed = np.bincount(np.searchsorted(edges, counts), minlength=len(expected))
    centred = abs(counts.mean() - law.mean()) <= 4 * np.sqrt(law.var() / len(counts)) + 1e-9
    return centred and matches(observed, expected)


def matches(observed, expected):
    """Chi-square test of counts against expected ones with the same total. Rare bins are pooled."""
    observed, expected = np.ravel(observed).astype(float), np.ravel(expected).astype(float)
    common = expected >= 10
    if not common.all() and stats.poisson.sf(observed[~common].sum() - 1, expected[~common].sum() + 1e-9) < SMALLEST_P:
        return False
    statistic = ((observed - expected)[common] ** 2 / expected[common]).sum()
    return stats.chi2.sf(statistic, max(common.sum() - common.all(), 1)) > SMALLEST_P


def dense(cells, shape):
    matrix = np.zeros(shape, int)
    cells = np.asarray(cells)
    np.add.at(matrix, (cells[:, 0], cells[:, 1]), cells[:, 2])
    return matrix


def cells_of(matrix):
    rows, columns = np.nonzero(matrix)
    return np.column_stack([rows, columns, matrix[rows, columns]]).astype(np.int32)

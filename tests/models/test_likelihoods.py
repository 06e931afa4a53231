"""The sparse distributions against dense formulas, in density and in simulation."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from oggbn import InputError, models
from tests.helpers import cells_of, dense, matches

USERS, ITEMS, COMMUNITIES = 7, 6, 3
KINDS = ["ordinal", "poisson", "compound", "bernoulli links", "poisson links", "interacting links"]


def build(kind, seed, scale=1.0):
    """The distribution, P(cell = value) as a values × rows × columns array, and which cells exist."""
    rng = np.random.default_rng(seed)
    theta = scale * rng.gamma(0.8, size=(USERS, COMMUNITIES)) + 1e-3
    values = np.arange(30)[:, None, None]
    if "links" in kind:
        w, between = scale * rng.gamma(2, size=(2, COMMUNITIES))
        mass = theta.sum(0)
        u = np.diag(2 * w / mass**2)
        if kind == "interacting links":
            for (k, m), weight in zip([(0, 1), (0, 2), (1, 2)], between, strict=True):
                u[k, m] = u[m, k] = weight / (mass[k] * mass[m])
        rate, exists = theta @ u @ theta.T, np.triu(np.ones((USERS, USERS), bool), 1)
        if kind == "poisson links":
            return models.PoissonLinks(theta, w), stats.poisson.pmf(values, rate), exists
        law = models.BernoulliLinks(theta, w, between if kind == "interacting links" else None)
        return law, np.array([np.exp(-rate), -np.expm1(-rate)]), exists
    phi = rng.gamma(1, 0.2, size=(ITEMS, COMMUNITIES)) + 1e-3
    rate, exists = theta @ phi.T, np.ones((USERS, ITEMS), bool)
    if kind == "poisson":
        return models.PoissonRatings(theta, phi), stats.poisson.pmf(values, rate), exists
    if kind == "compound":
        return models.CompoundRatings(theta, phi, 0.6), stats.nbinom.pmf(values, rate, 0.4), exists
    delta = rng.dirichlet([2] * 4)
    gamma = np.array([delta[level:].sum() for level in range(5)])
    chances = np.diff(np.exp(-gamma[:, None, None] * rate), axis=0, prepend=0)
    return models.OrdinalRatings(theta, phi, delta), chances, exists


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), scale=st.sampled_from([1e-3, 1.0, 5.0]), density=st.floats(0, 1))
def test_log_prob_is_the_dense_sum_over_all_cells(kind, seed, scale, density):
    law, chances, exists = build(kind, seed, scale)
    rng = np.random.default_rng(seed)
    matrix = rng.integers(1, min(len(chances), 5), exists.shape) * (rng.random(exists.shape) < density) * exists
    padded = np.zeros((50, 3), np.int32)
    padded[: np.count_nonzero(matrix)] = cells_of(matrix)
    expected = np.log(np.take_along_axis(chances, matrix[None], 0)[0][exists]).sum()
    np.testing.assert_allclose(law.log_prob(padded), expected, rtol=2e-5, atol=1e-4)


@pytest.mark.parametrize("room", ["for every cell", "for fewer"])
@pytest.mark.parametrize("kind", KINDS)
def test_simulated_cells_follow_the_dense_law(kind, room):
    draws, cells = 3000, build(kind, 0)[2].sum()
    law, chances, exists = build(kind, 5, scale=0.6)
    law = law.with_lines(int(cells) - (room == "for fewer"))
    tables = np.asarray(jax.jit(lambda key: law.sample(key, (draws,)))(jax.random.key(0)))
    matrices = np.array([dense(table, exists.shape) for table in tables])
    assert (np.count_nonzero(matrices, axis=(1, 2)) == np.count_nonzero(tables[:, :, 2], axis=1)).all()
    assert not matrices[:, ~exists].any()
    observed = np.array([(matrices == value).sum(0) for value in range(len(chances))])
    assert matches(observed[:, exists], draws * chances[:, exists])
    filled = 1 - chances[0][exists]
    assert np.count_nonzero(matrices, axis=(1, 2)).var() == pytest.approx((filled * (1 - filled)).sum(), rel=0.12)


def test_more_events_than_lines_are_merged():
    theta, phi = np.array([[1000.0], [1e-12], [1e-12]]), np.array([[0.5], [0.5], [1e-12]])
    table = np.asarray(models.PoissonRatings(theta, phi).with_lines(4).sample(jax.random.key(0)))
    assert table[:, :2].tolist() == [[0, 0], [0, 1], [0, 0], [0, 0]]
    assert (np.abs(table[:2, 2] - 500) < 100).all()


def test_overflow_is_an_error_also_under_jit():
    law = build("ordinal", 0, scale=50)[0].with_lines(5)
    with pytest.raises(InputError, match="more than 5 non-zeros"):
        law.sample(jax.random.key(0))
    with pytest.raises(Exception, match="more than 5 non-zeros"):
        jax.block_until_ready(jax.jit(law.sample)(jax.random.key(0)))


def test_a_matrix_of_ten_billion_cells_costs_only_its_non_zeros():
    size = 100_000
    theta, phi = np.full((size, 2), 0.005, np.float32), np.full((size, 2), 1 / size, np.float32)
    law = models.OrdinalRatings(theta, phi, np.ones(1)).with_lines(2000)
    table = jax.jit(law.sample)(jax.random.key(0))
    count = int((table[:, 2] > 0).sum())
    assert abs(count - 1000) < 130
    assert table[:, :2].max() > 0.99 * size
    assert float(law.log_prob(table)) == pytest.approx(count * np.log(0.01 / size) - 1000, rel=1e-3)


def test_factor_priors_match_scipy():
    rng = np.random.default_rng(0)
    eta, phi = np.array([0.3, 1.0, 2.5, 0.7]), rng.dirichlet(np.ones(4), size=2).T
    expected = sum(stats.dirichlet.logpdf(column, eta) for column in phi.T)
    assert float(models.DirichletColumns(eta, 4, 2).log_prob(phi)) == pytest.approx(expected, rel=1e-4)
    above, c, theta = rng.gamma(2, size=(5, 2)), rng.gamma(2, size=5), rng.gamma(2, size=(5, 4))
    expected = stats.gamma.logpdf(theta, above @ phi.T, scale=1 / c[:, None]).sum()
    assert float(models.GammaLayer(above, phi, c).log_prob(theta)) == pytest.approx(expected, rel=1e-4)

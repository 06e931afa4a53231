"""Fits find what was planted."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import oggbn
from oggbn import models

USERS, BLOCK, LEAVES = 500, 25, 6
DELTA = np.array([0.1, 0.4, 0.15, 0.35])
PHI = (np.repeat(np.eye(LEAVES), BLOCK, axis=0) + 0.005) / (BLOCK * (1 + 0.005 * LEAVES))


def plant(model, theta, **options):
    given = {"theta": theta + 1e-6, "phi": PHI, "delta": DELTA, "w": np.full(LEAVES, 300.0), **options.pop("given", {})}
    template = oggbn.Data.blank(USERS, len(PHI), len(DELTA)).unobserved(12_000)
    return models.simulate(model, template, seed=1, given=given, **options)[0]


def match(found, planted):
    """For each planted column, the found one that it is paired with, and their correlation."""
    correlations = np.corrcoef(planted.T, found.T)[: planted.shape[1], planted.shape[1] :]
    rows, columns = linear_sum_assignment(correlations, maximize=True)
    return columns, correlations[rows, columns]


@pytest.fixture(scope="module")
def flat():
    theta = np.random.default_rng(0).gamma(0.25, 16, (USERS, LEAVES))
    return plant(models.ogfa, theta, communities=LEAVES), theta


@pytest.mark.parametrize("thresholds", ["sample", "em"])
def test_planted_communities_and_thresholds_are_recovered(flat, thresholds):
    data, theta = flat
    fit = oggbn.fit(data, layers=LEAVES, chains=4, warmup=300, sweeps=200, thresholds=thresholds)
    chain = fit.communities().chain
    columns, correlations = match(fit.means["phi"].values[:, chain], PHI)
    assert correlations.min() > 0.93
    assert np.corrcoef(fit.means["theta"].values[:, chain, columns].ravel(), theta.ravel())[0, 1] > 0.9

    delta = fit.trace["delta"].values
    np.testing.assert_allclose(delta[chain].mean(0), DELTA, atol=0.015)
    # The highest level hides the others, so the levels' raw shares would not pass.
    assert np.abs(np.bincount(data.ratings[:, 2])[1:] / len(data.ratings) - DELTA).max() > 0.05
    assert (delta == delta[0, 0]).all() == (thresholds == "em")


def test_a_planted_hierarchy_is_recovered():
    rng = np.random.default_rng(0)
    parents = np.array([0, 0, 0, 1, 1, 1])
    upper, above = (np.eye(2)[parents] + 0.005) / 3.03, np.eye(2)[rng.integers(0, 2, USERS)] * 2 + 0.02
    theta = rng.gamma(above @ upper.T, 10)
    given = {"theta_2": above, "phi_2": upper, "w_2": np.ones(2)}
    data = plant(models.og_gbn, theta, layers=(LEAVES, 2), given=given)

    fit = oggbn.fit(data, layers=(LEAVES, 2), chains=4, warmup=400, sweeps=200)
    communities = fit.communities()
    leaves, correlations = match(fit.means["phi"].values[:, communities.chain], PHI)
    assert correlations.min() > 0.9
    families = communities.children.groupby("community")["child"].agg(frozenset)
    assert set(families) == {frozenset(leaves[:3]), frozenset(leaves[3:])}
    assert match(fit.means["theta_2"].values[:, communities.chain], above)[1].min() > 0.6

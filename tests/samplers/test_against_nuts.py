"""Two unrelated samplers of one program must agree, on quantities that do not depend on communities' labels."""

import jax
import numpy as np
import pytest
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS

from oggbn import models
from oggbn.data import Data
from oggbn.samplers import Gibbs

# Shapes that stay above 1 in every layer keep the posterior free of the funnels that NUTS cannot enter.
PRIORS = models.Priors(eta=1.0, eta_upper=4.0, r=5.0, e0=30.0, f0=26.0, a_w=2.0, b_w=0.4, a_delta=1.5)


def label_free(draws):
    draws = {name: np.asarray(value) for name, value in draws.items()}
    quantities = {"rates": draws["theta"] @ draws["phi"].swapaxes(-1, -2), "delta": draws["delta"]}
    for suffix in ("", "_2", "_3"):
        if f"theta{suffix}" in draws:
            theta, w = draws[f"theta{suffix}"], draws[f"w{suffix}"]
            share = theta / theta.sum(-2, keepdims=True)
            quantities[f"c{suffix}"] = np.log(draws[f"c{suffix}"])
            quantities[f"mass{suffix}"] = np.log(theta.sum(-1))
            quantities[f"links{suffix}"] = np.einsum("cdk,cdk,cdvk->cdv", w, share[:, :, 0], share)
            quantities[f"phi{suffix}"] = (draws[f"phi{suffix}"] ** 2).sum((-1, -2))
    return np.concatenate([value.reshape(*value.shape[:2], -1) for value in quantities.values()], axis=-1)


def posterior(kernel, data, draws, **options):
    mcmc = MCMC(kernel, num_warmup=500, num_samples=draws, progress_bar=False)
    mcmc.run(jax.random.key(3), data, priors=PRIORS, **options)
    assert np.sum(mcmc.get_extra_fields().get("diverging", 0)) <= draws / 1000, "NUTS is no reference here"
    values = label_free(mcmc.get_samples(group_by_chain=True)).astype(float)
    values = np.concatenate([values, (values - np.median(values, axis=(0, 1))) ** 2], axis=-1)
    return values.mean((0, 1)), values.std((0, 1)) / np.sqrt(effective_sample_size(values)), values.std((0, 1))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        pytest.param(models.ogfa, {"communities": 2}, id="ogfa"),
        pytest.param(models.og_gbn, {"layers": (3, 2, 2), "neighbours": 1}, id="og-gbn", marks=pytest.mark.slow),
    ],
)
def test_gibbs_agrees_with_nuts_within_monte_carlo_error(model, options):
    data, _ = models.simulate(model, Data.blank(7, 10, 3), seed=2, priors=PRIORS, **options)
    assert len(data.ratings) > 8
    assert len(data.links) > 3
    gibbs, gibbs_error, spread = posterior(Gibbs(model), data, 16_000, **options)
    nuts, nuts_error, _ = posterior(NUTS(model, target_accept_prob=0.9), data, 6000, **options)
    error = np.hypot(gibbs_error, nuts_error)
    z = (gibbs - nuts) / error
    print(
        f"{len(z)} means and spreads: largest |z| {np.abs(z).max():.2f}, largest error {(error / spread).max():.3f} sd"
    )
    assert (error < 0.08 * spread).all(), "the chains are too short for the comparison to mean anything"
    assert np.abs(z).max() < 4.5

"""Ordinal graph factor analysis, Eq. 7 of the paper."""

from numpyro import sample

from oggbn.data import Data
from oggbn.models.factors import DirichletColumns, GammaRows
from oggbn.models.links import BernoulliLinks
from oggbn.models.parts import gammas, layer_sizes, link_weights, links_of, observe, thresholds, top_shape
from oggbn.models.priors import COMMUNITIES, DEFAULTS, Priors
from oggbn.models.ratings import OrdinalRatings


def ogfa(
    data: Data,
    communities: int = COMMUNITIES,
    *,
    priors: Priors = DEFAULTS,
    interactions: bool = False,
    learn_r: bool = False,
) -> None:
    """Ordinal ratings and a friendship graph, explained by the same communities.

    φ_k ~ Dir(η)          c_u ~ Gam(e0, f0)       θ_uk ~ Gam(r, c_u)
    Δ ~ Dir(a_Δ)          γ_v = Σ_{l>v} Δ_l       P(y_ui ≤ v) = exp(-γ_v Σ_k θ_uk φ_ik)
    w_k ~ Gam(a_w, b_w)   u_k = 2 w_k / S_k²      P(a_uv = 1) = 1 - exp(-Σ_k u_k θ_uk θ_vk)
    """
    prior = priors.scaled_to(data, layer_sizes([communities]))

    phi = sample("phi", DirichletColumns(prior.eta, len(data.items), communities))
    c = sample("c", gammas(prior.e0, prior.f0, len(data.users)))
    r = top_shape(communities, prior, learn_r)
    theta = sample("theta", GammaRows(r, c, communities))

    delta = thresholds(data, prior)
    observe("ratings", OrdinalRatings(theta, phi, delta), data.ratings, data)

    if (links := links_of(data, interactions)) is not None:
        w, between = link_weights(data, links, communities, prior, interactions)
        observe("links", BernoulliLinks(theta, w, between), links, data)

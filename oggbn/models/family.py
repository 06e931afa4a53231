"""The paper's other models. They differ in rating likelihood, item prior, link likelihood and depth.

Where a rating is a count, it is the number of its level: 1 for the lowest.
"""

from collections.abc import Sequence
from typing import Any

from oggbn.data import Data
from oggbn.models import parts
from oggbn.models.links import PoissonLinks
from oggbn.models.priors import COMMUNITIES, DEFAULTS, LAYERS, Priors


def _gamma_factors(data: Data, communities: int, priors: Priors, learn_r: bool) -> tuple[Any, Any, Priors]:
    """θ_uk ~ Gam(r, c_u) and φ_ik ~ Gam(η, b_i)."""
    layers = parts.layer_sizes([communities])
    prior = priors.scaled_to(data, layers)
    (theta,) = parts.user_layers(data, layers, prior, learn_r)
    return theta, parts.gamma_items(data, communities, prior), prior


def pf(data: Data, communities: int = COMMUNITIES, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """Poisson factorization: y_ui ~ Pois(λ_ui), with gamma priors on both sides."""
    theta, phi, _ = _gamma_factors(data, communities, priors, learn_r)
    parts.poisson_ratings(data, theta, phi)


def bepof(data: Data, communities: int = COMMUNITIES, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """Bernoulli-Poisson factorization: P(y_ui > 0) = 1 - exp(-λ_ui). The level is ignored."""
    theta, phi, _ = _gamma_factors(data, communities, priors, learn_r)
    parts.binary_ratings(data, theta, phi)


def dcpf(data: Data, communities: int = COMMUNITIES, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """Discrete compound Poisson factorization with logarithmic elements: y_ui ~ NB(λ_ui, p)."""
    theta, phi, prior = _gamma_factors(data, communities, priors, learn_r)
    parts.compound_ratings(data, theta, phi, prior)


def ordnmf(data: Data, communities: int = COMMUNITIES, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """Ordinal non-negative matrix factorization: P(y_ui ≤ v) = exp(-λ_ui γ_v)."""
    theta, phi, prior = _gamma_factors(data, communities, priors, learn_r)
    parts.ordinal_ratings(data, theta, phi, prior)


def _poisson_network(data: Data, layers: Sequence[int], priors: Priors, learn_r: bool) -> tuple[list[Any], Priors]:
    layers = parts.layer_sizes(layers)
    prior = priors.scaled_to(data, layers)
    thetas = parts.user_layers(data, layers, prior, learn_r)
    parts.poisson_ratings(data, thetas[0], parts.dirichlet_items(data, layers[0], prior))
    return thetas, prior


def pfa(data: Data, communities: int = COMMUNITIES, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """Poisson factor analysis: y_ui ~ Pois(λ_ui), with φ_k ~ Dir(η)."""
    _poisson_network(data, [communities], priors, learn_r)


def pgbn(data: Data, layers: Sequence[int] = LAYERS, *, priors: Priors = DEFAULTS, learn_r: bool = False) -> None:
    """The Poisson gamma belief network: PFA with θ_u^(t) ~ Gam(Φ^(t+1) θ_u^(t+1), c_u^(t))."""
    _poisson_network(data, layers, priors, learn_r)


def pg_gbn(
    data: Data,
    layers: Sequence[int] = LAYERS,
    *,
    priors: Priors = DEFAULTS,
    interactions: bool = False,
    learn_r: bool = False,
    neighbours: parts.Neighbours = parts.NEIGHBOURS,
) -> None:
    """PGBN with a Poisson graph at each layer: a_uv^(t) ~ Pois(Σ_k u_k^(t) θ_uk^(t) θ_vk^(t))."""
    thetas, prior = _poisson_network(data, layers, priors, learn_r)
    parts.graphs(data, PoissonLinks, thetas, prior, interactions, neighbours)

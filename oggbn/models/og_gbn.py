"""The ordinal graph gamma belief network, Eq. 10 of the paper."""

from collections.abc import Sequence

from oggbn.data import Data
from oggbn.models import parts
from oggbn.models.links import BernoulliLinks
from oggbn.models.priors import DEFAULTS, LAYERS, Priors


def og_gbn(
    data: Data,
    layers: Sequence[int] = LAYERS,
    *,
    priors: Priors = DEFAULTS,
    interactions: bool = False,
    learn_r: bool = False,
    neighbours: parts.Neighbours = parts.NEIGHBOURS,
) -> None:
    """OGFA with communities of communities. With one layer it is OGFA.

    θ_u^(T) ~ Gam(r, c_u^(T))        θ_u^(t) ~ Gam(Φ^(t+1) θ_u^(t+1), c_u^(t))        φ_k^(t) ~ Dir(η_t)
    P(y_ui ≤ v) = exp(-γ_v Σ_k θ_uk^(1) φ_ik^(1))
    P(a_uv^(t) = 1) = 1 - exp(-Σ_k u_k^(t) θ_uk^(t) θ_vk^(t)),  where A^(t) links t-step neighbours
    """
    layers = parts.layer_sizes(layers)
    prior = priors.scaled_to(data, layers)
    thetas = parts.user_layers(data, layers, prior, learn_r)
    phi = parts.dirichlet_items(data, layers[0], prior)
    parts.ordinal_ratings(data, thetas[0], phi, prior)
    parts.graphs(data, BernoulliLinks, thetas, prior, interactions, neighbours)

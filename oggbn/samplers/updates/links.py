"""Steps 3 and 4: the latent counts behind one layer's links, and the auxiliary that decouples users."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from oggbn.models import BernoulliLinks
from oggbn.models.links import interaction_matrix
from oggbn.samplers.ops import Counts, Law, Ops
from oggbn.samplers.state import Layer
from oggbn.samplers.target import Target
from oggbn.samplers.updates.conjugate import Evidence, draw_gamma, floored, product

NO_LINKS = Evidence(0, 0, 0.0)


def count_links(ops: Ops, links: Array, link_law: type, left: Array, right: Array, merged: bool) -> Counts:
    """With the unobserved self pairs, a community's total rate is exactly its w."""
    law = Law.FIRED if link_law is BernoulliLinks else Law.GIVEN
    return ops.allocate(links, left, right, law, jnp.array([[0.0, 0.0], [1.0, 0.0]]), self_pairs=True, merged=merged)


def decouple_users(ops: Ops, ends: Array, mass: Array) -> Array:
    """ω_k ~ Gam(G_k, S_k) turns the factor S_k^-G_k into Π_u exp(-ω_k θ_uk)."""
    return jnp.where(ends > 0, ops.gamma(jnp.maximum(ends, 1)) / mass, 0)


def draw_links(ops: Ops, layer: Layer, mass: Array, target: Target, t: int) -> tuple[Layer, Evidence, Any]:
    """The layer with new link weights, what the links say about its θ, and each link's rate beforehand."""
    prior, links, link_law = target.priors.layers[t], target.graphs[t], target.link_laws[t]
    if links is None:
        return layer, NO_LINKS, None
    share = layer.theta * (1 / mass)
    if layer.between is None:
        near = far = count_links(ops, links, link_law, floored(share * (2 * layer.w / mass)), layer.theta, merged=True)
        counts, within = near.by_row, near.by_community
    else:
        # A count picks the community of one end, and given that, the community of the other.
        share, weights = floored(share), interaction_matrix(layer.w, layer.between)
        near = count_links(ops, links, link_law, share, floored(product(share, weights)), merged=False)
        far = ops.allocate_matrix(near.by_column, share, weights, Law.GIVEN)
        counts, within = near.by_row + far.by_row, jnp.diag(far.by_column)
        across = (far.by_column + far.by_column.T)[np.triu_indices(len(mass), 1)]
        layer = layer._replace(between=draw_gamma(ops, layer.between, prior.between, across, 1))
    ends = near.by_community + far.by_community
    layer = layer._replace(w=draw_gamma(ops, layer.w, prior.w, within, 1))
    return layer, Evidence(counts, ends, decouple_users(ops, ends, mass)), near.rates

"""Step 6: draw a layer's θ, given the new layer above."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from oggbn.samplers.ops import Ops
from oggbn.samplers.state import Layer
from oggbn.samplers.updates.conjugate import Draw, Evidence, draw_gamma, floored, product

# Well above the floor of single entries, which would otherwise erase who holds a vanishing community.
_SMALLEST_SCALE = 1e-12


class Shape(NamedTuple):
    """α, the prior shape of θ, with sums that cost less than a pass over it."""

    values: Array  # broadcasts against users × communities
    by_community: Array
    by_user: Array


def top_shape(r: Array, users: int) -> Shape:
    return Shape(r, users * r, r.sum())


def shape_from(ops: Ops, above: Layer) -> Shape:
    by_community = (above.phi * ops.column_sums(above.theta)).sum(1)
    return Shape(product(above.theta, above.phi.T), by_community, above.theta.sum(1))


def draw_theta(ops: Ops, layer: Layer, alpha: Shape, below: Evidence, linked: Evidence) -> Draw:
    shape = alpha.values + (below.counts + linked.counts)
    rate = layer.c[:, None] + (below.exposure + linked.exposure)
    return Draw(ops.gamma(shape) / rate, shape / rate)


def rescale_communities(ops: Ops, theta: Array, layer: Layer, alpha: Shape, below: Evidence) -> Array:
    """Links do not depend on a column's scale, yet ω pins it. So draw the scale again without them."""
    rate = ops.column_sums((layer.c[:, None] + below.exposure) * theta)
    scale = jnp.maximum(ops.gamma(alpha.by_community + below.totals), _SMALLEST_SCALE)
    return floored(theta * (scale / jnp.maximum(rate, 1e-30)))


def descend(
    ops: Ops, layer: Layer, prior: Layer, alpha: Shape, below: Evidence, linked: Evidence
) -> tuple[Layer, Array]:
    """The layer with new θ and c, and θ's conditional mean."""
    drawn = draw_theta(ops, layer, alpha, below, linked)
    theta = floored(drawn.value) if layer.w is None else rescale_communities(ops, drawn.value, layer, alpha, below)
    return layer._replace(theta=theta, c=draw_gamma(ops, layer.c, prior.c, alpha.by_user, theta.sum(1))), drawn.mean

"""Step 5: integrate a layer's θ out, and pass its evidence on to the layer above."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from oggbn.samplers.ops import Law, Ops
from oggbn.samplers.state import Layer
from oggbn.samplers.updates.conjugate import (
    Draw,
    Evidence,
    draw_dirichlet_columns,
    draw_gamma,
    product,
)


def integrate_theta(layer: Layer, below: Evidence, linked: Evidence) -> tuple[Array, Array]:
    """Counts X and exposures L. Without θ, X's tables are Pois(α L), where α is θ's prior shape."""
    counts = below.counts + linked.counts
    exposure = jnp.log1p((below.exposure + linked.exposure) * (1 / layer.c[:, None]))
    return counts, jnp.broadcast_to(exposure, counts.shape)


def pad_exposures(ops: Ops, phi: Array, exposure: Array) -> Array:
    """Unobserved counts that bring each row up to its column's largest exposure, which restores conjugacy."""
    return ops.poisson(phi * (exposure.max(0) - exposure))


def climb(ops: Ops, counts: Array, exposure: Array, above: Layer, prior: Layer) -> tuple[Draw, Evidence, Array]:
    """Φ of the layer above, the evidence about its θ, and the ratio of padded to real counts."""
    tables = ops.allocate_matrix(counts, above.theta, above.phi, Law.TABLES)
    padding = pad_exposures(ops, above.phi, ops.cross(exposure, above.theta))
    concentration = prior.phi[0] + tables.by_column + padding
    phi = draw_dirichlet_columns(ops, concentration, ops.column_sums(concentration))
    evidence = Evidence(tables.by_row, tables.by_community, product(exposure, phi.value))
    return phi, evidence, padding.sum() / jnp.maximum(tables.by_community.sum(), 1)


def draw_top_shape(ops: Ops, counts: Array, exposure: Array, r: Array, prior: Any) -> Array:
    """r_k ~ Gam(a_r + Σ_u tables_uk, b_r + Σ_u L_uk), if it is learned."""
    if prior is None:
        return r
    tables = ops.allocate_matrix(counts, jnp.ones((len(counts), 1), jnp.float32), r[:, None], Law.TABLES)
    return draw_gamma(ops, r, prior, tables.by_column[:, 0], ops.column_sums(exposure))

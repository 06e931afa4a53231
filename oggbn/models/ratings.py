"""Likelihoods of a users × items matrix with rates λ_ui = Σ_k θ_uk φ_ik."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import gammaln

from oggbn.models.sparse import PoissonValues, SparseMatrix, draw_index, draw_rows


class Ratings(SparseMatrix):
    pytree_data_fields: tuple[str, ...] = ("theta", "phi")

    def __init__(self, theta: Any, phi: Any) -> None:
        self.theta, self.phi = theta, phi
        super().__init__()

    def factors(self) -> tuple[Array, Array]:
        return self.theta, self.phi

    def total_rate(self) -> Array:
        return (self.theta.sum(0) * self.phi.sum(0)).sum()

    def cell_count(self) -> int:
        return len(self.theta) * len(self.phi)

    def all_cells(self) -> tuple[np.ndarray, ...]:
        return np.divmod(np.arange(self.cell_count()), len(self.phi))

    def scatter(self) -> tuple[Array, Any]:
        def place(key: Array, size: int) -> tuple[Array, Array, Any]:
            keys = jax.random.split(key, 3)
            community = draw_index(keys[0], self.theta.sum(0) * self.phi.sum(0), size)
            return draw_rows(keys[1], self.theta, community), draw_rows(keys[2], self.phi, community), True

        return self.total_rate(), place


class OrdinalRatings(Ratings):
    """P(y ≤ v) = exp(-λ γ_v), where γ_v = Σ_{l>v} Δ_l and Δ sums to 1.

    Level l fires Pois(λ Δ_l) times, and y is the highest that fired. One level is the Bernoulli-Poisson link.
    """

    pytree_data_fields = ("delta",)

    def __init__(self, theta: Any, phi: Any, delta: Any) -> None:
        self.delta = delta
        super().__init__(theta, phi)

    def log_odds(self, values: Array, rates: Array) -> Array:
        delta = jnp.asarray(self.delta)
        return rates * jnp.cumsum(delta)[values - 1] + jnp.log(-jnp.expm1(-rates * delta[values - 1]))

    def values(self, key: Array, events: Array) -> Array:
        highest = jax.random.uniform(key, events.shape) ** (1 / jnp.maximum(events, 1))
        return 1 + jnp.searchsorted(jnp.cumsum(self.delta)[:-1], highest, method="compare_all")


class PoissonRatings(PoissonValues, Ratings):
    """y ~ Pois(λ)."""


class CompoundRatings(Ratings):
    """y ~ NB(λ, p): the sum of Pois(-λ log(1 - p)) logarithmic elements."""

    pytree_data_fields = ("p",)

    def __init__(self, theta: Any, phi: Any, p: Any) -> None:
        self.p = p
        super().__init__(theta, phi)

    @property
    def exposure(self) -> Array:
        return -jnp.log1p(-self.p)

    def log_odds(self, values: Array, rates: Array) -> Array:
        return gammaln(values + rates) - gammaln(rates) - gammaln(values + 1.0) + values * jnp.log(self.p)

    def values(self, key: Array, events: Array) -> Array:
        def add_element(turn: Array, total: Array) -> Array:
            # A logarithmic variate is a geometric one whose chance is itself random.
            first, second = jax.random.uniform(jax.random.fold_in(key, turn), (2, *events.shape))
            element = 1 + jnp.floor(jnp.log1p(-first) / jnp.log(-jnp.expm1(-self.exposure * second)))
            return total + jnp.where(turn < events, element, 0).astype(total.dtype)

        return lax.fori_loop(0, events.max(initial=0), add_element, jnp.zeros_like(events))

"""Likelihoods of an undirected graph with rates Σ_k u_k θ_uk θ_vk for u < v.

A community is weighted by w_k, the number of link events that it expects: u_k = 2 w_k / S_k², where
S_k = Σ_u θ_uk. With `between`, each pair k < l of communities interacts too, with u_kl = w_kl / (S_k S_l).
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from oggbn.models.sparse import PoissonValues, SparseMatrix, draw_index, draw_rows


def interaction_matrix(w: Any, between: Any) -> Array:
    """u_kl S_k S_l as a symmetric matrix. `between` lists the pairs k < l row by row."""
    upper = jnp.diag(w).at[np.triu_indices(len(w), 1)].set(between)
    return upper + upper.T


class Links(SparseMatrix):
    pytree_data_fields = ("theta", "w", "between")

    def __init__(self, theta: Any, w: Any, between: Any = None) -> None:
        self.theta, self.w, self.between = theta, w, between
        super().__init__()

    def factors(self) -> tuple[Array, Array]:
        share = self.theta / self.theta.sum(0)  # S² itself can underflow
        if self.between is None:
            return share, 2 * self.w * share
        return share, jnp.matmul(share, interaction_matrix(self.w, self.between), precision="highest")

    def events(self) -> Array:
        return self.w if self.between is None else jnp.concatenate([self.w, self.between])

    def total_rate(self) -> Array:
        left, right = self.factors()
        return self.events().sum() - (left * right).sum() / 2

    def cell_count(self) -> int:
        return len(self.theta) * (len(self.theta) - 1) // 2

    def all_cells(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self.theta), 1)

    def scatter(self) -> tuple[Array, Any]:
        size = len(self.w)
        ends = jnp.asarray(np.concatenate([np.diag_indices(size), np.triu_indices(size, 1)], axis=1))

        def place(key: Array, size: int) -> tuple[Array, Array, Array]:
            pair_key, user_key = jax.random.split(key)
            one, other = draw_rows(user_key, self.theta, ends[:, draw_index(pair_key, self.events(), size)])
            return jnp.minimum(one, other), jnp.maximum(one, other), one != other

        return self.events().sum(), place


class BernoulliLinks(Links):
    """P(a_uv = 1) = 1 - exp(-rate): the Bernoulli-Poisson link."""

    def log_odds(self, values: Array, rates: Array) -> Array:
        return rates + jnp.log(-jnp.expm1(-rates))

    def values(self, key: Array, events: Array) -> Array:
        return jnp.ones_like(events)


class PoissonLinks(PoissonValues, Links):
    """a_uv ~ Pois(rate)."""

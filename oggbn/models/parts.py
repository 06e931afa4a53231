"""The pieces that the models share. Each declares a few sample sites and returns their values."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array
from numpyro import sample

from oggbn.data import Cells, Data
from oggbn.errors import InputError
from oggbn.models.factors import DirichletColumns, GammaLayer, GammaRows
from oggbn.models.links import Links
from oggbn.models.priors import Priors
from oggbn.models.ratings import CompoundRatings, OrdinalRatings, PoissonRatings
from oggbn.models.sparse import SparseMatrix

Neighbours = int | Literal["all"]
NEIGHBOURS = 20

# Data decides shapes and priors, so under `jit` it is a constant.
jax.tree_util.register_static(Data)


def site_name(symbol: str, layer: int) -> str:
    """`theta`, `theta_2`, `theta_3`: layers count from 1, next to the ratings."""
    return symbol if layer == 1 else f"{symbol}_{layer}"


def layer_sizes(layers: int | Sequence[int]) -> tuple[int, ...]:
    sizes = tuple(layers) if np.iterable(layers) else (layers,)
    if not sizes or not all(isinstance(size, Integral) and size > 0 for size in sizes):
        raise InputError(f"Layer sizes must be positive whole numbers, such as 100 or 150,80,40, not {layers!r}.")
    return tuple(int(size) for size in sizes)


def observe(name: str, law: SparseMatrix, cells: Cells, data: Data) -> None:
    """A sample site that holds these cells, or simulates its own if the data is only a template."""
    if data.observed:
        sample(name, law.with_lines(len(cells)), obs=cells)
    else:
        room = 4 * len(cells) + 100_000 if data.capacity is None else data.capacity
        sample(name, law.with_lines(min(room, law.cell_count())))


def gammas(shape: Any, rate: Any, size: int) -> dist.Distribution:
    return dist.Gamma(shape, rate).expand([size]).to_event(1)


def dirichlet_items(data: Data, communities: int, prior: Priors) -> Any:
    """φ_k ~ Dir(η)."""
    return sample("phi", DirichletColumns(prior.eta, len(data.items), communities))


def gamma_items(data: Data, communities: int, prior: Priors) -> Any:
    """φ_ik ~ Gam(η, b_i)."""
    b = sample("b", gammas(prior.e_item, prior.f_item, len(data.items)))
    return sample("phi", GammaRows(jnp.reshape(prior.eta, (-1, 1)), b, communities))


def top_shape(communities: int, prior: Priors, learn_r: bool) -> Any:
    """r, fixed or with r_k ~ Gam(a_r, a_r / r)."""
    assert prior.r is not None
    return sample("r", gammas(prior.a_r, prior.a_r / prior.r, communities)) if learn_r else prior.r


def user_layers(data: Data, layers: tuple[int, ...], prior: Priors, learn_r: bool) -> list[Any]:
    """θ^(T) ~ Gam(r, c^(T)) and θ^(t) ~ Gam(Φ^(t+1) θ^(t+1), c^(t)) below it. Returns θ^(1), ..., θ^(T)."""
    thetas: list[Any] = []
    for t in range(len(layers), 0, -1):
        c = sample(site_name("c", t), gammas(prior.e0, prior.f0, len(data.users)))
        if thetas:
            phi = sample(site_name("phi", t + 1), DirichletColumns(prior.eta_upper, layers[t - 1], layers[t]))
            law: GammaRows = GammaLayer(thetas[0], phi, c)
        else:
            law = GammaRows(top_shape(layers[-1], prior, learn_r), c, layers[-1])
        thetas.insert(0, sample(site_name("theta", t), law))
    return thetas


def thresholds(data: Data, prior: Priors) -> Any:
    """Δ ~ Dir(a_Δ). One level leaves nothing to learn."""
    levels = len(data.scale)
    return sample("delta", dist.Dirichlet(jnp.full(levels, prior.a_delta))) if levels > 1 else np.ones(1)


def ordinal_ratings(data: Data, theta: Array, phi: Array, prior: Priors) -> None:
    observe("ratings", OrdinalRatings(theta, phi, thresholds(data, prior)), data.ratings, data)


def binary_ratings(data: Data, theta: Array, phi: Array) -> None:
    rated = np.column_stack([data.ratings[:, :2], np.sign(data.ratings[:, 2])])
    observe("ratings", OrdinalRatings(theta, phi, np.ones(1)), rated, data)


def poisson_ratings(data: Data, theta: Array, phi: Array) -> None:
    observe("ratings", PoissonRatings(theta, phi), data.ratings, data)


def compound_ratings(data: Data, theta: Array, phi: Array, prior: Priors) -> None:
    p = sample("p", dist.Beta(prior.a_p, prior.b_p))
    observe("ratings", CompoundRatings(theta, phi, p), data.ratings, data)


def links_of(data: Data, interactions: bool) -> Cells | None:
    if interactions and data.links is None:
        raise InputError("interactions needs links. Give some, or ask for a cosine graph.")
    return data.links


def link_weights(
    data: Data, links: Cells, communities: int, prior: Priors, interactions: bool, layer: int = 1
) -> tuple[Any, Any]:
    """w_k ~ Gam(a_w, b_w), and likewise w_kl for k < l. By default, half of the links are then expected between."""
    pairs = communities * (communities - 1) // 2 if interactions else 0
    expected = (len(links) or len(data.users)) / (2 if pairs else 1)
    w = sample(site_name("w", layer), gammas(prior.a_w, prior.link_rate(communities, expected), communities))
    if not pairs:
        return w, None
    return w, sample(site_name("between", layer), gammas(prior.a_w, prior.link_rate(pairs, expected), pairs))


def graphs(
    data: Data, law: type[Links], thetas: list[Any], prior: Priors, interactions: bool, neighbours: Neighbours
) -> None:
    """Layer t explains the t-step neighbours."""
    if links_of(data, interactions) is None:
        return
    for t, theta in enumerate(thetas, start=1):
        links = data.graph(t, neighbours)
        w, between = link_weights(data, links, theta.shape[1], prior, interactions, t)
        observe(site_name("links", t), law(theta, w, between), links, data)

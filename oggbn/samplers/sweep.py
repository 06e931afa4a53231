"""One Gibbs sweep, for every model of the family and any depth."""

from typing import Any, NamedTuple

from jax import Array

from oggbn.models.parts import site_name
from oggbn.samplers.ops import Ops
from oggbn.samplers.state import State
from oggbn.samplers.target import Target
from oggbn.samplers.updates import downward, links, ratings, upward


class Report(NamedTuple):
    """By-products of a sweep. The compiler drops those that nobody reads."""

    masses: list[Array]  # S_k = Σ_u θ_uk of each layer before the sweep
    means: dict[str, Array]  # conditional means of each θ and Φ, by site
    rates: dict[str, Any]  # of the observed cells, and then of any self pairs, before the sweep, by site
    padding: dict[str, Array]  # padded counts for each real one, by upper layer


def sweep(ops: Ops, state: State, target: Target, em: bool = False) -> tuple[State, Report]:
    """Steps 5 and 6 integrate θ out, so the order matters. With `em`, Δ is maximised and not drawn."""
    layers, priors, top = list(state.layers), target.priors, len(state.layers) - 1
    masses = [ops.column_sums(layer.theta) for layer in layers]
    report = Report(masses, {}, {}, {})

    # 1. Rating counts.
    rated = ratings.count_ratings(ops, state, target)
    report.rates["ratings"] = rated.rates

    # 2. Thresholds and items.
    state = state._replace(delta=ratings.draw_thresholds(ops, state, target, rated, em))
    state = state._replace(p=ratings.draw_compounding(ops, state, target, masses[0]))
    phi, b, below = ratings.draw_items(ops, state, target, rated, masses[0])

    evidence = []
    for t, layer in enumerate(state.layers):
        # 3 and 4. Link counts, and the auxiliary that lets all users be drawn at once.
        layer, linked, rates = links.draw_links(ops, layer, masses[t], target, t)
        layers[t] = layer._replace(phi=phi.value)
        evidence.append((below, linked))
        report.means[site_name("phi", t + 1)], report.rates[site_name("links", t + 1)] = phi.mean, rates

        # 5. Upward.
        counts, exposure = upward.integrate_theta(layer, below, linked)
        if t < top:
            phi, below, padding = upward.climb(ops, counts, exposure, layers[t + 1], priors.layers[t + 1])
            report.padding[site_name("padding", t + 2)] = padding
    r = upward.draw_top_shape(ops, counts, exposure, state.r, priors.r)

    # 6. Downward.
    for t in range(top, -1, -1):
        alpha = downward.shape_from(ops, layers[t + 1]) if t < top else downward.top_shape(r, len(counts))
        layers[t], mean = downward.descend(ops, layers[t], priors.layers[t], alpha, *evidence[t])
        report.means[site_name("theta", t + 1)] = mean

    return state._replace(layers=tuple(layers), r=r, b=b), report

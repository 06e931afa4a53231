"""Small quantities that do not depend on how communities are numbered, so chains can be compared on them."""

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import entr

from oggbn.models.parts import site_name
from oggbn.samplers.state import State
from oggbn.samplers.sweep import Report
from oggbn.samplers.target import Target
from oggbn.samplers.updates.conjugate import column_sums


def summarise(state: State, report: Report, target: Target) -> dict[str, Array]:
    """Of the state that the reported sweep started from."""
    named = {name: value for name in ("delta", "p") if (value := getattr(state, name)) is not None}
    ratings = target.rating_law(state.layers[0].theta, state.layers[0].phi, *named.values())
    traces = {name: value for name, value in named.items() if name not in target.constants}
    traces["log_ratings"] = ratings.log_prob_given_rates(target.ratings, report.rates["ratings"])
    if "r" not in target.constants:
        traces["r_total"] = state.r.sum()
    for t, (layer, links, law) in enumerate(zip(state.layers, target.graphs, target.link_laws, strict=True), start=1):
        mass = column_sums(layer.theta)
        traces[site_name("mass", t)] = mass.sum()
        traces[site_name("effective_communities", t)] = jnp.exp(entr(mass / mass.sum()).sum())
        if links is not None:
            graph = law(layer.theta, layer.w, layer.between)
            traces[site_name("log_links", t)] = graph.log_prob_given_rates(links, report.rates[site_name("links", t)])
            traces[site_name("link_events", t)] = graph.events().sum()
    return traces | report.padding

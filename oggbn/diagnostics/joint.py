"""The joint test: does a kernel leave the declared model's posterior invariant?

Draw parameters from the prior. Then repeat: draw data given the parameters, and take one step of the
kernel. If the kernel is exact, the parameters still follow the prior. Replicates are independent, so
a paired z-test on any statistic is valid. A kernel that ignores the data also keeps the prior, so the
log likelihood before and after each step is compared too, and every site must move.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpyro import handlers
from numpyro.infer.mcmc import MCMCKernel

from oggbn.models.sparse import SparseMatrix

Sites = dict[str, Array]


@dataclass(frozen=True)
class JointResult:
    z: dict[str, float]  # by statistic; each is standard normal if the kernel is exact
    moved: dict[str, float]  # by site: the share of steps that changed it

    @property
    def worst(self) -> tuple[str, float]:
        name = max(self.z, key=lambda name: np.nan_to_num(abs(self.z[name]), nan=np.inf))
        return name, self.z[name]

    def passed(self, limit: float = 4.5) -> bool:
        """At the default limit, an exact kernel fails about one run in a thousand on 150 statistics."""
        return abs(self.worst[1]) < limit and min(self.moved.values()) > 0.5


def joint_test(
    model: Callable,
    kernel: Callable[[Callable], MCMCKernel],
    *args: Any,
    replicates: int = 20_000,
    steps: int = 25,
    seed: int = 0,
    **kwargs: Any,
) -> JointResult:
    """Test `kernel(model)` on a tiny problem. `args` and `kwargs` go to the model, whose data is redrawn.

    `kernel` makes a kernel from a model, as the class `Gibbs` does. Give the models of this package a template,
    such as `Data.blank(4, 3, 3)`. The kernel's `init` must take the latent sites as the model declares them.
    """

    def run(program: Callable, key: Array, given: Mapping[str, Array]) -> dict[str, dict]:
        trace = handlers.trace(handlers.substitute(handlers.seed(program, key), dict(given))).get_trace(*args, **kwargs)
        return {name: site for name, site in trace.items() if site["type"] == "sample"}

    observed: list[str] = []

    def draw_prior(key: Array) -> Sites:
        sites = run(model, key, {})
        observed[:] = (
            name for name, site in sites.items() if site["is_observed"] or isinstance(site["fn"], SparseMatrix)
        )
        return {name: site["value"] for name, site in sites.items() if name not in observed}

    def step(latent: Sites, key: Array) -> tuple[Sites, Any]:
        data_key, kernel_key = jax.random.split(key)
        before = run(handlers.uncondition(model), data_key, latent)
        data = {name: before[name]["value"] for name in observed}
        conditioned = handlers.condition(model, data)
        sampler = kernel(conditioned)
        state = sampler.sample(sampler.init(kernel_key, 0, latent, args, kwargs), args, kwargs)
        moved = sampler.postprocess_fn(args, kwargs)(getattr(state, sampler.sample_field))
        moved = {name: moved[name] for name in latent}
        after = run(conditioned, data_key, moved)
        gains = {name: _squashed_log_prob(after[name]) - _squashed_log_prob(before[name]) for name in observed}
        return moved, (gains, {name: (moved[name] != latent[name]).any() for name in latent})

    def replicate(key: Array) -> tuple[Sites, Sites]:
        prior_key, chain_key = jax.random.split(key)
        first = draw_prior(prior_key)
        last, (gains, moves) = lax.scan(step, first, jax.random.split(chain_key, steps))
        changes = jax.tree.map(jnp.subtract, _statistics(last), _statistics(first))
        changes |= {f"log likelihood of {name}": gain.sum() for name, gain in gains.items()}
        return changes, {name: move.mean() for name, move in moves.items()}

    changes, moves = jax.jit(jax.vmap(replicate))(jax.random.split(jax.random.key(seed), replicates))
    return JointResult(
        {name: _z_score(np.asarray(change, np.float64)) for name, change in changes.items()},
        {name: float(np.mean(move)) for name, move in moves.items()},
    )


def _squashed_log_prob(site: dict) -> Array:
    """Heavy tails would make the z-test slow to turn normal."""
    return jnp.arcsinh(site["fn"].log_prob(site["value"]).sum())


def _statistics(latent: Sites) -> Sites:
    """Bounded views of each site, of its rows and columns, and of each pair of sites."""
    statistics: Sites = {}
    levels: Sites = {}
    for name, value in sorted(latent.items()):
        bounded = value / (1 + jnp.abs(value))
        flat, levels[name] = bounded.ravel(), bounded.mean()
        views = {"mean": flat.mean(), "square": (flat**2).mean(), "root": jnp.sqrt(jnp.abs(flat)).mean()}
        if value.size > 1:
            views |= {"first": flat[0], "last": flat[-1]}
        if value.ndim == 2:
            views |= {"rows": (bounded.mean(1) ** 2).mean(), "columns": (bounded.mean(0) ** 2).mean()}
            views["largest share"] = (jnp.abs(value).max(0) / jnp.abs(value).sum(0)).mean()
        statistics |= {f"{name} {view}": statistic for view, statistic in views.items()}
    pairs = ((one, other) for one in levels for other in levels if one < other)
    return statistics | {f"{one} × {other}": levels[one] * levels[other] for one, other in pairs}


def _z_score(changes: np.ndarray) -> float:
    if np.abs(changes).max() < 1e-5:  # a constant, such as the sum of a simplex, and its rounding
        return 0.0
    return float(changes.mean() / changes.std(ddof=1) * np.sqrt(len(changes)))

"""The kernel against the declared model: it must pass when whole, and fail with each planted fault."""

from functools import partial

import jax.numpy as jnp
import numpy as np
import pytest
from numpyro import handlers

from oggbn import models
from oggbn.data import Data
from oggbn.diagnostics import joint_test
from oggbn.samplers import Gibbs, kernel
from oggbn.samplers.ops import Backend
from oggbn.samplers.updates import downward, links, ratings, upward
from tests.helpers import BACKENDS

# No two numbers alike, so that swapping any two shows.
PRIORS = models.Priors(
    eta=np.array([0.6, 1.1, 0.8]),
    eta_upper=0.9,
    r=1.3,
    a_r=4.0,
    e0=6.0,
    f0=5.0,
    a_w=1.6,
    b_w=0.7,
    a_delta=1.4,
    e_item=7.0,
    f_item=3.0,
    a_p=3.0,
    b_p=8.0,
)
SMALL_SHAPES = models.Priors(eta=0.1, eta_upper=0.3, r=0.15, e0=6.0, f0=12.0, a_w=0.2, b_w=0.15, a_delta=0.3)
DEEP = (4, 3, 2)


def holding_constants(data, **options):
    fixed = {"delta": np.array([0.2, 0.5, 0.3]), "c": np.array([0.5, 1, 2, 1.5]), "w": np.array([1.0, 3.0])}
    with handlers.block(hide=list(fixed)), handlers.substitute(data=fixed):
        models.ogfa(data, **options)


CASES = {
    "ogfa": (models.ogfa, {"communities": 2}),
    "og-gbn": (models.og_gbn, {"layers": DEEP}),
    "dcpf": (models.dcpf, {"communities": 2, "learn_r": True}),
    "pg-gbn, all options": (models.pg_gbn, {"layers": (3, 2), "interactions": True, "learn_r": True}),
    "ogfa, small shapes": (models.ogfa, {"communities": 3, "priors": SMALL_SHAPES}),
    "ogfa, many communities": (models.ogfa, {"communities": 19, "priors": SMALL_SHAPES}),
    "ogfa, all options": (models.ogfa, {"communities": 3, "interactions": True, "learn_r": True}),
    "ogfa, frozen thresholds": (holding_constants, {"communities": 2}),
    "og-gbn, two layers": (models.og_gbn, {"layers": (3, 2)}),
    "og-gbn, no links": (models.og_gbn, {"layers": DEEP, "linked": False}),
    "og-gbn, all options": (models.og_gbn, {"layers": DEEP, "interactions": True, "learn_r": True}),
    "pf": (models.pf, {"communities": 2}),
    "pfa": (models.pfa, {"communities": 2}),
    "bepof": (models.bepof, {"communities": 2}),
    "ordnmf": (models.ordnmf, {"communities": 2}),
    "pgbn": (models.pgbn, {"layers": DEEP}),
    "pg-gbn": (models.pg_gbn, {"layers": DEEP}),
}
QUICK = {"numba": list(CASES)[:5], "jax": ["og-gbn, two layers"]}


def run(case, backend, replicates, steps, **kernel_options):
    model, options = CASES[case]
    options = {"priors": PRIORS, **options}
    data = Data.blank(4, 3, 3, linked=options.pop("linked", True))
    sampler = partial(Gibbs, backend=backend, **kernel_options)
    result = joint_test(model, sampler, data, replicates=replicates, steps=steps, **options)
    print(f"{case} on {backend}: {len(result.z)} statistics, worst {result.worst}")
    return result


@pytest.mark.parametrize(("case", "backend"), [(case, backend) for backend in BACKENDS for case in QUICK[backend]])
def test_sweep_keeps_the_joint_distribution(case, backend):
    result = run(case, backend, replicates=4000, steps=10)
    assert result.passed(), (result.worst, result.moved)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("case", CASES)
def test_every_model_and_option_keeps_the_joint_distribution(case, backend):
    result = run(case, backend, replicates=20_000, steps=25)
    assert result.passed(), (result.worst, result.moved)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_kernel_frozen_by_em_is_exact_and_leaves_only_the_thresholds(backend):
    result = run("og-gbn, two layers", backend, replicates=20_000, steps=25, thresholds="em")
    assert abs(result.worst[1]) < 4.5
    assert [name for name, share in result.moved.items() if share < 0.5] == ["delta"]


def without_lower_levels(patch):
    whole = ratings.level_exposures
    patch.setattr(ratings, "level_exposures", lambda delta: whole(delta).at[:, 1].set(0))


def without_self_pairs(patch):
    def count(ops, cells, law, left, right, merged):
        return ops.allocate(cells, left, right, links.Law.FIRED, jnp.array([[0.0, 0.0], [1.0, 0.0]]), merged=merged)

    patch.setattr(links, "count_links", count)


def without_decoupling(patch):
    patch.setattr(links, "decouple_users", lambda ops, ends, mass: jnp.zeros_like(mass))


def without_padding(patch):
    patch.setattr(upward, "pad_exposures", lambda ops, phi, exposure: jnp.zeros(phi.shape, jnp.int32))


def rescaling_without_the_ratings(patch):
    whole = downward.rescale_communities
    patch.setattr(downward, "rescale_communities", lambda *given: whole(*given[:-1], links.NO_LINKS))


def ignoring_the_links(patch):
    def from_the_prior(ops, layer, mass, target, t):
        return layer._replace(w=links.draw_gamma(ops, layer.w, target.priors.layers[t].w, 0, 0)), links.NO_LINKS, None

    patch.setattr(links, "draw_links", from_the_prior)


def ignoring_the_data(patch):
    def from_the_prior(ops, state, target):
        trace = handlers.trace(handlers.seed(models.ogfa, ops.key)).get_trace(Data.blank(4, 3, 3), 2, priors=PRIORS)
        return target.state({name: trace[name]["value"] for name, _ in target.shapes}), None

    patch.setattr(kernel, "sweep", from_the_prior)


FAULTS = {
    ignoring_the_data: "ogfa",
    without_padding: "og-gbn, two layers",
    without_lower_levels: "ogfa",
    without_self_pairs: "ogfa",
    without_decoupling: "ogfa",
    rescaling_without_the_ratings: "ogfa",
    ignoring_the_links: "ogfa",
}


@pytest.mark.parametrize(
    ("fault", "backend"),
    [
        pytest.param(fault, backend, marks=[] if number < 3 and backend == Backend.choose().name else pytest.mark.slow)
        for number, fault in enumerate(FAULTS)
        for backend in BACKENDS
    ],
)
def test_planted_fault_is_found(fault, backend, monkeypatch):
    fault(monkeypatch)
    result = run(FAULTS[fault], backend, replicates=12_000 if fault is without_decoupling else 4000, steps=10)
    assert not result.passed()
    assert abs(result.worst[1]) > 8


def test_kernel_that_stands_still_fails(monkeypatch):
    monkeypatch.setattr(kernel, "sweep", lambda ops, state, target: (state, None))
    result = run("pfa", "auto", replicates=50, steps=2)
    assert not result.passed()
    assert set(result.moved.values()) == {0}

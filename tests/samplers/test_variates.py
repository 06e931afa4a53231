"""Each generator against its law, on both back ends."""

import jax
import numba
import numpy as np
import pytest
from scipy import stats

from oggbn.samplers.ops import Backend
from oggbn.samplers.ops.cpu import elementary, stream
from oggbn.samplers.ops.cpu.lanes import WIDE, lane_numbers
from oggbn.samplers.ops.cpu.memory import address, load, store
from oggbn.samplers.ops.laws import SMALLEST_GAMMA
from tests.helpers import BACKENDS, SMALLEST_P, follows, matches

DRAWS = 500_000


@pytest.fixture(params=BACKENDS)
def ops(request):
    return Backend.choose(request.param).ops(jax.random.key(7))


@pytest.mark.parametrize("shape", [1e-4, 0.004, 0.06, 0.5, 0.999, 1, 1.5, 7, 300, 1e5, 1e8])
def test_gamma_follows_its_law_into_both_tails(ops, shape):
    draws = np.asarray(ops.gamma(np.full(DRAWS, shape)), float)
    law, floor = stats.gamma(shape), 1.01 * SMALLEST_GAMMA
    tails = np.geomspace(5e-5, 0.02, 7)
    edges = np.unique(np.maximum(law.ppf(np.concatenate([tails, np.linspace(0.04, 0.96, 47), 1 - tails])), floor))
    # A draw is a rounded real number, so a bin ends halfway between two float32 values.
    edges = edges.astype(np.float32).astype(float) + np.spacing(edges.astype(np.float32)) / 2
    expected = np.diff(law.cdf(edges), prepend=0, append=1) * DRAWS
    assert draws.min() >= np.float32(SMALLEST_GAMMA)
    assert matches(np.bincount(np.searchsorted(edges, draws), minlength=len(expected)), expected)


def test_gamma_draws_of_mixed_shapes_are_independent(ops):
    shapes = np.random.default_rng(0).choice([0.3, 0.9, 1.2, 40], DRAWS)
    first, second = (stats.gamma.cdf(np.asarray(ops.gamma(shapes)), shapes) for _ in range(2))
    assert stats.kstest(first, "uniform").pvalue > SMALLEST_P
    # 64 apart, two draws share one Box-Muller radius; 8192 apart, they open neighbouring streams.
    for other in [second, *(np.roll(first, lag) for lag in (1, 16, 64, 128, 8192))]:
        assert matches(np.histogram2d(first, other, bins=8, range=[[0, 1]] * 2)[0], np.full(64, DRAWS / 64))


@pytest.mark.parametrize("rate", [1e-3, 0.7, 9.9, 10, 31, 33, 200, 1e4, 1e6, 1e9])
def test_poisson_follows_its_law_into_both_tails(ops, rate):
    assert follows(np.asarray(ops.poisson(np.full(DRAWS // 4, rate))), stats.poisson(rate))


def test_the_checks_notice_a_slightly_wrong_law():
    draws = np.random.default_rng(0).poisson(10.05, DRAWS // 4)
    assert follows(draws, stats.poisson(10.05))
    assert not follows(draws, stats.poisson(10))


def test_degenerate_parameters_end(ops):
    assert np.asarray(ops.poisson(np.array([0, np.nan, np.inf])))[0] == 0
    draws = np.asarray(ops.gamma(np.array([0, np.nan, np.inf])))
    assert draws[0] == np.float32(SMALLEST_GAMMA)
    assert not np.isfinite(draws[1:]).any()


@numba.njit
def threefry_words(key, counter):
    out, zeros = np.empty((4, WIDE), np.uint32), lane_numbers(WIDE) & 0
    words = stream.threefry(key, zeros + counter[0], zeros + counter[1], zeros + counter[2], zeros + counter[3])
    for index in range(4):
        store(address(out), index * WIDE, lane_numbers(WIDE) < WIDE, words[index])
    return out


@pytest.mark.parametrize(
    ("counter", "key", "answer"),
    [
        ("0 0 0 0", "0 0 0 0", "531c7e4f 39491ee5 2c855a92 3d6abf9a"),
        ("ffffffff " * 4, "ffffffff " * 4, "c4189358 1c9cc83a d5881c67 6a0a89e0"),
        (
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0 082efa98 ec4e6c89",
            "4aa71d8f 734738c2 431fc6a8 ae6debf1",
        ),
    ],
)
def test_threefry_gives_the_known_answers_of_random123(counter, key, answer):
    counter, key, answer = (np.array([int(x, 16) for x in text.split()], np.uint32) for text in (counter, key, answer))
    assert (threefry_words(key, counter) == answer[:, None]).all()


@numba.njit
def apply_elementary(values, out):
    every = lane_numbers(WIDE) < WIDE
    size = values.shape[1]
    for start in range(0, size, WIDE):
        store(address(out), start, every, elementary.log(load(address(values), start, every)))
        store(address(out), size + start, every, elementary.exp(load(address(values), size + start, every)))
        sine, cosine = elementary.sine_and_cosine(load(address(values), 2 * size + start, every))
        store(address(out), 2 * size + start, every, sine)
        store(address(out), 3 * size + start, every, cosine)


def test_series_are_accurate_to_float32_rounding():
    size = 1024 * WIDE
    positive = np.concatenate([np.geomspace(1e-30, 1e30, size // 2), np.linspace(0.5, 2, size // 2)])
    values = np.array([positive, np.linspace(-80, 0, size), np.linspace(-np.pi / 2, np.pi / 2, size)], np.float32)
    out = np.empty((4, size), np.float32)
    apply_elementary(values, out)
    exact = values.astype(float)
    np.testing.assert_allclose(out[:2], [np.log(exact[0]), np.exp(exact[1])], rtol=4e-7)
    np.testing.assert_allclose(out[2:], [np.sin(exact[2]), np.cos(exact[2])], atol=3e-7)

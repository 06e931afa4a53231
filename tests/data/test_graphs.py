from dataclasses import replace

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from oggbn.data import Data, graphs, read, walks
from oggbn.errors import InputError

examples = settings(derandomize=True, deadline=None, max_examples=40, database=None)
seeds, sizes, densities = st.integers(0, 2**32), st.integers(2, 45), st.floats(0.03, 0.6)
ROUNDING = 1e-6


def linked(adjacency):
    pairs = np.argwhere(np.triu(adjacency, 1))
    return replace(Data.blank(len(adjacency), 1, 1), links=np.c_[pairs, np.ones(len(pairs))].astype(np.int32))


def random_graph(seed, users, density):
    upper = np.triu(np.random.default_rng(seed).random((users, users)) < density, 1)
    return (upper | upper.T).astype(float)


def random_ratings(seed, users, density):
    """Data on a scale of 1 to 5, and the cosines above the diagonal."""
    random = np.random.default_rng(seed)
    levels = random.integers(1, 6, (users, 12)) * (random.random((users, 12)) < density)
    levels[:2, :2] = [[1, 5], [2, 0]]
    unit = levels / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1)
    return read(sparse.csr_array(levels)), np.triu(unit @ unit.T, 1)


def dense(cells, users):
    """The upper triangle that the cells stand for, once they are checked to be in canonical form."""
    upper = np.zeros((users, users), bool)
    upper[cells[:, 0], cells[:, 1]] = True
    assert cells.dtype == np.int32
    np.testing.assert_array_equal(cells, linked(upper).links)
    return upper


@examples
@given(seeds, sizes, densities, st.integers(2, 4), st.integers(1, 8))
def test_each_user_keeps_the_strongest(seed, users, density, steps, neighbours):
    adjacency = random_graph(seed, users, density)
    scale = np.maximum(adjacency.sum(1), 1) ** -0.5
    normalised = scale[:, None] * adjacency * scale
    weights = np.linalg.matrix_power(normalised, steps) + normalised
    np.fill_diagonal(weights, 0)
    ranked = -np.sort(-np.pad(weights, ((0, 0), (0, 9))))
    last_in, first_out = ranked[:, [neighbours - 1]], ranked[:, [neighbours]]
    sure = weights > first_out * (1 + ROUNDING)
    possible = (weights > 0) & (weights >= last_in * (1 - ROUNDING))
    upper = dense(linked(adjacency).graph(steps, neighbours), users)
    kept = upper | upper.T
    assert kept[sure].all()
    assert (possible | possible.T)[kept].all()
    wanted = np.minimum((weights > 0).sum(1), neighbours)
    assert ((kept & possible).sum(1) >= wanted).all()
    assert upper.sum() <= wanted.sum()


@examples
@given(seeds, sizes, densities, st.integers(1, 4))
def test_all_is_the_pattern_of_the_power(seed, users, density, steps):
    adjacency = random_graph(seed, users, density)
    expected = np.triu(np.linalg.matrix_power(adjacency, steps) > 0, 1)
    np.testing.assert_array_equal(dense(linked(adjacency).graph(steps, "all"), users), expected)


@examples
@given(seeds, sizes, densities, st.sampled_from([0, 0.35, 0.5, 0.8]))
def test_cosine_threshold(seed, users, density, threshold):
    data, cosines = random_ratings(seed, users, density)
    links = graphs.cosine_above(data.ratings, (users, 12), threshold)
    np.testing.assert_array_equal(dense(links, users), cosines > threshold + 1e-12)


@examples
@given(seeds, sizes, densities, st.integers(1, 10))
def test_cosine_degree(seed, users, density, degree):
    data, cosines = random_ratings(seed, users, density)
    kept = dense(data.with_cosine_links(degree=degree).links, users)
    assert kept.sum() == min(round(degree * users / 2), (cosines > 0).sum())
    assert cosines[kept].min() >= cosines[~kept].max() - ROUNDING


def test_a_cosine_at_the_threshold_is_no_link():
    data = read(sparse.csr_array([[1, 1, 0], [0, 1, 1]]))
    assert data.with_cosine_links(0.49).notes == ("Made 1 cosine link at threshold 0.49; the mean degree is 1.",)
    with pytest.raises(InputError, match="Lower the threshold"):
        data.with_cosine_links(0.5)


@pytest.fixture
def star():
    adjacency = np.zeros((1500, 1500), bool)
    adjacency[0, 1:] = True
    return linked(adjacency)


@pytest.fixture
def alike():
    return read(sparse.csr_array(np.ones((1500, 1))))


def test_ties_make_no_new_hubs(star, alike):
    degrees = np.bincount(star.graph(2, 5)[:, :2].ravel())
    assert degrees[0] == 1499
    assert degrees[1:].max() < 25
    data = alike.with_cosine_links(degree=10)
    assert len(data.links) == 7500
    assert np.bincount(data.links[:, :2].ravel()).max() < 30
    assert "at threshold 1; the mean degree is 10." in data.notes[-1]


def test_threads_and_blocks_change_nothing(monkeypatch, alike):
    results = []
    for threads, block in (1, 2_000_000), (3, 1):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        monkeypatch.setattr(walks, "BLOCK_PAIRS", block)
        data = linked(random_graph(0, 600, 0.01))
        results.append([data.graph(3, 4), data.graph(2, "all"), alike.with_cosine_links(degree=3).links])
    for one, other in zip(*results, strict=True):
        np.testing.assert_array_equal(one, other)


def test_graphs_above_the_limit_are_refused(monkeypatch, star, alike):
    monkeypatch.setattr(graphs, "MAX_PAIRS", 10_000)
    for build, advice in [
        (lambda: star.graph(2, "all"), "Set neighbours"),
        (lambda: star.graph(2, 10**12), "Set neighbours"),
        (lambda: alike.with_cosine_links(0.9), "Raise it"),
        (lambda: alike.with_cosine_links(degree=100), "Lower the cosine degree"),
    ]:
        with pytest.raises(InputError, match=f"limit of 10,000 pairs. {advice}"):
            build()


def test_graphs_are_cached_for_one_instance(star):
    assert star.graph(1, 5) is star.links
    assert star.graph(2, 5) is star.graph(2, 5)
    assert replace(star, links=star.links[:1]).graph(2, 5).tolist() == [[0, 1, 1]]


def test_bad_settings(star, alike):
    for steps, neighbours in (0, 5), (2, 0), (2, "most"), (2, 1.5):
        with pytest.raises(InputError, match="must be a whole number"):
            star.graph(steps, neighbours)
    for options in {}, {"threshold": 0.5, "degree": 3}, {"threshold": 1}, {"threshold": np.nan}, {"degree": 0}:
        with pytest.raises(InputError, match="cosine"):
            alike.with_cosine_links(**options)
    with pytest.raises(InputError, match="already has links"):
        star.with_cosine_links(0.5)

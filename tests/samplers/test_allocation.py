"""Cell counts and their sharing among communities, on both back ends."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from oggbn.samplers.ops import Backend, Law
from tests.helpers import BACKENDS, cells_of, follows, matches

CELLS = 100_000
NO_EXPOSURES = np.zeros((1, 2), np.float32)
needs_numba = pytest.mark.skipif("numba" not in BACKENDS, reason="JAX is not on the CPU")


@pytest.fixture(params=BACKENDS)
def ops(request):
    return Backend.choose(request.param).ops(jax.random.key(11))


def alike_cells(value, rate, cells=CELLS):
    """Each cell has a row of its own, so the rows' sums are the cells' counts."""
    table = np.column_stack([np.arange(cells), np.zeros(cells), np.full(cells, value)]).astype(np.int32)
    return table, np.full((cells, 1), rate, np.float32), np.ones((1, 1), np.float32)


def law_of(masses):
    return stats.rv_discrete(values=(np.arange(len(masses)), masses / masses.sum()))


@pytest.mark.parametrize(("own", "lower"), [(1e-12, 0), (0.01, 0), (1, 0), (7.9, 0), (8.1, 0), (0.3, 0.6), (40, 9)])
def test_fired_counts_are_positive_poisson_plus_poisson(ops, own, lower):
    counts = ops.allocate(*alike_cells(1, 2.0), Law.FIRED, np.array([[0, 0], [own / 2, lower / 2]], np.float32))
    support = np.arange(200)
    masses = np.convolve(stats.poisson.pmf(support, own) * (support > 0), stats.poisson.pmf(support, lower))
    assert follows(np.asarray(counts.by_row[:, 0]), law_of(masses))
    assert counts.by_value.sum() == counts.by_row.sum()
    assert abs(counts.by_value[1, 1] - CELLS * lower) <= 4 * np.sqrt(CELLS * lower)


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize(("customers", "rate"), [(1, 3), (2, 1e-20), (5, 0.4), (12, 2), (13, 2), (60, 0.05), (40, 1e3)])
def test_tables_follow_the_chinese_restaurant(ops, customers, rate, as_matrix):
    cells, left, right = alike_cells(customers, rate)
    if as_matrix:
        counts = ops.allocate_matrix(cells[:, 2:], left, right, Law.TABLES)
    else:
        counts = ops.allocate(cells, left, right, Law.TABLES, NO_EXPOSURES)
    masses = np.ones(1)
    for seated in range(customers):
        masses = np.convolve(masses, [seated / (rate + seated), rate / (rate + seated)])
    assert follows(np.asarray(counts.by_row[:, 0]), law_of(masses))


@pytest.mark.parametrize("rate", [0.2, 30])
def test_self_pairs_fire_at_half_the_rate(ops, rate):
    theta = np.full((CELLS, 1), np.sqrt(rate), np.float32)
    counts = ops.allocate(np.empty((0, 3), np.int32), theta, theta, Law.GIVEN, NO_EXPOSURES, self_pairs=True)
    assert follows(np.asarray(counts.by_row[:, 0]), stats.poisson(rate / 2))
    assert (counts.by_row == counts.by_column).all()


@pytest.mark.parametrize("communities", [2, 16, 17, 100])
def test_counts_go_to_communities_in_proportion(ops, communities):
    rng = np.random.default_rng(communities)
    left, right = np.maximum(rng.gamma(0.5, size=(2, 3, communities)), 1e-18).astype(np.float32)
    cells = np.tile(np.array([[0, 2, 1], [1, 0, 3], [2, 1, 20]], np.int32), (10_000, 1))
    counts = ops.allocate(cells, left, right, Law.GIVEN, NO_EXPOSURES)
    for row, column, value in cells[:3]:
        weights = left[row].astype(float) * right[column]
        assert matches(counts.by_row[row], 10_000 * value * weights / weights.sum())
        assert (counts.by_row[row] == counts.by_column[column]).all()


def test_a_huge_count_is_shared_multinomially(ops):
    cells, left, _ = alike_cells(700, 1.0, cells=10_000)
    chances = np.array([0.001, 0.6, 0.399], np.float32)
    counts = np.asarray(ops.allocate(cells, np.tile(left, 3), chances[None], Law.GIVEN, NO_EXPOSURES).by_row)
    assert (counts.sum(1) == 700).all()
    assert all(follows(column, stats.binom(700, chance)) for column, chance in zip(counts.T, chances, strict=True))


@needs_numba
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 90), st.integers(1, 140), st.integers(1, 70), st.floats(0, 1), st.integers(0, 99))
def test_given_counts_are_conserved_at_any_size(rows, columns, communities, density, seed):
    rng = np.random.default_rng(seed)
    values = (rng.geometric(0.1, (rows, columns)) * (rng.random((rows, columns)) < density)).astype(np.int32)
    left, right = (rng.exponential(size=(size, communities)).astype(np.float32) for size in values.shape)
    ops, cells = Backend.choose("numba").ops(jax.random.key(seed)), cells_of(values)
    listed = ops.allocate(cells, left, right, Law.GIVEN, NO_EXPOSURES)
    np.testing.assert_allclose(listed.rates, (left @ right.T)[values > 0], rtol=1e-5)
    for counts in listed, ops.allocate_matrix(values, left, right, Law.GIVEN):
        by_row, by_column, by_community = map(np.asarray, counts[:3])
        assert (by_row.sum(1) == values.sum(1)).all()
        assert (by_column.sum(1) == values.sum(0)).all()
        assert (by_community == by_row.sum(0)).all()
        assert (by_community == by_column.sum(0)).all()


def test_padding_lines_count_for_nothing(ops):
    cells, left, right = alike_cells(0, 5.0, cells=100)
    for law in Law:
        assert not ops.allocate(cells, left, right, law, np.ones((2, 2), np.float32)).by_row.any()


@needs_numba
@pytest.mark.parametrize("cell", [[3, 0, 1], [0, 1, 1], [0, 0, 2], [-1, 0, 1]])
def test_cells_outside_the_matrix_never_reach_the_kernel(cell):
    _, left, right = alike_cells(1, 1.0, cells=3)
    ops = Backend.choose("numba").ops(jax.random.key(0))
    with pytest.raises(Exception, match="outside its matrix"):
        jax.block_until_ready(ops.allocate(np.array([cell]), left, right, Law.FIRED, np.ones((2, 2))))


def everything(backend, key, left):
    ops, rng = backend.ops(key), np.random.default_rng(0)
    values = rng.poisson(0.5, (len(left), len(left))).astype(np.int32)
    exposures = np.ones((values.max() + 1, 2), np.float32)
    fired = ops.allocate(cells_of(values), left, left, Law.FIRED, exposures, self_pairs=True)
    return (
        ops.gamma(values + left[0, 0]),
        ops.poisson(40.0 * values),
        fired,
        ops.allocate_matrix(values, left, left, Law.TABLES),
    )


@needs_numba
def test_results_do_not_depend_on_the_number_of_threads():
    left = np.random.default_rng(1).exponential(0.2, size=(600, 20)).astype(np.float32)
    alone, together = (everything(Backend("numba", threads), jax.random.key(0), left) for threads in (1, 5))
    jax.tree.map(np.testing.assert_array_equal, alone, together)


@needs_numba
def test_nested_batches_give_what_single_calls_give():
    backend, keys = Backend.choose("numba"), jax.random.split(jax.random.key(0), 3)
    lefts = np.random.default_rng(1).exponential(size=(2, 6, 4)).astype(np.float32)
    batched = jax.vmap(lambda key: jax.vmap(lambda left: everything(backend, key, left))(lefts))(keys)
    single = everything(backend, keys[2], lefts[0])
    jax.tree.map(lambda batch, one: np.testing.assert_array_equal(batch[2, 0], one), batched, single)

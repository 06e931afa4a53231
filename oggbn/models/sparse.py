"""Distributions over sparse matrices whose cells are set by Poisson events.

A value is an integer table with one (row, column, value) a line. Lines of value 0 are padding,
since simulation under `jit` needs a fixed number of lines. Densities and draws cost the non-zeros.
"""

import copy
import math
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpyro.distributions import Distribution, constraints

from oggbn.errors import InputError

_RATES_AT_ONCE = 2**14
_MOST_EVENTS = 2**30


class SparseMatrix(Distribution):
    """A cell of rate λ has Pois(exposure × λ) events. It is 0 without any, and otherwise a function of them.

    Subclasses say where the rates come from (`factors`, `total_rate`, `cell_count`, `all_cells`, `scatter`)
    and how events make a value (`exposure`, `log_odds`, `values`).
    """

    support = constraints.independent(constraints.nonnegative_integer, 2)
    exposure: Any = 1.0

    def __init__(self) -> None:
        super().__init__(event_shape=(min(self.cell_count(), 100_000), 3))

    def with_lines(self, lines: int) -> Self:
        """The same law over tables of this length. NumPyro wants it to match that of an observed table."""
        resized = copy.copy(self)
        resized._event_shape = (lines, 3)
        return resized

    def factors(self) -> tuple[Array, Array]:
        """Two matrices whose rows' inner products are the rates."""
        raise NotImplementedError

    def total_rate(self) -> Array:
        raise NotImplementedError

    def cell_count(self) -> int:
        raise NotImplementedError

    def all_cells(self) -> tuple[np.ndarray, ...]:
        raise NotImplementedError

    def scatter(self) -> tuple[Array, Any]:
        """The rate of all events, and a function (key, n) that places n of them: rows, columns, which count."""
        raise NotImplementedError

    def log_odds(self, values: Array, rates: Array) -> Array:
        """log P(value) - log P(0), for positive values."""
        raise NotImplementedError

    def values(self, key: Array, events: Array) -> Array:
        """The values of cells with these numbers of events."""
        raise NotImplementedError

    def rates(self, rows: Any, columns: Any) -> Array:
        left, right = map(jnp.asarray, self.factors())
        return lax.map(lambda cell: (left[cell[0]] * right[cell[1]]).sum(), (rows, columns), batch_size=_RATES_AT_ONCE)

    def log_prob(self, value: Any, intermediates: Any = None) -> Array:
        def one(cells: Array) -> Array:
            rows, columns, values = cells.T
            # Padding gets harmless arguments, or its NaN would reach the gradient.
            odds = self.log_odds(jnp.maximum(values, 1), jnp.where(values > 0, self.rates(rows, columns), 1))
            return jnp.where(values > 0, odds, 0).sum()

        return jnp.vectorize(one, signature="(n,three)->()")(value) - self.exposure * self.total_rate()

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        if sample_shape:
            return jax.vmap(self.sample)(jax.random.split(key, math.prod(sample_shape))).reshape(
                self.shape(sample_shape)
            )
        events_key, values_key = jax.random.split(key)
        if self.event_shape[0] == self.cell_count():  # the table has a line for every cell anyway
            rows, columns = self.all_cells()
            events = jax.random.poisson(events_key, self.exposure * self.rates(rows, columns))
        else:
            rows, columns, events = self._count_events(events_key)
        values = jnp.where(events > 0, self.values(values_key, events), 0)
        return jnp.stack([rows, columns, values], axis=1).astype(jnp.int32)

    def _count_events(self, key: Array) -> tuple[Any, Any, Any]:
        """Scatter the events in chunks, and merge each chunk into the table of distinct cells."""
        capacity = self.event_shape[0]
        rate, place = self.scatter()
        count_key, place_key = jax.random.split(key)
        total = jax.random.poisson(count_key, jnp.minimum(self.exposure * rate, _MOST_EVENTS), dtype=jnp.int32)

        def add_chunk(carry: tuple) -> tuple:
            done, table, _ = carry
            rows, columns, counted = place(jax.random.fold_in(place_key, done), capacity)
            chunk = jnp.stack([rows, columns, counted & (done + jnp.arange(capacity) < total)]).astype(jnp.int32)
            merged = _merge_cells(jnp.concatenate([table, chunk], axis=1))
            return done + capacity, merged[:, :capacity], merged[2, capacity] > 0

        start = (jnp.int32(0), jnp.zeros((3, capacity), jnp.int32), ~(self.exposure * rate < _MOST_EVENTS))
        _, table, overflow = lax.while_loop(lambda carry: (carry[0] < total) & ~carry[2], add_chunk, start)
        return table[0], table[1], table[2] * _refuse_overflow(overflow, capacity)


def _merge_cells(table: Array) -> Array:
    """Sum the counts of equal cells, and move the filled cells to the front in order."""
    _, rows, columns, counts = lax.sort((table[2] == 0, *table), num_keys=3)
    new = jnp.ones(len(rows), bool).at[1:].set((rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1]))
    lines = jnp.cumsum(new) - 1
    merged = jnp.zeros_like(table).at[:2, lines].max(jnp.stack([rows, columns]) * (counts > 0))
    return merged.at[2, lines].add(counts)


def _refuse_overflow(overflow: Array, capacity: int) -> Any:
    """Ones, so that the result depends on the check and the compiler keeps it."""

    def check(flags: Any) -> np.ndarray:
        if np.asarray(flags).any():
            raise InputError(
                f"The simulated matrix has more than {capacity:,} non-zeros. "
                "Make room with `data.unobserved(capacity)`, or use tighter priors."
            )
        return np.ones(np.shape(flags), np.int32)

    if isinstance(overflow, jax.core.Tracer):
        return jax.pure_callback(check, jax.ShapeDtypeStruct((), jnp.int32), overflow, vmap_method="expand_dims")
    return check(overflow)


def draw_index(key: Array, weights: Array, size: int) -> Array:
    return jax.random.choice(key, len(weights), (size,), p=weights)


def draw_rows(key: Array, matrix: Array, columns: Array) -> Array:
    """For each of `columns`, a row in proportion to that column's entries."""
    running = jnp.cumsum(matrix, axis=0)
    target = jax.random.uniform(key, columns.shape) * running[-1, columns]

    def halve(_: int, bounds: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bounds
        middle = low + (high - low) // 2
        above = (running[middle, columns] <= target) & (middle < high)
        return jnp.where(above, middle + 1, low), jnp.where(above, high, middle)

    start = (jnp.zeros_like(columns), jnp.full_like(columns, len(matrix) - 1))
    return lax.fori_loop(0, len(matrix).bit_length(), halve, start)[0]


class PoissonValues:
    """A cell's value is its number of events."""

    def log_odds(self, values: Array, rates: Array) -> Array:
        return values * jnp.log(rates) - jax.scipy.special.gammaln(values + 1.0)

    def values(self, key: Array, events: Array) -> Array:
        return events

"""The back end for accelerators, in JAX alone.

`jax.random.gamma` is slow and `jax.random.poisson` loses accuracy at large rates in float32, so both
are written here with acceptance tests that do not cancel.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import gammaln, ndtri

from oggbn.samplers.ops.base import Ops
from oggbn.samplers.ops.laws import (
    LARGEST_RATE,
    LOG_REMAINDER_RADIUS,
    LOG_REMAINDER_SERIES,
    SMALLEST_GAMMA,
    Counts,
    Law,
)

_CHUNK_ENTRIES = 2**25  # counts × communities held at once


def _uniforms(key: Array, turn: Array | int, shape: tuple[int, ...]) -> Array:
    """Strictly between 0 and 1, and finest near 0."""
    bits = jax.random.bits(jax.random.fold_in(key, turn), shape, jnp.uint32)
    return jnp.minimum((bits.astype(jnp.float32) + 0.5) * 2.0**-32, 1 - 2.0**-24)


def _log_remainder(t: Array) -> Array:
    """log(1 + t) - t + t²/2 - t³/3."""
    series = -(t**4) * jnp.polyval(jnp.array(LOG_REMAINDER_SERIES, jnp.float32), t)
    return jnp.where(jnp.abs(t) < LOG_REMAINDER_RADIUS, series, jnp.log1p(t) - t + t**2 / 2 - t**3 / 3)


@jax.jit
def _gamma(key: Array, shape: Array) -> Array:
    """Marsaglia and Tsang (2000). NaN is never rejected, so that the loop ends."""
    d = jnp.where(shape < 1, shape + 2 / 3, shape - 1 / 3)

    def propose(carry: tuple) -> tuple:
        turn, draws, pending = carry
        first, second = _uniforms(key, turn, (2, *shape.shape))
        t = ndtri(first) / jnp.sqrt(9 * d)
        surplus = 3 * d * _log_remainder(t) - jnp.log(second)
        cube = jnp.where(jnp.abs(t) < LOG_REMAINDER_RADIUS, d + d * t * (3 + t * (3 + t)), d * (1 + t) ** 3)
        # Gam(a) = Gam(a + 1) exp(-E / a). Once accepted, the surplus is such an E, independent of the proposal.
        proposal = cube * jnp.where(shape < 1, jnp.exp(-surplus / shape), 1)
        return turn + 1, jnp.where(pending, proposal, draws), pending & ((t <= -1) | (surplus <= 0))

    start = (0, jnp.zeros_like(shape), jnp.ones(shape.shape, bool))
    return jnp.maximum(lax.while_loop(lambda carry: carry[2].any(), propose, start)[1], SMALLEST_GAMMA)


def _log_poisson(rate: Array, excess: Array) -> Array:
    """The log probability of the count `rate + excess`."""
    count, t = rate + excess, excess / rate
    deviance = rate * (t**2 / 2 - t**3 / 6 + t**4 / 3 + (1 + t) * _log_remainder(t))
    stirling = jnp.log(2 * math.pi * count) / 2 + 1 / (12 * count) - 1 / (360 * count**3)
    direct = (count < 16) | (t > 1)
    return jnp.where(direct, count * jnp.log(rate) - rate - gammaln(count + 1), -deviance - stirling)


@jax.jit
def _poisson(key: Array, rate: Array) -> Array:
    """Arrivals one by one below a rate of 10, and Hörmann's transformed rejection (1993) above."""
    large = rate >= 10
    mean = jnp.where(large, jnp.minimum(rate, LARGEST_RATE), 10)
    whole = jnp.floor(mean)
    b = 0.931 + 2.53 * jnp.sqrt(mean)
    a = 0.02483 * b - 0.059
    envelope = 1.1239 + 1.1328 / (b - 3.4)

    def advance(carry: tuple) -> tuple:
        turn, counts, time, pending = carry
        first, second = _uniforms(key, turn, (2, *rate.shape))
        time = time - jnp.log1p(-first)
        margin = jnp.minimum(first, 1 - first)
        steps = jnp.floor((2 * a / margin + b) * (first - 0.5) + (mean - whole) + 0.43)
        height = jnp.log(second * envelope / (a / margin**2 + b))
        accepted = (steps >= -whole) & (height <= _log_poisson(mean, steps - (mean - whole)))
        proposal = jnp.where(large, whole.astype(jnp.int32) + steps.astype(jnp.int32), turn)
        return turn + 1, jnp.where(pending, proposal, counts), time, pending & jnp.where(large, ~accepted, time < rate)

    start = (jnp.int32(0), jnp.zeros(rate.shape, jnp.int32), jnp.zeros_like(rate), jnp.ones(rate.shape, bool))
    return lax.while_loop(lambda carry: carry[3].any(), advance, start)[1]


@partial(jax.jit, static_argnames="seat")
def _share(key: Array, rows: Array, columns: Array, counts: Array, left: Array, right: Array, seat: bool) -> Counts:
    """Place the counts one by one, a chunk at a time. With `seat`, only those that open a table are kept."""
    sums = (jnp.zeros(left.shape, jnp.int32), jnp.zeros(right.shape, jnp.int32))
    if len(counts):
        ends = jnp.cumsum(counts, dtype=jnp.int32)
        chunk = min(2 * len(counts), max(1, _CHUNK_ENTRIES // left.shape[1]))

        def place(turn: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
            event = turn * chunk + jnp.arange(chunk, dtype=jnp.int32)
            cell = jnp.minimum(jnp.searchsorted(ends, event, side="right", method="scan_unrolled"), len(counts) - 1)
            row, column = rows[cell], columns[cell]
            running = jnp.cumsum(left[row] * right[column], axis=1)
            first, second = _uniforms(key, turn, (2, chunk))
            rate = running[:, -1]
            community = (running[:, :-1] <= (first * rate)[:, None]).sum(1)
            kept = event < ends[-1]
            if seat:
                seated = event - (ends[cell] - counts[cell])
                kept &= (seated == 0) | (second * (rate + seated) < rate)
            one = kept.astype(jnp.int32)
            return sums[0].at[row, community].add(one), sums[1].at[column, community].add(one)

        sums = lax.fori_loop(jnp.int32(0), -(-ends[-1] // chunk), place, sums)
    return Counts(*sums, sums[0].sum(0, dtype=jnp.int32), jnp.zeros((1, 2), jnp.int32), jnp.zeros(0, jnp.float32))


class JaxOps(Ops):
    def _next_key(self) -> Array:
        return jax.random.fold_in(self.key, self.next_call())

    def gamma(self, shape: Array) -> Array:
        return _gamma(self._next_key(), jnp.asarray(shape, jnp.float32))

    def poisson(self, rate: Array) -> Array:
        return _poisson(self._next_key(), jnp.asarray(rate, jnp.float32))

    def allocate(
        self,
        cells: Array,
        left: Array,
        right: Array,
        law: Law,
        exposures: Array,
        self_pairs: bool = False,
        merged: bool = False,
    ) -> Counts:
        rows, columns, counts = jnp.asarray(cells, jnp.int32).T
        rates = (left[rows] * right[columns]).sum(1)
        by_value = jnp.zeros(exposures.shape, jnp.int32)
        if law == Law.FIRED:
            own, lower = rates * jnp.asarray(exposures)[counts].T
            # Given that it fires at all, a process fires once and then runs freely for the time that is left.
            wait = -jnp.log1p(_uniforms(self._next_key(), 0, own.shape) * jnp.expm1(-own))
            fired = self.poisson(jnp.stack([jnp.maximum(own - wait, 0), lower], axis=1)).at[:, 0].add(1)
            fired = fired * (counts > 0)[:, None]
            by_value, counts = by_value.at[counts].add(fired), fired.sum(1, dtype=jnp.int32)
        if self_pairs:
            everyone = jnp.arange(len(left), dtype=jnp.int32)
            rows, columns = jnp.append(rows, everyone), jnp.append(columns, everyone)
            own_rates = (left * right).sum(1)
            counts, rates = jnp.append(counts, self.poisson(own_rates / 2)), jnp.append(rates, own_rates)
        sums = _share(self._next_key(), rows, columns, counts, left, right, law == Law.TABLES)
        sums = sums._replace(by_value=by_value, rates=rates)
        return sums._replace(by_row=sums.by_row + sums.by_column, by_column=jnp.zeros(0, jnp.int32)) if merged else sums

    def allocate_matrix(self, values: Array, left: Array, right: Array, law: Law) -> Counts:
        rows, columns = jnp.indices(values.shape, jnp.int32).reshape(2, -1)
        return _share(self._next_key(), rows, columns, values.ravel(), left, right, law == Law.TABLES)

    def cross(self, left: Array, right: Array) -> Array:
        return jnp.matmul(left.T, right, precision="highest")

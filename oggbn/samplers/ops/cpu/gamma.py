"""Gamma variates by Marsaglia and Tsang's rejection method (2000), in lanes."""

import math
from typing import Any

import numpy as np

from oggbn.samplers.ops.cpu.elementary import exp, log, polynomial, sine_and_cosine
from oggbn.samplers.ops.cpu.lanes import (
    NARROW,
    WIDE,
    bitmask,
    compiled,
    floats,
    inlined,
    keep_out_of_line,
    kernel,
    lane_numbers,
    lowest_bit,
    reinterpret,
    sqrt,
    where,
)
from oggbn.samplers.ops.cpu.memory import load, offset, prefetch, replicate, scratch, store
from oggbn.samplers.ops.cpu.stream import STREAM_SIZE, next_bits
from oggbn.samplers.ops.cpu.tasks import claim_random_block
from oggbn.samplers.ops.laws import LOG_REMAINDER_RADIUS, LOG_REMAINDER_SERIES, SMALLEST_GAMMA

BLOCK = 8192
_GROUPS = BLOCK // WIDE
_AHEAD = 8 * WIDE  # elements between a prefetch and its use


@inlined
def _exponential(bits: Any) -> Any:
    return 0 - log((floats(bits) + 0.5) * 2.0**-32)


@inlined
def _normal_pair(radius_bits: Any, angle_bits: Any) -> tuple[Any, Any]:
    """Box-Muller. The angle covers half a turn, and its lowest bit picks the half."""
    radius = sqrt(2 * _exponential(radius_bits))
    sine, cosine = sine_and_cosine(floats(angle_bits >> 1) * (math.pi * 2.0**-31) - math.pi / 2)
    return radius * sine, reinterpret(reinterpret(radius * cosine) ^ angle_bits << 31)


@inlined
def _propose(shape: Any, normal: Any, exponential: Any) -> tuple[Any, Any]:
    """A proposal in each lane, and which were rejected. NaN is never rejected, so that loops end."""
    small = shape < 1
    d = where(small, shape + 2 / 3, shape - 1 / 3)
    t = normal / sqrt(9 * d)
    root, square = 1 + t, t * t
    series = square * square * polynomial(t, LOG_REMAINDER_SERIES)
    direct = t - square * (0.5 - t * (1 / 3)) - log(root)
    near = square < LOG_REMAINDER_RADIUS**2
    surplus = exponential - 3 * d * where(near, series, direct)
    cube = where(near, d + d * t * (3 + 3 * t + square), d * root * root * root)  # 1 + t would round a small t
    # Gam(a) = Gam(a + 1) exp(-E / a). Once accepted, the surplus is such an E, independent of the proposal.
    draw = cube * exp(where(small, (0 - surplus) / shape, 0))
    return where(draw < SMALLEST_GAMMA, SMALLEST_GAMMA, draw), (root <= 0) | (surplus <= 0)


@compiled
def _propose_all(stream: Any, values: Any, size: int, rejected: Any) -> int:
    """Turn shapes into draws, with one proposal each. Lists the rejected, which stay shapes, and counts them."""
    keep_out_of_line()
    masks = scratch(_GROUPS, np.int64)
    for first in range(0, size, 2 * WIDE):
        for line in range(0, 2 * WIDE, NARROW):
            prefetch(offset(values, first + _AHEAD + line))
        bits = next_bits(stream)
        normals = _normal_pair(bits[2], bits[3])
        for half in range(2 if first + WIDE < size else 1):
            start = first + half * WIDE
            inside = lane_numbers(WIDE) < size - start
            shape = load(values, start, inside)
            draw, failed = _propose(shape, normals[half], _exponential(bits[half]))
            store(values, start, inside, where(failed, shape, draw))
            masks[start // WIDE] = bitmask(failed & inside)
    failures = 0
    for start in range(0, size, WIDE):
        mask = masks[start // WIDE]
        while mask:
            rejected[failures] = start + lowest_bit(mask)
            failures, mask = failures + 1, mask & mask - 1
    return failures


@compiled
def fill_gamma(stream: Any, values: Any, size: int) -> None:
    """Replace at most BLOCK shapes by their draws."""
    keep_out_of_line()
    pending, rejected, retries = scratch(BLOCK, np.int16), scratch(BLOCK, np.int16), scratch(BLOCK, np.float32)
    size = _propose_all(stream, values, size, pending)
    while size:
        for index in range(size):
            retries[index] = values[pending[index]]
        failures = _propose_all(stream, retries, size, rejected)
        for index in range(size):
            values[pending[index]] = retries[index]
        for index in range(failures):
            pending[index] = pending[rejected[index]]
        size = failures


@kernel
def gamma_kernel(queue: Any, keys: Any, _: Any, draws: Any) -> None:
    """`draws` comes filled with the shapes."""
    stream = scratch(STREAM_SIZE, np.uint32)
    while True:
        batch, block = claim_random_block(queue, keys, stream)
        if batch >= len(draws):
            return
        start = block * BLOCK
        size = min(BLOCK, draws.shape[1] - start)
        fill_gamma(stream, offset(replicate(draws, batch), start), size)

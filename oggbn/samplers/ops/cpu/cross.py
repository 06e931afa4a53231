"""Sums over rows, in an order that is fixed. XLA's own depends on the size of its thread pool."""

from typing import Any

from oggbn.samplers.ops.cpu.lanes import floats, inlined, kernel, lane_numbers
from oggbn.samplers.ops.cpu.memory import load, offset, replicate, store
from oggbn.samplers.ops.cpu.tasks import claim_block

BLOCK = 256  # rows
_LANES = 32


@inlined
def _tile(left: Any, right: Any, shape: tuple[int, int, int], first: int, start: int, sums: Any) -> None:
    """Four columns of `left` against a line of `right`. Past the last column, that one is repeated."""
    rows, height, width = shape
    inside = lane_numbers(_LANES) < width - start
    second, third, fourth = min(first + 1, height - 1), min(first + 2, height - 1), min(first + 3, height - 1)
    a = b = c = d = floats(lane_numbers(_LANES) & 0)
    for row in range(rows):
        weights, line = offset(left, row * height), load(right, row * width + start, inside)
        a, b = a + weights[first] * line, b + weights[second] * line
        c, d = c + weights[third] * line, d + weights[fourth] * line
    store(sums, first * width + start, inside, a)
    store(sums, second * width + start, inside, b)
    store(sums, third * width + start, inside, c)
    store(sums, fourth * width + start, inside, d)


@kernel
def cross_kernel(queue: Any, left: Any, right: Any, partial_sums: Any) -> None:
    """leftᵀ right, for each block of rows."""
    height, width = left.shape[2], right.shape[2]
    while True:
        batch, block = claim_block(queue)
        if batch >= len(partial_sums):
            return
        row = block * BLOCK
        shape = (min(BLOCK, left.shape[1] - row), height, width)
        lefts, rights = offset(replicate(left, batch), row * height), offset(replicate(right, batch), row * width)
        sums = offset(replicate(partial_sums, batch), block * height * width)
        for start in range(0, width, _LANES):
            for first in range(0, height, 4):
                _tile(lefts, rights, shape, first, start, sums)

"""Numba kernels that spread weight from a few users along a sparse matrix and pick pairs by rank.

A pair's rank holds its weight as a float32 in the high half, so that weights equal but for rounding tie, and a hash
of the pair in the low half. Ties broken by position instead would make hubs of the first few users.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Users spread together: a node's weights fill one cache line, and one pass over the matrix serves them all.
LANES = 8

Matrix = tuple[NDArray, NDArray, NDArray]  # CSR: row starts, columns, values
Workspace = tuple[NDArray, NDArray, NDArray]  # weights and reached nodes, before and after a step; a mark a node

kernel = njit(nogil=True, cache=True)


def workspace(nodes: int) -> Workspace:
    padded = np.zeros((2 * nodes + 1) * LANES)
    aligned = padded[-padded.ctypes.data % 64 // 8 :][: 2 * nodes * LANES]
    return aligned.reshape(2, nodes, LANES), np.empty((2, nodes + 1), np.uint32), np.zeros(nodes, np.uint8)


def lowest_rank_above(weight: float) -> int:
    return (int(np.float32(abs(weight)).view(np.int32)) + 1) << 32


@kernel
def weight_of(rank: int) -> float:
    return float(np.int32(rank >> 32).view(np.float32))


@kernel
def _pair(user: int, other: int) -> np.int64:
    return np.int64(min(user, other)) << 32 | np.int64(max(user, other))


@kernel
def _rank(weight: float, pair: np.int64) -> np.int64:
    mixed = np.uint64(pair) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64(np.float32(weight).view(np.int32)) << 32 | np.int64(mixed >> np.uint64(32))


@kernel
def _spread(
    matrix: Matrix, steps: int, first: int, stop: int, direct: bool, space: Workspace
) -> tuple[NDArray, NDArray]:
    """Rows first..stop of matrix^steps (+ matrix if `direct`) as nodes × lanes, and the nodes reached.

    The caller zeroes those nodes' weights.
    """
    starts, columns, values = matrix
    weights, nodes, marked = space
    count = stop - first
    for lane in range(count):
        nodes[0, lane] = first + lane
        weights[0, first + lane, lane] = 1.0
    for step in range(steps):
        before, after = weights[step % 2], weights[1 - step % 2]
        sources, reached = nodes[step % 2], nodes[1 - step % 2]
        if direct and step == steps - 1:
            # M^t + M = (M^(t-1) + I) M
            for lane in range(stop - first):
                if not before[first + lane].any():
                    sources[count] = first + lane
                    count += 1
                before[first + lane, lane] += 1.0
        found = 0
        for source in sources[:count]:
            # In registers, or the compiler reloads them for fear that `after` overlaps `before`.
            w0, w1, w2, w3, w4, w5, w6, w7 = before[source]
            before[source] = 0.0
            for entry in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
                target, value = columns[entry], values[entry]
                for lane, weight in enumerate((w0, w1, w2, w3, w4, w5, w6, w7)):
                    after[target, lane] += value * weight
                reached[found] = target
                found += 1 - marked[target]
                marked[target] = 1
        count = found
        for node in reached[:count]:
            marked[node] = 0
    return weights[steps % 2], nodes[steps % 2, :count]


@kernel
def pairs_from_rank(
    matrix: Matrix, steps: int, start: int, stop: int, users: int, lowest: int, space: Workspace
) -> tuple[NDArray, NDArray]:
    """The pairs of users start..stop with higher users whose rank is at least `lowest`, and their ranks."""
    pairs, ranks = np.empty((2, (stop - start) * users), np.int64)
    count = 0
    for first in range(start, stop, LANES):
        weights, reached = _spread(matrix, steps, first, min(first + LANES, stop), False, space)
        for other in reached:
            for lane in range(LANES):
                if weights[other, lane] > 0 and other > first + lane:
                    pairs[count] = _pair(first + lane, other)
                    ranks[count] = _rank(weights[other, lane], pairs[count])
                    count += ranks[count] >= lowest
                weights[other, lane] = 0.0
    return pairs[:count].copy(), ranks[:count].copy()


@kernel
def strongest_pairs(
    matrix: Matrix, steps: int, start: int, stop: int, users: int, keep: int, space: Workspace
) -> tuple[NDArray, NDArray]:
    """The `keep` highest-ranked pairs of each of the users start..stop, and their ranks."""
    pairs = np.empty((stop - start, keep), np.int64)
    ranks = np.full((stop - start, keep), -1, np.int64)  # a heap a user, lowest first
    for first in range(start, stop, LANES):
        weights, reached = _spread(matrix, steps, first, min(first + LANES, stop), True, space)
        floors = np.zeros(LANES, np.float32)
        floors[:] = np.finfo(np.float32).tiny
        for other in reached:
            for lane in range(LANES):
                if np.float32(weights[other, lane]) >= floors[lane] and other != first + lane:
                    row, pair = first + lane - start, _pair(first + lane, other)
                    rank = _rank(weights[other, lane], pair)
                    if rank > ranks[row, 0]:
                        _replace_lowest(ranks[row], pairs[row], rank, pair)
                        if ranks[row, 0] >= 0:
                            floors[lane] = weight_of(ranks[row, 0])
                weights[other, lane] = 0.0
    filled = ranks.ravel() >= 0
    return pairs.ravel()[filled], ranks.ravel()[filled]


@kernel
def _replace_lowest(ranks: NDArray, pairs: NDArray, rank: np.int64, pair: np.int64) -> None:
    hole = 0
    while 2 * hole + 1 < len(ranks):
        child = 2 * hole + 1
        if child + 1 < len(ranks) and ranks[child + 1] < ranks[child]:
            child += 1
        if ranks[child] >= rank:
            break
        ranks[hole], pairs[hole] = ranks[child], pairs[child]
        hole = child
    ranks[hole], pairs[hole] = rank, pair

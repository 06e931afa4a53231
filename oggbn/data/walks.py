"""Rows of a sparse matrix's power, a block of users at a time, so that the power itself never exists."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from oggbn.data import walk_kernels as kernels
from oggbn.data.cells import Pairs

Block = tuple[Pairs, NDArray[np.int64]]  # undirected pairs, and the rank of each

BLOCK_PAIRS = 2_000_000  # the most that one block of users may yield
MAX_THREADS = 8  # each holds a workspace


class Walks:
    """The total weight of the walks of `steps` steps between users, who are a symmetric matrix's first nodes."""

    def __init__(self, matrix: sparse.csr_array, users: int, steps: int) -> None:
        self._matrix = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
        self._nodes, self._users, self._steps = matrix.shape[0], users, int(steps)
        self._lowest_rank = 0

    def require_above(self, weight: float) -> None:
        self._lowest_rank = kernels.lowest_rank_above(weight)

    def pairs(self) -> Iterator[Block]:
        """Every pair that a walk joins, in blocks by the lower user."""
        return self._blocks(kernels.pairs_from_rank, lambda: self._lowest_rank)

    def strongest(self, count: int) -> Iterator[Block]:
        """Each user's `count` highest-ranked pairs, with the walks of one step added to the weights."""
        return self._blocks(kernels.strongest_pairs, lambda: int(count))

    def strongest_overall(self, count: int) -> tuple[Pairs, float]:
        """The `count` highest-ranked pairs of all, and the lowest weight among them."""
        held: list[Block] = []
        size = 0
        for block in self.pairs():
            held.append(block)
            size += len(block[0])
            if size > 1.5 * count:
                held, size = [_highest(held, count)], count
                self._lowest_rank = int(held[0][1].min())
        pairs, ranks = _highest(held, count)
        return pairs, kernels.weight_of(ranks.min()) if len(ranks) else 0.0

    def _blocks(self, kernel: Callable[..., Block], setting: Callable[[], int]) -> Iterator[Block]:
        # Blocks start at multiples of LANES whatever the thread count, so sums are always taken in the same order.
        size = kernels.LANES * int(np.clip(BLOCK_PAIRS // (kernels.LANES * self._users), 1, 32))
        starts = range(0, self._users, size)
        local = threading.local()

        def run(start: int) -> Block:
            if not hasattr(local, "workspace"):
                local.workspace = kernels.workspace(self._nodes)
            stop = min(start + size, self._users)
            return kernel(self._matrix, self._steps, start, stop, self._users, setting(), local.workspace)

        threads = min(numba.config.NUMBA_NUM_THREADS, MAX_THREADS)  # type: ignore[attr-defined]
        with ThreadPoolExecutor(threads) as pool:
            # A few at a time, so that a caller who stops early leaves little work and memory behind.
            for first in range(0, len(starts), 2 * threads):
                yield from pool.map(run, starts[first : first + 2 * threads])


def _highest(blocks: list[Block], count: int) -> Block:
    pairs, ranks = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    if len(ranks) <= count:
        return pairs, ranks
    cut = np.partition(ranks, -count)[-count]
    kept = ranks > cut
    tied = np.flatnonzero(ranks == cut)
    kept[tied[np.argsort(pairs[tied])][: count - kept.sum()]] = True
    return pairs[kept], ranks[kept]

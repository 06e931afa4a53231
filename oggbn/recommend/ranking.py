"""Each user's best unseen items, a block of users at a time."""

import numpy as np
from numpy.typing import NDArray

from oggbn.data import Cells

_SCORES_AT_ONCE = 2**24
_ROUNDING = 1e-4


def top_items(users: NDArray, factors: NDArray, item_factors: NDArray, seen: Cells, n: int) -> tuple[NDArray, ...]:
    """Positions in `users`, items, ranks and scores. Scores are inner products, and ties go to the first item.

    Factors are not negative, and `factors[u]` belongs to user u. A user who is not in `seen` has seen nothing.
    """
    items = len(item_factors)
    n, block = min(n, items), max(1, _SCORES_AT_ONCE // items)
    starts, stops = np.searchsorted(seen[:, 0], [users, users + 1])
    lists = []
    for first in range(0, len(users), block):
        for position, scores in enumerate(factors[users[first : first + block]] @ item_factors.T, start=first):
            scores[seen[starts[position] : stops[position], 1]] = -1
            lists.append(_best(scores, factors[users[position]], item_factors, n))
    lengths = np.array([len(chosen) for chosen, _ in lists], np.int64)
    chosen, scores = (
        np.concatenate(part) for part in zip((np.empty(0, np.int64), np.empty(0, np.float32)), *lists, strict=True)
    )
    positions = np.repeat(np.arange(len(users)), lengths)
    return positions, chosen, np.arange(len(chosen)) - (lengths.cumsum() - lengths)[positions] + 1, scores


def _best(estimates: NDArray, factor: NDArray, item_factors: NDArray, n: int) -> tuple[NDArray, NDArray]:
    """BLAS rounds differently by batch and thread count, so its scores only make the short list."""
    cutoff = np.partition(estimates, -n)[-n]
    candidates = np.flatnonzero(estimates >= max(cutoff * (1 - _ROUNDING), 0))
    scores = np.einsum("ik,k->i", item_factors[candidates], factor)
    order = np.argsort(-scores, kind="stable")[:n]
    return candidates[order], scores[order]

"""Graphs derived from the data: users some steps apart, and users with similar ratings.

Both are walks on a sparse matrix. A cosine is a walk of two steps, from a user to an item to a user.
"""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import sparse

from oggbn.data.cells import Cells, Pairs, distinct, to_cells
from oggbn.errors import InputError

if TYPE_CHECKING:
    from oggbn.data.walks import Block, Walks

MAX_PAIRS = 20_000_000


def step_graph(links: Cells, users: int, steps: int, neighbours: int | Literal["all"]) -> Cells:
    """Each user's strongest `neighbours` by N^steps + N, with N = D^-½ A D^-½, or for "all" the pattern of A^steps."""
    if not isinstance(steps, Integral) or steps < 1:
        raise InputError(f"steps must be a whole number of at least 1, not {steps!r}.")
    if neighbours != "all" and (not isinstance(neighbours, Integral) or neighbours < 1):
        raise InputError(f"neighbours must be a whole number of at least 1, or 'all', not {neighbours!r}.")
    if steps == 1 or not len(links):
        return links
    degrees = np.bincount(links[:, :2].ravel(), minlength=users)
    weights = 1 / np.sqrt(degrees[links[:, 0]] * degrees[links[:, 1]])
    walks = _walks(links[:, 0], links[:, 1], weights, users, users, steps)
    name, advice = f"The graph of users {steps} steps apart", "Set neighbours to a small number, such as 20."
    if neighbours == "all":
        return _all_pairs(walks, name, advice)
    # Both of its ends may choose a pair.
    chosen = _limited(walks.strongest(min(neighbours, users)), 2 * MAX_PAIRS, name, advice)
    pairs = distinct(np.concatenate(list(chosen)))
    if len(pairs) > MAX_PAIRS:
        raise _too_large(name, advice)
    return to_cells(pairs)


def cosine_above(ratings: Cells, shape: tuple[int, int], threshold: float) -> Cells:
    """The pairs of users whose rows of levels have a cosine above the threshold."""
    if not isinstance(threshold, Real) or not 0 <= threshold < 1:
        raise InputError(f"The cosine threshold must be at least 0 and below 1, not {threshold!r}.")
    walks = _cosine_walks(ratings, shape)
    walks.require_above(threshold)
    return _all_pairs(walks, f"The cosine graph at threshold {threshold}", "Raise it, or give a cosine degree instead.")


def cosine_strongest(ratings: Cells, shape: tuple[int, int], degree: float) -> tuple[Cells, float]:
    """The pairs of users with the highest cosines, as many as give that mean degree, and the lowest cosine kept."""
    if not isinstance(degree, Real) or not 0 < degree < np.inf:
        raise InputError(f"The cosine degree must be a number above 0, not {degree!r}.")
    users = shape[0]
    wanted = max(1, round(min(degree, users - 1) * users / 2))
    if wanted > MAX_PAIRS:
        raise _too_large(f"A cosine graph of degree {degree}", "Lower the cosine degree.")
    pairs, lowest = _cosine_walks(ratings, shape).strongest_overall(wanted)
    return to_cells(np.sort(pairs)), lowest


def _cosine_walks(ratings: Cells, shape: tuple[int, int]) -> "Walks":
    users, items = shape
    user, item, level = ratings.astype(np.int64).T
    norms = np.sqrt(np.bincount(user, level**2))
    return _walks(user, users + item, level / norms[user], users + items, users, steps=2)


def _walks(
    ends: np.ndarray, other_ends: np.ndarray, weights: np.ndarray, nodes: int, users: int, steps: int
) -> "Walks":
    from oggbn.data.walks import Walks  # Numba is slow to import, and most data needs no walk.

    upper = sparse.csr_array((weights, (ends, other_ends)), shape=(nodes, nodes))
    return Walks(upper + upper.T, users, steps)


def _all_pairs(walks: "Walks", name: str, advice: str) -> Cells:
    # Counting first costs a second pass, and lets a refusal spend no memory.
    count = sum(map(len, _limited(walks.pairs(), MAX_PAIRS, name, advice)))
    cells, filled = np.empty((count, 3), np.int32), 0
    for pairs, _ in walks.pairs():
        cells[filled : filled + len(pairs)] = to_cells(np.sort(pairs))
        filled += len(pairs)
    return cells


def _limited(blocks: Iterable["Block"], limit: int, name: str, advice: str) -> Iterator[Pairs]:
    count = 0
    for pairs, _ in blocks:
        count += len(pairs)
        if count > limit:
            raise _too_large(name, advice)
        yield pairs


def _too_large(name: str, advice: str) -> InputError:
    return InputError(f"{name} would have more than the limit of {MAX_PAIRS:,} pairs. {advice}")

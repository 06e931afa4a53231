"""How much memory a fit needs, so that one that cannot fit is refused at once."""

import psutil

from oggbn.data import Data
from oggbn.errors import InputError

_FIXED = 500e6  # compilers and their programs
_DRAWS_BUDGET = 200e6
_MOST_DEFAULT_DRAWS = 5
_WORKING_COPIES = 7  # of the state, for each running chain: itself, its mean, counts and temporaries


def state_bytes(data: Data, sizes: tuple[int, ...], interactions: bool) -> int:
    rows = (len(data.items), *sizes)
    return 4 * sum(
        size * (len(data.users) + below + interactions * size) for size, below in zip(sizes, rows, strict=False)
    )


def default_draws(state: int, chains: int, sweeps: int) -> int:
    return int(max(1, min(_MOST_DEFAULT_DRAWS, sweeps, _DRAWS_BUDGET // (state * chains))))


def require_memory(state: int, chains: int, running: int, draws: int, trace_values: int) -> None:
    kept = chains * (state * (1 + draws) + 8 * trace_values)
    needed = _FIXED + kept + max(running * _WORKING_COPIES * state, kept)  # sampling, then saving
    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"This fit needs about {needed / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is free. "
            "Lower the layer sizes, chains, draws or sweeps, or leave out rarely rated items."
        )

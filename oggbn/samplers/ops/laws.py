"""What both back ends agree on: the laws of a cell's count, the result's form, and float32 limits."""

from enum import IntEnum
from typing import NamedTuple

from jax import Array

SMALLEST_GAMMA = 1e-30
LARGEST_RATE = 2.0**30  # counts are int32

# log(1 + t) - t + t²/2 - t³/3 cancels for small t. There it is -t⁴ times this series, highest power first.
LOG_REMAINDER_SERIES = tuple((-1) ** power / (power + 4) for power in range(5, -1, -1))
LOG_REMAINDER_RADIUS = 0.125


class Law(IntEnum):
    """How a cell with value y > 0 and rate λ gets its count."""

    FIRED = 0  # Pois₊(λ exposures[y, 0]) + Pois(λ exposures[y, 1])
    GIVEN = 1  # y itself
    TABLES = 2  # CRT(y, λ)


class Counts(NamedTuple):
    """Sums of counts after each cell's count is shared among communities k in proportion to left_rk right_ck."""

    by_row: Array  # rows × communities
    by_column: Array  # columns × communities
    by_community: Array  # communities
    by_value: Array  # values × 2: the two terms of `Law.FIRED`
    rates: Array  # λ of each listed cell

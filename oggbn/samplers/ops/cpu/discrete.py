"""Poisson and binomial counts. Large cases are split by a gamma draw until they are small."""

import math
from typing import Any

import numpy as np

from oggbn.samplers.ops.cpu.gamma import fill_gamma
from oggbn.samplers.ops.cpu.lanes import compiled, keep_out_of_line, kernel
from oggbn.samplers.ops.cpu.memory import replicate, scratch
from oggbn.samplers.ops.cpu.stream import STREAM_SIZE, uniform
from oggbn.samplers.ops.cpu.tasks import claim_random_block
from oggbn.samplers.ops.laws import LARGEST_RATE

BLOCK = 1024
_FEW = 32


@compiled
def _gamma(stream: Any, shape: int) -> float:
    value = scratch(1, np.float32)
    value[0] = shape
    fill_gamma(stream, value, np.int64(1))
    return np.float64(value[0])


@compiled
def binomial(stream: Any, trials: int, chance: float) -> int:
    """How many of `trials` uniforms lie below `chance`, found by drawing their median."""
    keep_out_of_line()
    count = 0
    while trials > _FEW:
        rank = (trials + 1) // 2
        below = _gamma(stream, rank)
        median = below / (below + _gamma(stream, trials + 1 - rank))
        if median < chance:
            count, trials, chance = count + rank, trials - rank, (chance - median) / (1 - median)
        else:
            trials, chance = rank - 1, chance / median
    for _ in range(trials):
        count += uniform(stream) < chance
    return count


@compiled
def poisson(stream: Any, rate: float) -> int:
    """How many arrivals of a unit process come before time `rate`, found by leaping over most of them."""
    keep_out_of_line()
    count, rate = 0, min(rate, LARGEST_RATE)
    while rate > _FEW:
        leap = int(rate * 7 / 8)
        arrival = _gamma(stream, leap)
        if arrival > rate:
            return count + binomial(stream, leap - 1, rate / arrival)
        count, rate = count + leap, rate - arrival
    chance, mass, rest = uniform(stream), math.exp(-rate), 0
    while chance > mass > 0:
        chance, rest = chance - mass, rest + 1
        mass *= rate / rest
    return count + rest


@kernel
def poisson_kernel(queue: Any, keys: Any, rates: Any, draws: Any) -> None:
    stream = scratch(STREAM_SIZE, np.uint32)
    while True:
        batch, block = claim_random_block(queue, keys, stream)
        if batch >= len(draws):
            return
        rate, draw = replicate(rates, batch), replicate(draws, batch)
        for index in range(block * BLOCK, min((block + 1) * BLOCK, draws.shape[1])):
            draw[index] = poisson(stream, np.float64(rate[index]))

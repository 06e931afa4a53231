"""The counts of 64 cells at a time. Small cases advance together in lanes; the few large ones go one by one."""

from typing import Any

import numpy as np

from oggbn.samplers.ops.cpu.discrete import poisson
from oggbn.samplers.ops.cpu.elementary import exp
from oggbn.samplers.ops.cpu.lanes import (
    WIDE,
    bitmask,
    compiled,
    keep_out_of_line,
    lane_numbers,
    lowest_bit,
    where,
)
from oggbn.samplers.ops.cpu.memory import load, store
from oggbn.samplers.ops.cpu.stream import fractions, uniform

_SMALL_RATE = 8
_FEW_CUSTOMERS = 12


@compiled
def poisson_counts(stream: Any, rates: Any, counts: Any, size: int, positive: bool) -> None:
    """Pois(rate), or Pois₊(rate) if `positive`: how many uniforms multiply to more than exp(-rate)."""
    keep_out_of_line()
    inside = lane_numbers(WIDE) < size
    rate = load(rates, 0, inside)
    large = rate > _SMALL_RATE
    limit = exp(0 - rate)
    product = fractions(stream)
    if positive:
        product = limit + product * (1 - limit)
    product = where(large, 0, product)
    running = (inside & (rate <= _SMALL_RATE)) if positive else product > limit
    count = lane_numbers(WIDE) & 0
    while bitmask(running):
        count = where(running, count + 1, count)
        product = where(running, product * fractions(stream), 0)
        running = product > limit
    store(counts, 0, lane_numbers(WIDE) < WIDE, count)
    mask = bitmask(large)
    while mask:
        cell, mask = lowest_bit(mask), mask & mask - 1
        while True:
            counts[cell] = poisson(stream, np.float64(rates[cell]))
            if counts[cell] or not positive:
                break


@compiled
def table_counts(stream: Any, rates: Any, customers: Any, counts: Any, size: int) -> None:
    """CRT(customers, rate): after n customers, the next opens a table with chance rate / (rate + n)."""
    keep_out_of_line()
    inside = lane_numbers(WIDE) < size
    rate, party = load(rates, 0, inside), load(customers, 0, inside)
    count, seated = where(party > 0, 1, party), 1
    while seated < _FEW_CUSTOMERS and bitmask(party > seated):
        count = where((party > seated) & (fractions(stream) * (rate + seated) < rate), count + 1, count)
        seated += 1
    store(counts, 0, lane_numbers(WIDE) < WIDE, count)
    mask = bitmask(party > seated)
    while mask:
        cell, mask = lowest_bit(mask), mask & mask - 1
        concentration, tables = np.float64(rates[cell]), 0
        for before in range(seated, customers[cell]):
            tables += uniform(stream) * (concentration + before) < concentration
        counts[cell] += tables

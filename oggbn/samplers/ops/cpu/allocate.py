"""Draw each cell's count and share it among communities in proportion to left_rk right_ck.

A cell's products are summed in 16 lanes. A count picks a lane with one vector comparison, and then
one of the few communities in that lane. Only integers are accumulated, so their order is free.
"""

from collections import namedtuple
from typing import Any

import numpy as np

from oggbn.samplers.ops.cpu.discrete import binomial, poisson, positive_poisson, tables
from oggbn.samplers.ops.cpu.lanes import (
    NARROW,
    WIDE,
    bitmask,
    compiled,
    count_bits,
    inlined,
    kernel,
    lane_numbers,
    lowest_bit,
    running_sum,
)
from oggbn.samplers.ops.cpu.memory import (
    address,
    fetch_add,
    load,
    offset,
    prefetch,
    replicate,
    scratch,
    store,
)
from oggbn.samplers.ops.cpu.stream import STREAM_SIZE, next_word
from oggbn.samplers.ops.cpu.tasks import WORKERS, claim_block
from oggbn.samplers.ops.laws import Law

BLOCK = 2048  # listed cells
MATRIX_BLOCK = 8192  # entries of a matrix
_GROUP = 64  # cells whose lane sums are computed together
_SUMS_SIZE, _CELLS_SIZE = _GROUP * NARROW, 3 * MATRIX_BLOCK
_AHEAD = 6  # cells between a prefetch and its use
_EVENTS = 256
_BULK = 64  # counts a community, above which binomial draws beat single picks
_FIRED, _GIVEN, _TABLES = (int(law) for law in Law)
_SELF_PAIR = len(Law)

# Pointers into one replicate. `shared` says that other threads add to the same counts.
Job = namedtuple("Job", "stream communities left right exposures by_row by_column by_community by_value shared")


@inlined
def _lane_sums(left: Any, right: Any, communities: int) -> Any:
    full = (communities - 1) // NARROW * NARROW
    every, last = lane_numbers(NARROW) < NARROW, lane_numbers(NARROW) < communities - full
    total = load(left, full, last) * load(right, full, last)
    for start in range(0, full, NARROW):
        total = total + load(left, start, every) * load(right, start, every)
    return running_sum(total)


@inlined
def _fraction(stream: Any) -> Any:
    """A float32 uniform that stays below 1."""
    return np.float32(next_word(stream) >> 8) * np.float32(2.0**-24)


@inlined
def _pick(job: Any, left: Any, right: Any, sums: Any) -> int:
    passed = load(sums, 0, lane_numbers(NARROW) < NARROW) <= _fraction(job.stream) * sums[NARROW - 1]
    first = min(count_bits(bitmask(passed)), min(NARROW, job.communities) - 1)
    rest = _fraction(job.stream) * (sums[first] - (sums[first - 1] if first else np.float32(0)))
    community = first
    # The bound is the same in every lane, which keeps the branch predictable.
    for start in range(0, (job.communities - 1) // NARROW * NARROW, NARROW):
        rest -= left[start + first] * right[start + first]
        community += NARROW * (rest >= 0)
    return community if community < job.communities else community - NARROW


@inlined
def _credit(job: Any, row: int, column: int, community: int, count: int) -> None:
    job.by_community[community] += count
    if job.shared:
        fetch_add(offset(job.by_row, row + community), count)
        fetch_add(offset(job.by_column, column + community), count)
    else:
        job.by_row[row + community] += count
        job.by_column[column + community] += count


@compiled
def _share_in_bulk(job: Any, row: int, column: int, count: int) -> None:
    weights = np.empty(job.communities)
    for community in range(job.communities):
        weights[community] = job.left[row + community] * job.right[column + community]
    totals = np.cumsum(weights)
    for community in range(job.communities - 1, 0, -1):
        taken = binomial(job.stream, count, weights[community] / totals[community]) if count else 0
        _credit(job, row, column, community, taken)
        count -= taken
    _credit(job, row, column, 0, count)


@inlined
def _draw_count(job: Any, law: int, value: int, rate: float) -> int:
    if law == _FIRED:
        own = positive_poisson(job.stream, rate * job.exposures[2 * value])
        lower = poisson(job.stream, rate * job.exposures[2 * value + 1]) if job.exposures[2 * value + 1] else 0
        job.by_value[2 * value] += own
        job.by_value[2 * value + 1] += lower
        return own + lower
    if law == _TABLES:
        return tables(job.stream, value, rate)
    if law == _SELF_PAIR:
        return poisson(job.stream, rate / 2)
    return value


@compiled
def _share_cells(job: Any, law: int, cells: Any, size: int, rates: Any) -> None:
    sums = scratch(_SUMS_SIZE, np.float32)
    owners, picks = scratch(_EVENTS, np.int32), scratch(_EVENTS, np.int32)
    width = job.communities
    for first in range(0, size, _GROUP):
        group, length = offset(cells, 3 * first), min(_GROUP, size - first)
        for cell in range(length):
            coming = cells[3 * min(first + cell + _AHEAD, size - 1) + 1] * width
            for start in range(0, width + NARROW - 1, NARROW):
                prefetch(offset(job.right, coming + start))
            left, right = offset(job.left, group[3 * cell] * width), offset(job.right, group[3 * cell + 1] * width)
            store(sums, cell * NARROW, lane_numbers(NARROW) < NARROW, _lane_sums(left, right, width))
        events = 0
        for cell in range(length):
            rate, value = sums[cell * NARROW + NARROW - 1], np.int64(group[3 * cell + 2])
            rates[first + cell] = rate
            count = _draw_count(job, law, value, np.float64(rate)) if value > 0 else 0
            if count > _BULK * width:
                _share_in_bulk(job, group[3 * cell] * width, group[3 * cell + 1] * width, count)
                count = 0
            while count > 0:
                owners[events] = cell
                events, count = events + 1, count - 1
                if events == _EVENTS:
                    _place_events(job, group, sums, owners, picks, events)
                    events = 0
        _place_events(job, group, sums, owners, picks, events)


@compiled
def _place_events(job: Any, cells: Any, sums: Any, owners: Any, picks: Any, events: int) -> None:
    width = job.communities
    for event in range(events):
        cell = owners[event]
        row, column = cells[3 * cell] * width, cells[3 * cell + 1] * width
        picks[event] = _pick(job, offset(job.left, row), offset(job.right, column), offset(sums, cell * NARROW))
        prefetch(offset(job.by_column, column + picks[event]))
    for event in range(events):
        cell = owners[event]
        _credit(job, cells[3 * cell] * width, cells[3 * cell + 1] * width, picks[event], 1)


@inlined
def _list_cell(cells: Any, index: int, row: int, column: int, value: int) -> None:
    cells[3 * index], cells[3 * index + 1], cells[3 * index + 2] = row, column, value


@inlined
def _list_nonzeros(matrix: Any, columns: int, start: int, stop: int, cells: Any) -> int:
    size = 0
    for row in range(start // columns, (stop - 1) // columns + 1):
        origin = row * columns
        end = min(stop, origin + columns)
        for place in range(max(start, origin), end, WIDE):
            mask = bitmask(load(matrix, place, lane_numbers(WIDE) < end - place) > 0)
            while mask:
                index = place + lowest_bit(mask)
                _list_cell(cells, size, row, index - origin, matrix[index])
                size, mask = size + 1, mask & mask - 1
    return size


@inlined
def _flush(local: Any, total: Any) -> None:
    for index in range(len(local)):
        if local[index]:
            fetch_add(offset(total, index), local[index])
            local[index] = 0


@kernel
def allocate_kernel(
    queue: Any,
    keys: Any,
    source: Any,
    left: Any,
    right: Any,
    exposures: Any,
    by_row: Any,
    by_column: Any,
    by_community: Any,
    by_value: Any,
    rates: Any,
    law: int,
    dense: bool,
) -> None:
    """`source` lists cells or, if `dense`, is their matrix. Blocks past its end are the self pairs."""
    stream, listed = scratch(STREAM_SIZE, np.uint32), scratch(_CELLS_SIZE, np.int32)
    unread_rates = scratch(MATRIX_BLOCK, np.float32)
    communities, values = np.zeros(left.shape[2], np.int32), np.zeros(2 * exposures.shape[1], np.int32)
    size, step = (source.shape[1] * source.shape[2], MATRIX_BLOCK) if dense else (source.shape[1], BLOCK)
    while True:
        batch, block = claim_block(queue, keys, stream)
        if batch >= len(by_row):
            return
        job = Job(
            stream,
            len(communities),
            replicate(left, batch),
            replicate(right, batch),
            replicate(exposures, batch),
            replicate(by_row, batch),
            replicate(by_column, batch),
            address(communities),
            address(values),
            queue[WORKERS] > 1,
        )
        start, cells = block * step, replicate(source, batch)
        stop = min(start + step, size)
        if start >= size:
            first = (start - size) // BLOCK * BLOCK
            users = min(BLOCK, left.shape[1] - first)
            for index in range(users):
                _list_cell(listed, index, first + index, first + index, 1)
            _share_cells(job, np.int64(_SELF_PAIR), listed, users, unread_rates)
        elif dense:
            _share_cells(job, law, listed, _list_nonzeros(cells, source.shape[2], start, stop, listed), unread_rates)
        else:
            _share_cells(job, law, offset(cells, 3 * start), stop - start, offset(replicate(rates, batch), start))
        _flush(communities, replicate(by_community, batch))
        _flush(values, replicate(by_value, batch))

"""How threads share a kernel's work: each claims the next block from one counter."""

from typing import Any

from oggbn.samplers.ops.cpu.lanes import compiled
from oggbn.samplers.ops.cpu.memory import address, fetch_add
from oggbn.samplers.ops.cpu.stream import open_stream

# The fields of a queue: the counter, blocks in a replicate, the call's number in its sweep, threads at work.
NEXT, BLOCKS, CALL, WORKERS = range(4)


@compiled
def claim_block(queue: Any) -> tuple[int, int]:
    """The next (replicate, block). The replicate is past the last when all is done."""
    task = fetch_add(address(queue), 1)
    return task // queue[BLOCKS], task % queue[BLOCKS]


@compiled
def claim_random_block(queue: Any, keys: Any, stream: Any) -> tuple[int, int]:
    """`claim_block`, with `stream` opened for that block."""
    batch, block = claim_block(queue)
    key = keys[batch % len(keys)]
    open_stream(stream, (key[0], key[1], key[2]), queue[CALL], block)
    return batch, block

"""The CPU back end: Numba kernels that a jitted sweep calls on XLA's own buffers."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np
from jax import Array
from jax.experimental.buffer_callback import buffer_callback

from oggbn.samplers.ops.base import Ops
from oggbn.samplers.ops.cpu import allocate, discrete, gamma
from oggbn.samplers.ops.laws import Counts, Law

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

_TASKS_A_THREAD = 4  # with fewer, waking a thread costs more than it saves
# Numba's own pool can abort when two chains enter it at once.
_POOL = ThreadPoolExecutor(CORES, thread_name_prefix="oggbn")


def _flatten_batch(buffer: Any, rank: int, batch: tuple[int, ...]) -> np.ndarray:
    """The buffer with one leading axis of replicates, of length 1 if they all share it."""
    array = np.asarray(buffer)
    core = array.shape[array.ndim - rank :]
    replicates = math.prod(array.shape[: array.ndim - rank])
    if replicates not in (1, math.prod(batch)):
        replicates, array = math.prod(batch), np.ascontiguousarray(np.broadcast_to(array, batch + core))
    return array.reshape(replicates, *core)


def _read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles a kernel again for each mix of writable and read-only arguments."""
    array.flags.writeable = False
    return array


class NumbaOps(Ops):
    def __init__(self, key: Array, threads: int = CORES) -> None:
        super().__init__(key)
        self.threads = threads
        self._words = jax.random.bits(key, (3,), jnp.uint32)

    def gamma(self, shape: Array) -> Array:
        return self._elementwise(gamma.gamma_kernel, gamma.BLOCK, shape, jnp.float32)

    def poisson(self, rate: Array) -> Array:
        return self._elementwise(discrete.poisson_kernel, discrete.BLOCK, rate, jnp.int32)

    def allocate(
        self, cells: Array, left: Array, right: Array, law: Law, exposures: Array, self_pairs: bool = False
    ) -> Counts:
        blocks = math.ceil(len(cells) / allocate.BLOCK) + self_pairs * math.ceil(len(left) / allocate.BLOCK)
        return self._allocate(blocks, cells, left, right, law, exposures, dense=False)

    def allocate_matrix(self, values: Array, left: Array, right: Array, law: Law) -> Counts:
        blocks = math.ceil(values.size / allocate.MATRIX_BLOCK)
        return self._allocate(blocks, values, left, right, law, jnp.zeros((1, 2)), dense=True)

    def _elementwise(self, kernel: Callable, block: int, parameter: Array, dtype: Any) -> Array:
        flat = jnp.ravel(parameter).astype(jnp.float32)
        outputs = [jax.ShapeDtypeStruct(flat.shape, dtype)]
        return self._call(kernel, math.ceil(flat.size / block), [flat], outputs)[0].reshape(jnp.shape(parameter))

    def _allocate(
        self, blocks: int, source: Array, left: Array, right: Array, law: Law, exposures: Array, dense: bool
    ) -> Counts:
        inputs = [jnp.asarray(source, jnp.int32), *(jnp.asarray(x, jnp.float32) for x in (left, right, exposures))]
        sums = [jax.ShapeDtypeStruct(x, jnp.int32) for x in (left.shape, right.shape, left.shape[1:], exposures.shape)]
        rates = jax.ShapeDtypeStruct((0 if dense else len(source),), jnp.float32)
        return Counts(
            *self._call(allocate.allocate_kernel, blocks, inputs, [*sums, rates], (int(law), dense), zeroed=4)
        )

    def _call(
        self, kernel: Callable, blocks: int, inputs: list, outputs: list, options: tuple = (), zeroed: int = 0
    ) -> list[Array]:
        """Run `kernel` over all blocks of all replicates. The first `zeroed` outputs start at 0."""
        inputs = [self._words, *inputs]
        ranks, call, threads = [x.ndim for x in inputs], self.next_call(), self.threads

        # No JAX in here: it can deadlock.
        def run(_: Any, results: list, *arguments: Any) -> None:
            batch = results[0].shape[: results[0].ndim - outputs[0].ndim]
            read = [_read_only(_flatten_batch(x, rank, batch)) for x, rank in zip(arguments, ranks, strict=True)]
            written = [_flatten_batch(x, like.ndim, batch) for x, like in zip(results, outputs, strict=True)]
            for array in written[:zeroed]:
                array.view(np.uint8).fill(0)
            if not blocks:
                return
            workers = max(1, min(threads, blocks * math.prod(batch) // _TASKS_A_THREAD))
            work = (np.array([0, blocks, call, workers], np.int64), *read, *written, *options)
            helpers = [_POOL.submit(kernel, *work) for _ in range(workers - 1)]
            try:
                kernel(*work)
            finally:
                for helper in helpers:
                    if not helper.cancel():
                        helper.result()

        return buffer_callback(run, outputs, vmap_method="expand_dims")(*inputs)

"""Run chains in bounded memory: running means, small traces and a few draws are all that is kept."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from threading import Event, Lock
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from oggbn.samplers.em import estimate_thresholds
from oggbn.samplers.ops import Backend
from oggbn.samplers.start import starting_point
from oggbn.samplers.sweep import sweep
from oggbn.samplers.target import Target
from oggbn.samplers.traces import summarise

# Sweeps run in segments. Long ones spread the cost of XLA's fresh buffers; short ones answer Ctrl-C.
_LONGEST_SEGMENT = 100
_ENTRIES_A_SEGMENT = 200_000_000


@dataclass(frozen=True)
class Schedule:
    chains: int
    warmup: int
    sweeps: int
    draws: int

    def draw_sweeps(self) -> list[int]:
        """After how many sweeps each draw is kept. The last is the chain's final state."""
        return [self.warmup + self.sweeps * (draw + 1) // self.draws for draw in range(self.draws)]


class Run(NamedTuple):
    means: dict[str, np.ndarray]  # rows × chains × communities, so that all chains' factors lie side by side
    traces: dict[str, np.ndarray]  # chains × (warm-up and sweeps) × ...
    draws: dict[str, np.ndarray]  # chains × draws × ...


def chains_at_once(chains: int, backend: Backend) -> int:
    return min(chains, backend.threads) if backend.name == "numba" else 1


def run_chains(
    key: Array, target: Target, backend: Backend, schedule: Schedule, em: bool, on_progress: Callable[[int], Any]
) -> Run:
    """A core for each chain beats all cores on one, so chains share cores only when there are spare ones."""
    shapes = dict(target.shapes)
    factors = {name: shape for name, shape in shapes.items() if name.startswith(("theta", "phi"))}
    entries = sum(map(np.prod, factors.values())) + 20 * len(target.ratings)
    segment = int(np.clip(_ENTRIES_A_SEGMENT // entries, 10, _LONGEST_SEGMENT))

    target, frozen = jax.device_put(target), {}
    em_key, chains_key = jax.random.split(key)
    if em:
        em_stops = [*range(segment, schedule.warmup, segment), schedule.warmup]
        frozen["delta"] = np.asarray(estimate_thresholds(em_key, target, backend, em_stops, on_progress))
        target = target.with_frozen_thresholds()
    workers = chains_at_once(schedule.chains, backend)
    backend = replace(backend, threads=-(-backend.threads // workers))

    def start(chain: int) -> tuple[Array, dict[str, Array]]:
        chain_key = jax.random.fold_in(chains_key, chain)
        return chain_key, {**starting_point(jax.random.fold_in(chain_key, 0), target, backend), **frozen}

    run = Run(
        {name: np.empty((rows, schedule.chains, columns), np.float32) for name, (rows, columns) in factors.items()},
        {},
        {name: np.empty((schedule.chains, schedule.draws, *shape), np.float32) for name, shape in shapes.items()},
    )
    total, kept = schedule.warmup + schedule.sweeps, schedule.draw_sweeps()
    stops = sorted({*range(segment, total, segment), *kept, total})
    cancelled, compiling = Event(), Lock()

    def run_chain(chain: int) -> dict[str, np.ndarray]:
        with compiling:  # or each thread would compile the same programs
            chain_key, latent = start(chain)
            carry = (latent, {name: jnp.zeros(shape, jnp.float32) for name, shape in factors.items()})
            carry, _ = jax.block_until_ready(_advance(carry, chain_key, target, backend, 0, 0, schedule.warmup))
        pieces = []
        for done, stop in pairwise([0, *stops]):
            if cancelled.is_set():
                return {}
            carry, traces = _advance(carry, chain_key, target, backend, done, stop, schedule.warmup)
            pieces.append({name: np.array(values)[: stop - done] for name, values in traces.items()})
            if stop in kept:
                for name, values in carry[0].items():
                    run.draws[name][chain, kept.index(stop)] = values
            on_progress(stop - done)
        for name, values in carry[1].items():
            run.means[name][:, chain] = values
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    with ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(run_chain, chain) for chain in range(schedule.chains)]
        try:
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    traces = [future.result() for future in futures]
    return run._replace(traces={name: np.stack([chain[name] for chain in traces]) for name in traces[0]})


@partial(jax.jit, static_argnames="backend", donate_argnames="carry")
def _advance(
    carry: tuple, key: Array, target: Target, backend: Backend, done: int, stop: int, warmup: int
) -> tuple[tuple, dict[str, Array]]:
    @jax.jit  # so that finding the traces' shapes does not trace the sweep a second time
    def step(carry: tuple, number: Array) -> tuple[tuple, dict[str, Array]]:
        latent, means = carry
        state = target.state(latent)
        ops = backend.ops(jax.random.fold_in(key, number + 1))
        after, report = sweep(ops, state, target)
        weight = 1 / jnp.maximum(number + 1 - warmup, 1)
        means = {name: (1 - weight) * mean + weight * report.means[name] for name, mean in means.items()}
        carry = jax.tree.map(lambda x: x.astype(jnp.float32), (target.latent(after), means))
        return carry, summarise(ops, state, report, target)

    def record(number: Array, both: tuple) -> tuple:
        carry, line = step(both[0], number.astype(jnp.int32))
        return carry, jax.tree.map(lambda lines, value: lines.at[number - done].set(value), both[1], line)

    lines = jax.tree.map(
        lambda line: jnp.zeros((_LONGEST_SEGMENT, *line.shape), line.dtype), step.eval_shape(carry, jnp.int32(0))[1]
    )
    return lax.fori_loop(done, stop, record, (carry, lines))

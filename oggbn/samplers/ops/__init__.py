"""The sweep's hot operations, once in Numba for CPUs and once in JAX for everything else."""

from dataclasses import dataclass

import jax
from jax import Array

from oggbn.errors import InputError
from oggbn.samplers.ops.base import Ops
from oggbn.samplers.ops.bridge import CORES
from oggbn.samplers.ops.laws import Counts, Law
from oggbn.samplers.ops.portable import JaxOps
from oggbn.samplers.ops.tuned import NumbaOps

__all__ = ["CORES", "Backend", "Counts", "Law", "Ops"]


@dataclass(frozen=True)
class Backend:
    """Which version of the operations runs, and on how many threads if it is Numba's."""

    name: str
    threads: int

    @classmethod
    def choose(cls, name: str = "auto", threads: int = CORES) -> "Backend":
        on_cpu = jax.default_backend() == "cpu"
        if name not in ("auto", "numba", "jax"):
            raise InputError(f"backend must be 'auto', 'numba' or 'jax', not {name!r}.")
        if name == "numba" and not on_cpu:
            raise InputError("The numba backend needs JAX on the CPU: set JAX_PLATFORMS=cpu, or use backend 'jax'.")
        return cls("numba" if on_cpu and name != "jax" else "jax", threads)

    def ops(self, key: Array) -> Ops:
        return NumbaOps(key, self.threads) if self.name == "numba" else JaxOps(key)

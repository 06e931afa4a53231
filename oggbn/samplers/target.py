"""What a sweep needs to know of a model: its data, priors and form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import jax

from oggbn.samplers.state import State


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Target:
    ratings: Any
    graphs: tuple[Any, ...]  # each layer's links, or None
    priors: State  # the parameters of each site's prior; None where the value is a constant
    constants: dict[str, Any]
    rating_law: type = field(metadata={"static": True})
    link_laws: tuple[Any, ...] = field(metadata={"static": True})
    shapes: tuple[tuple[str, tuple[int, ...]], ...] = field(metadata={"static": True})  # of the latent sites

    def state(self, latent: Mapping[str, Any]) -> State:
        return State.from_sites({**latent, **self.constants}, len(self.graphs))

    def latent(self, state: State) -> dict[str, Any]:
        sites = state.sites()
        return {name: sites[name] for name, _ in self.shapes}

    def with_frozen_thresholds(self) -> "Target":
        """Sweeps then leave Δ where it is."""
        return replace(self, priors=self.priors._replace(delta=None))

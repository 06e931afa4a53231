"""The conjugate Gibbs sampler: a NumPyro kernel and a bounded-memory driver over one sweep."""

from oggbn.samplers.kernel import Gibbs, GibbsState

__all__ = ["Gibbs", "GibbsState"]

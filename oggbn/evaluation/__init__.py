"""Held-out ranking metrics, and the popularity baseline."""

from oggbn.evaluation.holdout import hold_out
from oggbn.evaluation.metrics import ranking_scores
from oggbn.evaluation.popularity import most_popular

__all__ = ["hold_out", "most_popular", "ranking_scores"]

"""NDCG and hit ratio of top-N lists."""

import numpy as np
import pandas as pd

from oggbn.data import as_ids
from oggbn.errors import InputError


def ranking_scores(recommendations: pd.DataFrame, relevant: pd.DataFrame, n: int = 100) -> dict[str, float]:
    """Means over the users in `relevant` (rows of user and item), so that a user without a list scores 0.

    Gains are binary. The hit ratio is hits / min(n, relevant items).
    """
    if relevant.empty:
        raise InputError("There are no relevant items to score against.")
    wanted = _with_text_ids(relevant[["user", "item"]]).drop_duplicates()
    lists = _with_text_ids(recommendations[recommendations["rank"] <= n])
    if lists.duplicated(["user", "item"]).any():
        raise InputError("A user's list names an item twice.")
    hits = lists.merge(wanted, on=["user", "item"])
    possible = wanted["user"].value_counts().clip(upper=n)
    best = pd.Series(np.cumsum(1 / np.log2(np.arange(n) + 2))[possible - 1], possible.index)
    return {
        "ndcg": float((1 / np.log2(hits["rank"] + 1) / hits["user"].map(best)).sum() / len(possible)),
        "hr": float((1 / hits["user"].map(possible)).sum() / len(possible)),
    }


def _with_text_ids(table: pd.DataFrame) -> pd.DataFrame:
    """So that 7, 7.0 and "7" match, as they do everywhere else."""
    return table.assign(**{name: as_ids(table[name]).astype(str) for name in ("user", "item")})

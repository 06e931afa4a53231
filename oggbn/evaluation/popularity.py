"""The baseline that ignores who is asking."""

import numpy as np
import pandas as pd

from oggbn.data import Data
from oggbn.recommend.ranking import top_items


def most_popular(data: Data, n: int = 10) -> pd.DataFrame:
    """Each user's `n` most rated unseen items, as rows of user, item, rank and score."""
    counts = np.bincount(data.ratings[:, 1], minlength=len(data.items)).astype(np.float32)
    everyone = np.arange(len(data.users))
    users, items, ranks, scores = top_items(
        everyone, np.ones((len(everyone), 1), np.float32), counts[:, None], data.ratings, n
    )
    return pd.DataFrame(
        {"user": data.users.values[users], "item": data.items.values[items], "rank": ranks, "score": scores}
    )

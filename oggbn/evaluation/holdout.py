"""A random split of the ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oggbn.data import Data
from oggbn.errors import InputError


def hold_out(data: Data, share: float = 0.2, seed: int = 0) -> tuple[Data, pd.DataFrame]:
    """The data without a random share of its ratings, and those as rows of user, item and level."""
    if not 0 < share < 1:
        raise InputError(f"share must lie between 0 and 1, not {share}.")
    held = np.random.default_rng(seed).random(len(data.ratings)) < share
    users, items, levels = data.ratings[held].T
    table = pd.DataFrame({"user": data.users.values[users], "item": data.items.values[items], "level": levels})
    return replace(data, ratings=data.ratings[~held]), table

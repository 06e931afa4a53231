"""Reading back what split.py wrote."""

from pathlib import Path

import pandas as pd

import oggbn


def read_split(folder: Path) -> oggbn.Data:
    links = folder / "links.csv"
    return oggbn.read(pd.read_csv(folder / "train.csv"), pd.read_csv(links) if links.exists() else None)

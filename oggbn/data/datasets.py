"""Five public data sets, read from a local folder as their publishers ship them. Nothing is downloaded."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from oggbn.data.columns import open_columns
from oggbn.data.dataset import Data
from oggbn.data.layouts import LINKS, RATINGS, Layout
from oggbn.data.numbers import read_numbers
from oggbn.data.reading import read
from oggbn.data.table import counted
from oggbn.errors import InputError


@dataclass(frozen=True)
class DataSet:
    """File names within the data set's own folder, and how to read them."""

    ratings: str
    links: str | None = None
    titles: str | None = None
    columns: tuple[int, int, int] = (1, 2, 3)  # of user, item and rating
    edges: tuple[int, ...] | None = None


DATA_SETS = {
    "ciao": DataSet("rating.mat", "trustnetwork.mat", columns=(1, 2, 4)),
    "epinions": DataSet("ratings_data.txt", "trust_data.txt"),
    "filmtrust": DataSet("ratings.txt", "trust.txt"),
    "lastfm": DataSet("user_artists.dat", "user_friends.dat", "artists.dat", edges=(1, 50, 150, 400, 1000)),
    "movielens": DataSet("ratings.csv", titles="movies.csv"),
}


class Frames(NamedTuple):
    ratings: pd.DataFrame  # user, item, rating
    links: pd.DataFrame | None  # user, friend


def load(name: str, folder: str | os.PathLike[str]) -> Data:
    """The data set in the subfolder `name` of `folder`."""
    ratings, links = frames(name, folder)
    known = DATA_SETS[name]
    titles = _find(name, folder, known.titles) if known.titles else None
    # Ciao's scale is 1 to 5, and it writes a missing rating as 0.
    unrated = ratings["rating"] == 0
    data = read(ratings[~unrated], links, items=titles, edges=known.edges)
    if not unrated.any():
        return data
    return replace(data, notes=(f"Dropped {counted(unrated.sum(), 'rating')} of 0, outside the scale.", *data.notes))


def frames(name: str, folder: str | os.PathLike[str]) -> Frames:
    """The published rows in their order, with nothing merged, dropped or quantised."""
    if name not in DATA_SETS:
        raise InputError(f"There is no data set {name!r}. Choose one of {', '.join(DATA_SETS)}.")
    known = DATA_SETS[name]
    ratings = _frame(_find(name, folder, known.ratings), RATINGS, known.columns)
    return Frames(ratings, _frame(_find(name, folder, known.links), LINKS, (1, 2)) if known.links else None)


def _find(name: str, folder: str | os.PathLike[str], file: str) -> Path:
    path = Path(folder, name, file)
    for candidate in path, path.with_name(f"{file}.gz"):
        if candidate.is_file():
            return candidate
    raise InputError(f"{path}: no such file. Download the {name} data set and unpack it into {path.parent}.")


def _frame(path: Path, layout: Layout, columns: tuple[int, ...]) -> pd.DataFrame:
    source = _matlab_frame(path) if path.suffix == ".mat" else path
    table, found = open_columns(source, layout, columns, "utf-8", [])
    if not len(table):
        raise InputError(f"{path}: it is empty. Download it again.")
    cells = {}
    for role, column in zip(layout.roles, found, strict=False):
        if role == "rating":
            cells[role] = read_numbers(table, column, role, "Download the data set again.")
        else:
            codes, ids = table.ids(column, role)
            cells[role] = ids[codes]
    return pd.DataFrame(cells)


def _matlab_frame(path: Path) -> pd.DataFrame:
    try:
        return pd.DataFrame(loadmat(path)[path.stem])
    except (MatReadError, OSError, ValueError, KeyError, IndexError) as error:
        raise InputError(f"{path}: cannot read the matrix {path.stem!r} ({error}). Download it again.") from None

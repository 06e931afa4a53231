"""`oggbn recommend`."""

from pathlib import Path
from typing import Any

import oggbn
from oggbn.cli.output import check_destination, defuse_formulas, note, write_csv
from oggbn.data import read_users
from oggbn.errors import InputError, whole_number

_OTHER_FORMATS = {".bz2", ".gz", ".json", ".nc", ".parquet", ".tar", ".tsv", ".xls", ".xlsx", ".xz", ".zip", ".zst"}


def run(
    model: str,
    user: Any = None,
    users: str | None = None,
    top: int = 10,
    out: str | None = None,
    basis: bool = False,
    raw_ids: bool = False,
    encoding: str = "utf-8",
) -> None:
    whole_number("--top", top, 1)
    if out is not None:
        check_destination(out, model, users)
        if Path(out).suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"{out}: recommendations are written as plain CSV. End the name in .csv.")
    wanted = user if users is None else read_users(users, encoding)
    table = oggbn.load(model).recommend(wanted, top)
    if strangers := table.loc[table["basis"] == "population", "user"].nunique():
        note(f"Users with no ratings or links in the model, who got the population's list: {strangers:,}.")
    if not basis:
        table = table.drop(columns="basis")
    write_csv(table if raw_ids else defuse_formulas(table, ["user", "item"]), out)

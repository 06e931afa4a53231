"""Where results and notes go, and in what form."""

import sys

import pandas as pd

from oggbn.data.paths import local_path
from oggbn.errors import InputError
from oggbn.recommend.files import replacing, writable

# A spreadsheet runs such a cell as a formula, unless it is a plain number.
_FORMULA = r"(?![+-][0-9]+(?:\.[0-9]+)?\Z)(?:\s*[=+\-@]|[\t\r])"


def note(text: str) -> None:
    print(text, file=sys.stderr)


def check_destination(out: str, *inputs: str | None) -> None:
    """Fail before the work and not after it."""
    target = writable(out)
    for source in map(local_path, filter(None, inputs)):
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{out}: this is also an input, and would be overwritten. Choose another --out.")


def defuse_formulas(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    for column in columns:
        if not pd.api.types.is_integer_dtype(table[column]):
            texts = table[column].astype(object)
            distinct = pd.Series(texts.unique(), dtype=object)
            risky = distinct[distinct.str.match(_FORMULA).astype(bool)]
            if len(risky):
                table = table.assign(**{column: texts.mask(texts.isin(risky), "'" + texts)})
                note(
                    f"Put ' before {len(risky):,} {column} ids that a spreadsheet would run. --raw-ids leaves them be."
                )
    return table


def write_csv(table: pd.DataFrame, out: str | None) -> None:
    if out is None:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    with replacing(out) as draft:
        table.to_csv(draft, index=False, lineterminator="\n")

"""Delimited text and Parquet files, through DuckDB.

DuckDB only ever sees a UTF-8 copy under a name of ours, so it cannot take a path for a pattern or an address.
Its sniffer proposes a dialect. The file is then read strictly, so that no row is padded or dropped.
"""

import bz2
import gzip
import lzma
import os
import re
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from oggbn.data.table import Table, counted
from oggbn.errors import InputError

_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_LITERAL = "header=false, comment='', hive_partitioning=false, max_line_size=10000000"
_SAMPLE_LINES = 2000


def read_file(path: str | os.PathLike[str], encoding: str, notes: list[str]) -> Table:
    name = os.fspath(path)
    content = _content(name)
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=_OFFLINE) as database:
        copy = Path(folder) / "table"
        try:
            database.execute("SET enable_progress_bar = false")
            if content[:4] == b"PAR1" and b"\0" in content:
                copy.write_bytes(content)
                frame = database.execute("FROM read_parquet(?, hive_partitioning=false)", [str(copy)]).df()
                return Table(name, frame, tuple(frame.columns), lambda row: f"row {row + 1}")
            return _read_text(database, copy, name, _decode(content, name, encoding), notes)
        except (duckdb.Error, OSError) as error:
            cause = str(error).splitlines()[0].replace(str(copy), name)
            raise InputError(f"{name}: cannot be read as a table ({cause}). Export it again as CSV.") from None


def _content(name: str) -> bytes:
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path.expanduser raises on a name such as "~old.csv")
    if path.is_dir():
        raise InputError(f"{name}: this is a directory. Name a file in it.")
    try:
        return _DECOMPRESS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Give the path of one local file.") from None
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name}: cannot be read ({error}). Check that the file is whole and readable.") from None


def _decode(content: bytes, name: str, encoding: str) -> str:
    advice = "Name its encoding (such as cp1252 or utf-16) or, if it is a workbook or an archive, export it as CSV."
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is unknown. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}: line {line} is not {encoding} text. {advice}") from None
    if "\0" in text:
        raise InputError(f"{name}: this is not {encoding} text. {advice}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read_text(database: duckdb.DuckDBPyConnection, copy: Path, name: str, text: str, notes: list[str]) -> Table:
    if not text.strip():
        return Table(name, pd.DataFrame(), None, str)
    text = re.sub(r"\n[ \t]+(?=\n)", "\n", f"\n{text}\n")[1:]
    separator, skip, width = _sniff(database, copy, text)
    if separator == " ":
        text = _single_spaced(text)
    body = text.split("\n", skip)[-1]
    copy.write_bytes(body.encode())
    frame, fault = _parse(database, copy, separator, width, quote='"')
    if fault and separator in ("\t", "::") and not body.startswith('"'):
        # Writers of these formats seldom quote, so a quote that opens no proper field is part of the value.
        frame, fault = _parse(database, copy, separator, width, quote="")
    if fault:
        line, kind = fault
        cause = (
            "has an unmatched quote"
            if "QUOTE" in kind
            else f"does not have the {counted(width, 'field')} of the others"
        )
        raise InputError(
            f"{name}: line {line + skip} {cause}. Mend or remove it; a value that holds the separator "
            f"{separator!r} goes in double quotes."
        )
    frame = frame.apply(_trimmed) if len(frame) else frame

    @cache
    def filled_lines() -> list[int]:
        return [number for number, line in enumerate(body.split("\n"), skip + 1) if line or width == 1]

    spanning = '"' in body and any("\n" in value for column in frame for value in frame[column].cat.categories)
    if spanning:
        notes.append(f"{name}: some quoted values run over several lines.")
    place = (lambda row: f"row {row + 1}") if spanning else (lambda row: f"line {filled_lines()[row]}")
    preamble = skip if text[: len(text) - len(body)].strip() else 0
    table = Table(name, frame, None, place, is_text=True, preamble=preamble)
    return table.keeping((frame != "").any(axis=1).to_numpy())


def _sniff(database: duckdb.DuckDBPyConnection, copy: Path, text: str) -> tuple[str, int, int]:
    """The separator, the number of lines above the table, and the number of columns."""
    lines = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    sample = "\n".join(lines)
    query = (
        f"SELECT Delimiter, SkipRows, len(Columns) FROM sniff_csv(?, {_LITERAL}, all_varchar=true, ignore_errors=true"
    )
    # The sniffer tries comma, semicolon, tab and bar by itself, and the other two only when told.
    for option, content in ("", sample), (", delim='::'", sample), (", delim=' '", _single_spaced(sample)):
        copy.write_bytes(content.encode())
        separator, skip, width = database.execute(f"{query}{option})", [str(copy)]).fetchall()[0]
        if width > 1:
            return separator, skip, width
    return ",", 0, 1


def _parse(
    database: duckdb.DuckDBPyConnection, copy: Path, separator: str, width: int, quote: str
) -> tuple[pd.DataFrame, tuple[int, str] | None]:
    """The rows, and the line and kind of the first fault."""
    database.execute("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
    columns = {f"c{column}": "VARCHAR" for column in range(width)}
    cells = database.execute(
        f"SELECT coalesce(COLUMNS(*), '') FROM read_csv($1, {_LITERAL}, auto_detect=false, columns={columns}, "
        "delim=$2, quote=$3, escape=$3, store_rejects=true)",
        [str(copy), separator, quote],
    ).fetchnumpy()
    fault = database.execute("SELECT line, error_type FROM reject_errors ORDER BY line LIMIT 1").fetchone()
    return pd.DataFrame(dict(enumerate(cells.values())), dtype=object), fault


def _single_spaced(text: str) -> str:
    return re.sub(" {2,}", " ", text).replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _trimmed(column: pd.Series) -> pd.Series:
    """Without the blanks around cells, and categorical, so that later steps meet each value once."""
    codes, values = pd.factorize(column)
    merged, values = pd.factorize(np.array([value.strip() for value in values], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], pd.Index(values, dtype=object)))

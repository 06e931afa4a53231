"""Whether the first row of a text file is a header.

A general sniffer goes by types alone, and so takes the first of a file's text ids for a header. Here the names and the
ids themselves are evidence too.
"""

from dataclasses import replace

import numpy as np

from oggbn.data.layouts import Layout, plain
from oggbn.data.numbers import as_number, as_numbers, is_missing
from oggbn.data.table import Table, counted, listed


def split_header(table: Table, layout: Layout, columns: list[str] | None, notes: list[str]) -> Table:
    """The table with its header, if it has one, moved out of the rows."""
    if not table.is_text or not len(table):
        return table
    first = tuple(table.frame.iloc[0])
    place = table.place(table.frame.index[0])
    repeats = (table.frame == first).all(axis=1).to_numpy()
    body = table.keeping(~repeats)
    named = _names_the_columns(first, layout, columns)
    is_header = named or _differs_from_body(first, body, layout)
    if is_header is None and columns is None:
        raise table.error(
            f"{place} ({listed(first)}) could be a header or data. Use the header {layout.usage!r}."
            + (f" Or: {layout.advice} Positions mean that it is data." if layout.argument else "")
        )
    if table.preamble:
        # Lines above a row of data may be data themselves.
        if not named and not (is_header and columns):
            raise table.error(
                f"the text above {place} does not have the {counted(table.width, 'field')} of the rows below. "
                f"Mend or remove it, or put the header {layout.usage!r} right above the rows."
            )
        notes.append(f"{table.name}: skipped {counted(table.preamble, 'line')} above the header.")
    if is_header is None:
        notes.append(f"{table.name}: took {place} ({listed(first)}) for data.")
    elif is_header and not named:
        notes.append(f"{table.name}: took {place} ({listed(first)}) for a header.")
    if not is_header:
        return table
    if repeats.sum() > 1:
        notes.append(f"{table.name}: dropped {counted(repeats.sum() - 1, 'repeat')} of the header.")
    return replace(body, header=first)


def _names_the_columns(first: tuple[str, ...], layout: Layout, columns: list[str] | None) -> bool:
    cells = set(map(plain, first))
    if names := [plain(column) for column in columns or () if not column.isdecimal()]:
        return cells.issuperset(names)
    return all(cells.intersection(aliases) for aliases in list(layout.roles.values())[: layout.required])


def _differs_from_body(first: tuple[str, ...], body: Table, layout: Layout) -> bool | None:
    """True for a header, False for data, None if nothing tells."""
    values = [body.distinct(column)[1] for column in range(body.width)]
    if first == tuple(map(str, range(len(first)))) and len(body) and np.isnan(as_numbers(values[0][:100])).all():
        return True  # pandas numbers the columns that have no name.
    if any(np.isfinite(as_number(cell)) for cell in first):
        return False
    if any(cell in others for cell in first[:2] if cell for others in values[:2]):
        return False
    known = {name for aliases in layout.roles.values() for name in aliases}
    if known.intersection(map(plain, first)):
        return True
    numeric = [len(others) > 0 and np.isfinite(as_numbers(others[:100])).all() for others in values]
    over_numbers = [cell for cell, is_numeric in zip(first, numeric, strict=True) if is_numeric]
    if over_numbers and len(first) > 1:
        return not all(map(is_missing, over_numbers))
    if any(_alike(cell, others[:100]) for cell, others in zip(first, values, strict=True)):
        return False
    return None


def _alike(cell: str, others: np.ndarray) -> bool:
    """Whether a cell is a code like those below it, as u17 or a UUID is."""
    coded = [text for text in (cell, *others) if any(map(str.isdigit, text)) or "@" in text]
    return len(coded) == len(others) + 1

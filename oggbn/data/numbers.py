"""Numbers as people write them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oggbn.data.table import FILL_IN, Table, listed

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?"}
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}\b.*|\d{4}-\d\d-\d\dT.*")


def as_number(value: Any) -> float:
    """The value as a float, or NaN."""
    if isinstance(value, str):
        value = value.strip().replace("−", "-")
        if "_" in value:  # Python reads 1_0 as 10.
            return np.nan
        if _DECIMAL_COMMA.fullmatch(value):
            value = value.replace(",", ".")
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def as_numbers(values: Any) -> NDArray[np.float64]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(np.float64)
    return np.array([as_number(value) for value in values], np.float64)


def is_missing(value: Any) -> bool:
    return value.strip().lower() in _MISSING if isinstance(value, str) else pd.isna(value) is True


def read_numbers(table: Table, column: int, role: str, advice: str) -> NDArray[np.float64]:
    """A column of finite numbers. `advice` says what to do about words in it."""
    codes, values = table.distinct(column)
    numbers = as_numbers(values) if values.dtype.kind not in "mM" else np.full(len(values), np.nan)
    words = np.isnan(numbers)
    words[words] = [not is_missing(value) for value in values[words]]
    empty = ~np.isfinite(numbers) & ~words
    table.refuse(empty[codes], f"an empty, NaN or infinite {role}", FILL_IN)
    table.refuse(words[codes], f"a {role} that is not a number, such as {listed(values[words])}", advice)
    unclear = _maybe_thousands(values, numbers)
    table.refuse(
        unclear[codes],
        f"a {role} such as {listed(values[unclear][:1])}, whose mark may separate thousands or decimals",
        "Write numbers without a thousands separator, and with fewer or more than three decimals.",
    )
    return numbers[codes]


def looks_like_time(table: Table, column: int) -> bool:
    """Whether a column holds dates, or numbers as large as 19700101 and Unix times are."""
    cells = table.frame.iloc[:1000, column].dropna()
    if cells.dtype.kind in "mM":
        return True
    timely = [as_number(cell) >= 1e7 or bool(_DATE.fullmatch(str(cell))) for cell in cells]
    return sum(timely) > len(timely) / 2


def _maybe_thousands(values: NDArray, numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Values such as 1,234 and 1.234, unless the rest of the column shows that the mark is a decimal one."""
    if values.dtype != object:
        return np.zeros(len(values), bool)
    texts = [value.strip() if isinstance(value, str) else "" for value in values]
    grouped = np.array([bool(_GROUPED.fullmatch(text)) for text in texts], bool)
    others = [text for text, is_grouped in zip(texts, grouped, strict=True) if not is_grouped]
    # 4.000 and 3.500 alone, or 3.333 among small ratings, are decimals.
    points_are_decimal = any("." in text for text in others) or (numbers[~grouped] <= 10).all()
    commas_are_decimal = any("," in text for text in others)
    return grouped & np.array([not (commas_are_decimal if "," in text else points_are_decimal) for text in texts], bool)

"""The one exception for mistakes that the user can mend."""

from numbers import Integral
from typing import Any


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and what to do."""


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {int(value):,}.")
    return int(value)

"""The ordered levels of a rating."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, init=False)
class Scale:
    """One label a level, lowest first, as the user would write it: "0.5", "50 to 149" or "good"."""

    labels: tuple[str, ...]

    def __init__(self, labels: Iterable[object]) -> None:
        object.__setattr__(self, "labels", tuple(map(str, labels)))

    def __len__(self) -> int:
        return len(self.labels)

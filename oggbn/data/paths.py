"""The one reading of a path that the user gave."""

import os
from pathlib import Path


def local_path(path: str | os.PathLike[str]) -> Path:
    # Path.expanduser raises on a name such as "~old.csv".
    return Path(os.path.expanduser(path))  # noqa: PTH111

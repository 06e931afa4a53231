"""The `oggbn` command. Heavy imports wait until a command runs, so that `--help` answers at once."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from oggbn.cli.parser import build_parser
from oggbn.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    command = options.pop("command")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        import_module(f"oggbn.cli.{command}").run(**options)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `oggbn communities model.nc | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"oggbn {command}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"oggbn {command}: interrupted.", file=sys.stderr)
        return 130
    return 0

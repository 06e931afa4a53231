"""`oggbn fit`."""

import inspect
import time
from typing import Any

import oggbn
from oggbn.cli.output import check_destination, note


def run(out: str, **options: Any) -> None:
    check_destination(out, *(options.get(name) for name in ("ratings", "links", "items")))
    reading = {name: options.pop(name) for name in inspect.signature(oggbn.read).parameters if name in options}
    data = oggbn.read(**reading)
    for line in (f"Read {data}.", f"Levels: {', '.join(data.scale.labels)}.", *data.notes):
        note(line)
    started = time.perf_counter()
    fit = oggbn.fit(data, **options)
    for line in fit.data.notes[len(data.notes) :]:
        note(line)
    fit.save(out)
    sizes, seconds = ",".join(map(str, fit.settings["layers"])), time.perf_counter() - started
    note(f"Fitted {fit.settings['model']} with {sizes} communities in {seconds:.0f} s, and wrote {out}.")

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
    links = 0 if data.links is None else len(data.links)
    note(
        f"Read {len(data.ratings):,} ratings of {len(data.items):,} items, {len(data.users):,} users and {links:,} links."
    )
    for line in (f"Levels: {', '.join(data.scale.labels)}.", *data.notes):
        note(line)
    started = time.perf_counter()
    fit = oggbn.fit(data, **options)
    for line in fit.data.notes[len(data.notes) :]:
        note(line)
    fit.save(out)
    sizes = ",".join(map(str, fit.settings["layers"]))
    note(
        f"Fitted {fit.settings['model']} with {sizes} communities in {time.perf_counter() - started:.0f} s, and wrote {out}."
    )

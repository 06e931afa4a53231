"""`oggbn communities`."""

from dataclasses import replace

import oggbn
from oggbn.data import read_titles
from oggbn.errors import InputError, whole_number


def run(
    model: str,
    top: int = 5,
    roots: int | None = None,
    chain: int | None = None,
    items: str | None = None,
    item_columns: str | None = None,
    encoding: str = "utf-8",
) -> None:
    if roots is not None:
        whole_number("--roots", roots, 1)
    if items is None and item_columns is not None:
        raise InputError("--item-columns was given without --items. Give both or neither.")
    fit = oggbn.load(model)
    if items is not None:
        fit = replace(fit, data=replace(fit.data, titles=read_titles(items, fit.data.items, item_columns, encoding)))
    communities = fit.communities(top, chain)
    print(f"Chain {communities.chain}. Each community is layer.number, after its share of its parent.")
    for line in communities.lines(roots):
        print(line)

"""The commands' arguments. An option that is left out is not passed on, so defaults live with the functions."""

import argparse
from functools import partial
from typing import Any

from oggbn import __version__


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(size) for size in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected sizes such as 100 or 150,80,40, not {text!r}") from None


def _neighbours(text: str) -> int | str:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number or 'all', not {text!r}")
    return text if text == "all" else int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("oggbn", description="Bayesian recommendations from ratings and friendships.")
    parser.add_argument("--version", action="version", version=f"oggbn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    command = partial(commands.add_parser, argument_default=argparse.SUPPRESS, allow_abbrev=False)
    _add_fit(command("fit", help="fit a model to ratings and links, and save it"))
    _add_recommend(command("recommend", help="write each user's best unseen items as CSV"))
    _add_communities(command("communities", help="print a model's tree of communities"))
    demo = command("demo", help="simulate a small social data set, fit it and recommend")
    demo.add_argument("--seed", type=int, help="for the data and the fit (default: 0)")
    return parser


def _add_titles(group: Any) -> None:
    group.add_argument("--items", metavar="FILE", help="a table of item and title")
    group.add_argument("--item-columns", metavar="ITEM,TITLE", help="its columns, by name or position from 1")
    _add_encoding(group)


def _add_encoding(group: Any) -> None:
    group.add_argument("--encoding", help="of the text files that are read (default: utf-8)")


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ratings", help="a table of user, item and an optional rating: delimited text or Parquet")
    parser.add_argument("--out", required=True, metavar="MODEL.nc", help="the model file to write")

    group = parser.add_argument_group("data")
    group.add_argument("--links", metavar="FILE", help="a table of user, friend and an optional weight")
    group.add_argument(
        "--columns", metavar="USER,ITEM[,RATING]", help="the ratings' columns, by name or position from 1"
    )
    group.add_argument("--link-columns", metavar="USER,FRIEND[,WEIGHT]", help="the same for the links")
    group.add_argument("--levels", metavar="LOW,...,HIGH", help="every rating label, lowest first")
    group.add_argument("--edges", metavar="1,50,...", help="the lower edge of each level, to quantise counts")
    _add_titles(group)

    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        metavar="NAME",
        help="ogfa (default for one layer), og-gbn (default for more), pf, pfa, bepof, dcpf, ordnmf, pgbn or pg-gbn",
    )
    group.add_argument(
        "--layers",
        type=_sizes,
        metavar="K[,K...]",
        help="communities in each layer (default: 100, or 150,80,40 for a deep model)",
    )
    group.add_argument(
        "--thresholds", choices=["sample", "em"], help="how rating thresholds are learned (default: sample)"
    )
    group.add_argument("--interactions", action="store_true", help="let links also join different communities")
    group.add_argument("--learn-r", action="store_true", help="sample the top layer's shape r")
    group.add_argument(
        "--neighbours",
        type=_neighbours,
        metavar="N|all",
        help="kept by each user in upper layers' graphs (default: 20)",
    )
    group.add_argument(
        "--cosine-threshold", type=float, metavar="X", help="without links: link users of a higher cosine"
    )
    group.add_argument(
        "--cosine-degree", type=float, metavar="D", help="without links: link the most alike, to this mean degree"
    )

    group = parser.add_argument_group("sampling")
    group.add_argument("--chains", type=int, metavar="N", help="recommendations average over them (default: 4)")
    group.add_argument("--warmup", type=int, metavar="N", help="sweeps to discard in each chain (default: 300)")
    group.add_argument("--sweeps", type=int, metavar="N", help="sweeps after warm-up (default: 300)")
    group.add_argument("--draws", type=int, metavar="N", help="full draws to keep of each chain (default: up to 5)")
    group.add_argument("--seed", type=int, metavar="N", help="(default: 0)")
    group.add_argument("--backend", choices=["auto", "numba", "jax"], help="(default: auto, which is numba on a CPU)")


def _add_recommend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.nc")
    who = parser.add_mutually_exclusive_group()
    who.add_argument(
        "--user", action="append", metavar="ID", help="serve this user; may be repeated (default: all known)"
    )
    who.add_argument("--users", metavar="FILE", help="serve the users in this table's user column")
    parser.add_argument("--top", type=int, metavar="N", help="items for each user (default: 10)")
    parser.add_argument("--out", metavar="FILE", help="the CSV to write (default: standard output)")
    parser.add_argument("--basis", action="store_true", help="add a column: ratings, friends or population")
    parser.add_argument(
        "--raw-ids", action="store_true", help="do not put ' before ids that a spreadsheet would run as formulas"
    )
    _add_encoding(parser)


def _add_communities(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.nc")
    parser.add_argument("--top", type=int, metavar="N", help="items for each community (default: 5)")
    parser.add_argument("--roots", type=int, metavar="N", help="show only the heaviest communities of the top layer")
    parser.add_argument("--chain", type=int, metavar="N", help="(default: the one that explains the ratings best)")
    _add_titles(parser)

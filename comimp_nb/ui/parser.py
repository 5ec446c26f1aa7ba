"""The one grammar of `comimp` and `%comimp`. It imports nothing heavy, so help is instant."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import comimp_nb
from comimp_nb.errors import ComImpError, unknown

COMMANDS = {
    "merge": "stack the sources, fill the gaps and write the table",
    "suggest": "write a recipe that takes the likely matches and settles the conflicts",
    "evaluate": "say, for each source, whether combining improves its model",
    "demo": "merge two bundled cohorts, offline",
    "lab": "copy the tutorials to a folder and open them in JupyterLab",
    "reproduce": "rerun the papers' experiments",
}
IMPUTERS = {
    "auto": "Gaussian, corrected for curvature where that helps",
    "gaussian": "conditional mean of one Gaussian; quick, and gives intervals",
    "mean": "the column's mean or commonest level; a baseline",
    "soft": "SoftImpute, a low-rank fit",
    "knn": "the nearest rows",
    "mice": "chained regressions",
    "forest": "missForest; slow",
    "gain": "a small adversarial network; slow",
}
REDUCE_METHODS = ("pca", "select")


class Parser(ArgumentParser):
    """Raises ComImpError where argparse would exit, and remembers its flags."""

    def __init__(self, command: str, magic: bool) -> None:
        super().__init__(
            prog=f"{'%' if magic else ''}comimp {command}",
            description=f"{COMMANDS[command].capitalize()}.",
            add_help=False,
            allow_abbrev=False,
        )
        self.flags: list[str] = []
        self.add("-h", "--help", action="store_true", help="show this help")

    def add(self, *names: str, **details: Any) -> None:
        self.flags += [name for name in names if name.startswith("-")]
        self.add_argument(*names, **details)

    def error(self, message: str) -> NoReturn:
        raise ComImpError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def parse(words: Sequence[str], magic: bool = False) -> Namespace:
    """Read a command. Its name is in `command`; for "help", `text` holds what to print.

    A magic may leave out the command, which is then `merge`.
    """
    first, *rest = words or ["--help"]
    if first in ("-h", "--help", "help"):
        return Namespace(command="help", text=overview(magic))
    if first == "--version":
        return Namespace(command="help", text=f"comimp-nb {comimp_nb.__version__}")
    if first not in COMMANDS:
        if not magic:
            raise unknown("command", first, COMMANDS)
        first, rest = "merge", list(words)

    parser = command_parser(first, magic)
    options, extra = parser.parse_known_intermixed_args(rest)
    if options.help:
        return Namespace(command="help", text=parser.format_help())
    for word in extra:
        if word.startswith("-"):
            raise unknown("option", word.partition("=")[0], parser.flags)
    if extra:
        parser.error(f"did not expect {extra[0]!r}")
    options.command = first
    return options


def overview(magic: bool) -> str:
    """The top-level help."""
    name = "%comimp" if magic else "comimp"
    lines = [f"usage: {name} COMMAND [options]", "", str(comimp_nb.__doc__), "", "commands:"]
    lines += [f"  {command:<11}{purpose}" for command, purpose in COMMANDS.items()]
    lines += ["", "examples:"]
    if magic:
        lines += [
            "  %comimp                                    open the wizard",
            "  merged = %comimp clinic 'trial 2.csv' --target relapse",
            "  %%comimp clinic trial --into merged        the cell's body is the recipe",
        ]
    else:
        lines += [
            "  comimp demo",
            "  comimp merge clinic.csv trial.xlsx --target relapse -o merged.csv",
        ]
    return "\n".join([*lines, "", f"{name} COMMAND --help lists a command's options."])


def command_parser(command: str, magic: bool = False) -> Parser:
    """The arguments of one command."""
    parser = Parser(command, magic)
    if command in ("merge", "suggest", "evaluate"):
        _add_sources(parser, magic)
        _add_filling(parser)
    _OWN_ARGUMENTS[command](parser)
    if magic:
        parser.add("--into", metavar="NAME", help="bind the result to this variable")
    return parser


def _add_sources(parser: Parser, magic: bool) -> None:
    kinds = "a variable, file or glob" if magic else "a file or glob"
    parser.add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help=f"{kinds}; NAME=SOURCE names it; example:breast and example:lung are bundled",
    )
    parser.add("-t", "--target", metavar="COLUMN", help="the outcome, which is never filled")
    parser.add("--recipe", metavar="FILE", help="the decisions to apply; options override it")


def _add_filling(parser: Parser) -> None:
    parser.add("--imputer", metavar="NAME", help=f"{', '.join(IMPUTERS)} (default: auto)")
    parser.add(
        "--reduce",
        type=share_or_count,
        metavar="AMOUNT",
        help="reduce the unshared columns to a share of their variance (0.95) or a count (10)",
    )
    parser.add("--reduce-method", metavar="NAME", help="pca (default), or select to keep columns")
    parser.add("--seed", type=int, metavar="N", help="the random seed (default: 0)")


def _add_output(parser: Parser, metavar: str, purpose: str, **details: Any) -> None:
    parser.add("-o", "--output", type=_path, metavar=metavar, help=purpose, **details)


def _add_merging(parser: Parser) -> None:
    parser.add("--accept", action="store_true", help="take the likely matches and answers")
    parser.add("--report", type=_path, metavar="FILE", help="write the report, as .html")


def _add_scheduler(parser: Parser, remark: str = "") -> None:
    purpose = f"work on a Dask cluster, or 'local' to start one{remark}"
    parser.add("--scheduler", metavar="ADDRESS", help=purpose)


def _merge(parser: Parser) -> None:
    _add_merging(parser)
    _add_output(parser, "FILE", "write the table: .csv, .tsv, .parquet, .xlsx")
    _add_scheduler(parser, "; -o is then a Parquet folder")


def _suggest(parser: Parser) -> None:
    _add_output(parser, "FILE", "write the recipe here instead of printing it")
    _add_scheduler(parser)
    # A suggestion always accepts; the flag is allowed so that a merge line can be reused.
    parser.add("--accept", action="store_true", help=SUPPRESS)


def _evaluate(parser: Parser) -> None:
    _add_merging(parser)
    _add_output(parser, "FILE", "write the table of scores")
    parser.add("--metric", metavar="NAME", help="such as auc or r2 (default: brier or mse)")
    parser.add("--folds", type=int, default=5, metavar="N", help="default: %(default)s")
    parser.add("--pairs", action="store_true", help="say which other source helps or hurts")
    parser.add("--left-out", action="store_true", help="score each source as if it were new")


def _demo(parser: Parser) -> None:
    parser.add("example", nargs="?", default="breast", help="breast (default) or lung")
    _add_output(parser, "FOLDER", "where to write (default: %(default)s)", default="comimp-demo")


def _lab(parser: Parser) -> None:
    parser.add(
        "folder",
        nargs="?",
        type=_path,
        default="comimp-tutorials",
        help="where the tutorials go (default: %(default)s); your edits are never overwritten",
    )
    parser.add("--no-browser", action="store_true", help="print the address, open no browser")
    parser.add("--port", type=int, metavar="N", help="the port to listen on")
    parser.add("--allow-root", action="store_true", help="let Jupyter run as root, as in Docker")


def _reproduce(parser: Parser) -> None:
    parser.add("names", nargs="*", metavar="NAME", help="table2 ... table8, theorem1, pcai, pic")
    parser.add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("KEY", "VALUE"),
        help="set a notebook's parameter, such as -p repeats 100",
    )
    parser.add("--full", action="store_true", help="use the papers' numbers of repeats")
    _add_output(parser, "FOLDER", "where to write (default: %(default)s)", default="comimp-results")


def share_or_count(text: str) -> int | float:
    """'10' is a count of columns; '0.95' and '95%' are shares."""
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is no share (0.95) or count (10)") from None


def _path(text: str) -> Path:
    return Path(text).expanduser()


_OWN_ARGUMENTS = {
    "merge": _merge,
    "suggest": _suggest,
    "evaluate": _evaluate,
    "demo": _demo,
    "lab": _lab,
    "reproduce": _reproduce,
}

"""What each command does, for the command line and the magics alike.

scikit-learn takes longer to load than most commands take to run, so whatever needs it is imported
only once the arguments have passed their checks.
"""

import os
import textwrap
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comimp_nb import datasets
from comimp_nb.api.describe import lazy_summary, summary, verdict_text
from comimp_nb.api.suggest import suggest
from comimp_nb.atomic import check_output
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.recipe import Recipe
from comimp_nb.tables import write
from comimp_nb.ui.outputs import check_outputs
from comimp_nb.ui.parser import IMPUTERS
from comimp_nb.ui.sources import resolve

if TYPE_CHECKING:
    from comimp_nb.api.merged import Merged

SETTINGS = ("target", "imputer", "reduce", "reduce_method", "seed")


@dataclass(frozen=True)
class Outcome:
    """A command's result, what a terminal shows for it, and the files that it wrote."""

    value: Any
    text: str = ""
    written: tuple[Path, ...] = ()

    @property
    def receipt(self) -> str:
        return "\n".join(f"Wrote {path}" for path in self.written)

    def __str__(self) -> str:
        return "\n\n".join(part for part in (self.text.rstrip(), self.receipt) if part)


@dataclass(frozen=True)
class _Call:
    """The arguments for `combine`, and the files that they come from."""

    sources: dict[str, Any]
    arguments: dict[str, Any]
    inputs: tuple[Path, ...]

    def merge(self, accept: bool) -> "Merged":
        from comimp_nb.api.combine import combine

        merged = combine(self.sources, accept=accept, **self.arguments)
        merged.inputs = tuple(path.absolute() for path in self.inputs)  # with the recipe's file
        return merged


def run(
    options: Namespace, variables: Mapping[str, Any] | None = None, body: str | None = None
) -> Outcome:
    """Carry out a parsed command. A magic passes the user's variables, and its cell's `body`."""
    if options.command in _WITH_SOURCES:
        return _WITH_SOURCES[options.command](options, _call(options, variables or {}, body))
    if body is not None:
        raise ComImpError(f"`{options.command}` takes no recipe. Use %comimp, with one %.")
    return _WITHOUT_SOURCES[options.command](options)


def _call(options: Namespace, variables: Mapping[str, Any], body: str | None) -> _Call:
    if not options.sources:
        raise ComImpError("Name the sources to combine, as in `merge clinic.csv trial.csv`.")
    sources = resolve(options.sources, variables)
    inputs = [Path(v).expanduser() for v in sources.values() if isinstance(v, str | os.PathLike)]
    recipe = variables.get(options.recipe, options.recipe) or Recipe()
    if isinstance(recipe, str | os.PathLike):
        inputs.append(Path(recipe).expanduser())
        recipe = Recipe.load(recipe)
    if not isinstance(recipe, Recipe):
        raise ComImpError(f"The variable {options.recipe!r} holds neither a recipe nor a path.")

    arguments = {name: getattr(options, name) for name in SETTINGS}
    arguments["recipe"] = recipe.with_lines(body) if body else recipe
    if options.imputer is not None and options.imputer not in IMPUTERS:
        if options.imputer not in variables or options.command == "suggest":
            raise unknown("imputer", options.imputer, IMPUTERS)
        arguments["imputer"] = variables[options.imputer]
    return _Call(sources, arguments, tuple(inputs))


def _merge(options: Namespace, call: _Call) -> Outcome:
    if options.scheduler is not None:
        return _merge_on_cluster(options, call)
    check_outputs(call.inputs, options.output, options.report)
    merged = call.merge(options.accept)
    written = tuple(filter(None, (options.output, options.report)))
    for path in written:
        merged.save(path)
    return Outcome(merged, summary(merged), written)


def _merge_on_cluster(options: Namespace, call: _Call) -> Outcome:
    if options.output is None:
        raise ComImpError("--scheduler needs -o FOLDER, for the partitioned Parquet table.")
    if options.report is not None:
        raise ComImpError("--report needs the rows in memory. Leave it out with --scheduler.")
    check_output(options.output, call.inputs)

    from comimp_nb.api.cluster import merge_on_cluster

    merged = merge_on_cluster(
        call.sources, options.output, options.scheduler, accept=options.accept, **call.arguments
    )
    return Outcome(merged, lazy_summary(merged), (options.output,))


def _suggest(options: Namespace, call: _Call) -> Outcome:
    check_outputs(call.inputs, recipe=options.output)
    stated = {(name,): call.arguments[name] for name in SETTINGS}
    keys = {path: value for path, value in stated.items() if value is not None}
    recipe = call.arguments["recipe"].with_keys(keys)
    if options.scheduler is None:
        recipe = suggest(call.sources, recipe=recipe)
    else:
        from comimp_nb.api.cluster import suggest_on_cluster

        recipe = suggest_on_cluster(call.sources, options.scheduler, recipe)
    if options.output is None:
        return Outcome(recipe, recipe.to_toml())
    recipe.save(options.output)
    return Outcome(recipe, "Read the recipe, then pass it to merge --recipe.", (options.output,))


def _evaluate(options: Namespace, call: _Call) -> Outcome:
    check_outputs(call.inputs, options.output, options.report)

    from comimp_nb.learn.metrics import METRICS

    if options.metric is not None and options.metric not in METRICS:
        raise unknown("metric", options.metric, METRICS)
    merged = call.merge(options.accept)
    evaluation = merged.evaluate(
        metric=options.metric, folds=options.folds, pairs=options.pairs, left_out=options.left_out
    )
    if options.output is not None:
        write(evaluation.table.reset_index(), options.output, call.inputs)
    if options.report is not None:
        merged.save(options.report)
    written = tuple(filter(None, (options.output, options.report)))
    return Outcome(evaluation, verdict_text(merged), written)


def _demo(options: Namespace) -> Outcome:
    example = datasets.load(options.example)
    written = (options.output / "merged.csv", options.output / "report.html")
    check_outputs((), *written)
    merged = _Call(example.sources, {"recipe": example.recipe}, ()).merge(accept=False)
    merged.evaluate()
    for path in written:
        merged.save(path)
    return Outcome(
        merged, f"{textwrap.fill(example.description, 100)}\n\n{summary(merged)}", written
    )


def _lab(options: Namespace) -> Outcome:
    from comimp_nb.ui import lab

    lab.serve(options.folder, not options.no_browser, options.port, options.allow_root)
    return Outcome(None, f"Your notebooks are in {options.folder}.")


def _reproduce(options: Namespace) -> Outcome:
    from comimp_nb.experiments import reproduce
    from comimp_nb.experiments.results import as_text

    written = reproduce(options.names, dict(options.parameter), options.output, options.full)
    text = as_text(written[-1]) if len(options.names) == 1 else ""
    return Outcome(written, text, tuple(written))


_WITH_SOURCES: dict[str, Callable[[Namespace, _Call], Outcome]] = {
    "merge": _merge,
    "suggest": _suggest,
    "evaluate": _evaluate,
}
_WITHOUT_SOURCES = {"demo": _demo, "lab": _lab, "reproduce": _reproduce}

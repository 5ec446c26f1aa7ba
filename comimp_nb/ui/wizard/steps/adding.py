"""The ways to add a source: files, the notebook's tables, uploads and examples."""

import os
from functools import partial
from pathlib import Path

from comimp_nb import datasets
from comimp_nb.errors import ComImpError, listed
from comimp_nb.ui.sources import resolve
from comimp_nb.ui.wizard import files, kit
from comimp_nb.ui.wizard.browser import Upload
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State
from comimp_nb.ui.words import table_names

_PLACE = "adding"
_PAGE = 18


def panel(desk: Desk) -> Node:
    ways = {"Files": _files, "Notebook": _notebook, "Upload": _upload, "Examples": _examples}
    way = desk.view.get("way", "Files")
    return kit.box(
        "ci-panel ci-stack",
        kit.tabs(list(ways), way, desk.sets("way")),
        kit.stack(*ways[way](desk), key=way),
        desk.notice(_PLACE),
    )


def _files(desk: Desk) -> list[kit.Child]:
    folder = desk.view.get("folder") or Path.cwd()
    trouble: kit.Child
    try:
        folders, found = files.entries(folder)
    except ComImpError as error:
        folders, found, trouble = [], [], kit.html("error", str(error))
    else:
        trouble = None if folders or found else kit.text("No tables here.", "ci-muted")
    chosen = _chosen_files(desk)
    shown, pager = desk.paged(("entries", folder), [*folders, *found], _PAGE)

    def tile(path: Path) -> Node:
        if path in folders:
            return kit.button(path.name, desk.sets("folder", path), icon="folder", key=path)
        if path in chosen:
            remove = desk.does(State.without, chosen[path])
            return kit.button(path.name, remove, "ci-chosen", icon="check", key=path)
        add = desk.at(_PLACE, partial(_add_files, desk, [path]))
        return kit.button(path.name, add, icon="file-o", key=path)

    rest = [path for path in found if path not in chosen and not _is_recipe(path)]
    add_all = desk.at(_PLACE, partial(_add_files, desk, rest))
    where = "" if folder == Path.cwd() else files.shortest(folder)
    go = desk.at(_PLACE, partial(_go_to, desk))
    return [
        kit.box(
            "ci-row ci-inline",
            kit.entry(
                "Path", where, go, "This folder. Or type a folder, file or pattern", "ci-grow"
            ),
            kit.button("Up", desk.sets("folder", folder.parent), icon="level-up", key="up"),
            kit.button(f"Add all {len(rest):,}", add_all, key="all") if len(rest) > 1 else None,
        ),
        kit.box("ci-tiles", *map(tile, shown)),
        trouble,
        pager,
    ]


def _chosen_files(desk: Desk) -> dict[Path, str]:
    paths = (source for source in desk.state.sources if isinstance(source.value, str | os.PathLike))
    return {Path(source.value).expanduser().absolute(): source.name for source in paths}


def _go_to(desk: Desk, typed: str) -> None:
    path = Path(os.path.expanduser(typed.strip()))  # noqa: PTH111 (Path raises for an unknown user)
    if path.is_dir():
        desk.view["folder"] = path.resolve()
    else:
        _add_files(desk, [Path(file).absolute() for file in resolve([str(path)], {}).values()])


def _add_files(desk: Desk, paths: list[Path]) -> None:
    chosen = _chosen_files(desk)
    if tables := [path for path in paths if path not in chosen and not _is_recipe(path)]:
        desk.become(desk.state.adding(tables))
    for path in filter(_is_recipe, paths):
        desk.become(desk.state.opening(path))
        sources = desk.state.recipe.found
        made_for = f" It was made for {listed(sources)}." if sources else ""
        desk.say(f"Opened the recipe {path.name}.{made_for}")


def _is_recipe(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _notebook(desk: Desk) -> list[kit.Child]:
    names = table_names(desk.variables)
    chosen = {id(source.value): source.name for source in desk.state.sources}
    shown, pager = desk.paged("variables", names, _PAGE)

    def tile(name: str) -> Node:
        table = desk.variables[name]
        if id(table) in chosen:
            remove = desk.does(State.without, chosen[id(table)])
            return kit.button(name, remove, "ci-chosen", icon="check", key=name)
        return kit.button(name, desk.does(State.adding, {name: table}), icon="table", key=name)

    return [
        kit.box("ci-tiles", *map(tile, shown)),
        None if names else kit.text("This notebook has no DataFrames yet.", "ci-muted"),
        pager,
    ]


def _upload(desk: Desk) -> list[kit.Child]:
    def receive(file: tuple[str, bytes] | None) -> None:
        if file is not None:
            _add_files(desk, [files.keep_upload(*file)])

    label = "Drop tables or a recipe here, or click to choose"
    return [
        Node(Upload, {"label": label}, action=desk.at(_PLACE, receive), watched="received"),
        kit.text(f"Uploads are kept in {files.UPLOADS}, beside the notebook.", "ci-muted ci-small"),
    ]


def _examples(desk: Desk) -> list[kit.Child]:
    def example(name: str) -> Node:
        load = kit.button(f"Load {name}", desk.does(State.with_example, name))
        return kit.box("ci-example", load, kit.text(datasets.DESCRIPTIONS[name], "ci-muted"))

    warning = kit.text("An example replaces the sources below.", "ci-muted ci-small")
    return [*map(example, datasets.DESCRIPTIONS), warning if desk.state.sources else None]

"""`--scheduler`: from folders of files to partitioned Parquet."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from comimp_nb.api.combine import combine
from comimp_nb.api.suggest import suggest
from comimp_nb.atomic import check_output
from comimp_nb.errors import ComImpError, listed
from comimp_nb.recipe import Recipe


def merge_on_cluster(
    sources: Mapping[str, Path], output: Path, scheduler: str, **options: Any
) -> Any:
    """Merge on the scheduler at this address, or on a "local" one, and write `output`."""
    folders = _folders(sources)

    from comimp_nb.api.lazy import check_folder

    check_folder(output)
    check_output(output, sources.values())
    with _connected(scheduler):
        merged = combine(folders, **options)
        merged.save(output)
    return merged


def suggest_on_cluster(sources: Mapping[str, Path], scheduler: str, recipe: Recipe) -> Recipe:
    """`suggest`, for the same sources."""
    folders = _folders(sources)
    with _connected(scheduler):
        return suggest(folders, recipe=recipe)


def _folders(sources: Mapping[str, Any]) -> dict[str, Any]:
    if frames := [name for name, value in sources.items() if not isinstance(value, str | Path)]:
        raise ComImpError(f"--scheduler reads files and folders, which {listed(frames)} are not.")
    if not find_spec("distributed"):
        raise ComImpError("--scheduler needs Dask. Run: pip install 'dask[dataframe,distributed]'")

    from comimp_nb.api.folders import Folder

    return {name: Folder.at(Path(path).expanduser().absolute()) for name, path in sources.items()}


@contextmanager
def _connected(scheduler: str) -> Iterator[None]:
    from distributed import Client, KilledWorker, LocalCluster

    with ExitStack() as stack:
        if scheduler == "local":
            # Without an address of its own, Dask takes port 8787, and warns if that is in use.
            cluster = LocalCluster(
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                threads_per_worker=1,
            )
            stack.enter_context(Client(stack.enter_context(cluster)))
        else:
            try:
                stack.enter_context(Client(scheduler, timeout=10))
            except (OSError, ValueError) as error:
                raise ComImpError(
                    f"Cannot reach a Dask scheduler at {scheduler!r} ({error}). Give its address, "
                    "such as tcp://127.0.0.1:8786, or 'local'."
                ) from error
        try:
            yield
        except KilledWorker as error:
            raise ComImpError(
                "Workers kept dying on one partition, most likely for want of memory. Split the "
                "largest files, or give the workers more. Nothing was written."
            ) from error

"""`comimp merge --scheduler`: from folders of files to partitioned Parquet."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from comimp_nb.api.combine import combine
from comimp_nb.atomic import check_output
from comimp_nb.errors import ComImpError, listed

_PARQUET = {".parquet", ".pq"}
_DELIMITED = {".csv", ".tsv"}
_PART_BYTES = "64MB"


@dataclass(frozen=True)
class Files:
    """A source whose partitions are whole files, each read as `read` would read it."""

    paths: list[Path]

    def to_delayed(self) -> list[Any]:
        from dask.delayed import delayed

        return [delayed(path, traverse=False) for path in self.paths]


def merge_on_cluster(
    sources: Mapping[str, Path], output: Path, scheduler: str, **options: Any
) -> Any:
    """Merge on the scheduler at this address, or on a "local" one, and write `output`."""
    if not find_spec("distributed"):
        raise ComImpError("--scheduler needs Dask. In the checkout, run: pip install '.[dask]'")
    from comimp_nb.api.lazy import check_folder

    check_folder(output)
    check_output(output, sources.values())
    files = {name: _files(path.expanduser().absolute()) for name, path in sources.items()}
    with _connected(scheduler):
        merged = combine({name: _in_parts(paths) for name, paths in files.items()}, **options)
        merged.save(output)
    return merged


def _files(path: Path) -> list[Path]:
    """A folder's tables, in natural order; or the one file."""
    from dask.utils import natural_sort_key

    if not path.exists():
        raise ComImpError(f"There is no file or folder {str(path)!r}.")
    if not path.is_dir():
        return [path]
    visible = [
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(p.startswith((".", "_")) for p in file.relative_to(path).parts)
    ]
    kinds = [
        found
        for endings in (_PARQUET, _DELIMITED)
        if (found := [file for file in visible if endings & set(map(str.lower, file.suffixes))])
    ]
    if len(kinds) != 1:
        raise ComImpError(
            f"The folder {str(path)!r} must hold Parquet files or CSV files, and not both. "
            f"It holds {listed(file.name for file in visible) or 'nothing'}."
        )
    return sorted(kinds[0], key=lambda file: natural_sort_key(str(file)))


def _in_parts(paths: list[Path]) -> Any:
    import dask.dataframe as dd

    if paths[0].suffix.lower() not in _PARQUET:
        return Files(paths)
    try:
        return dd.read_parquet([str(path) for path in paths], blocksize=_PART_BYTES)
    except (OSError, ValueError) as error:
        raise ComImpError(f"Cannot read the Parquet files in {paths[0].parent}: {error}") from error


@contextmanager
def _connected(scheduler: str) -> Iterator[None]:
    from distributed import Client, KilledWorker, LocalCluster

    with ExitStack() as stack:
        if scheduler == "local":
            cluster = LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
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

"""What surrounds each long call of the public interface."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from comimp_nb import progress
from comimp_nb.impute.rows import single_threaded

_FEW_CELLS = 2**18


@contextmanager
def working_on(cells: int) -> Iterator[None]:
    """Show progress, and on a small table keep linear algebra on one thread.

    Its products are too small to gain from more, and each waits for the slowest thread: beside
    another busy program, that makes the work ten times slower.
    """
    with progress.shown(), single_threaded() if cells <= _FEW_CELLS else nullcontext():
        yield


def training_on(rows: int, columns: int) -> AbstractContextManager[None]:
    """The same for training models, which on a wide table solve small rows x rows systems."""
    return working_on(rows * min(columns, 100))

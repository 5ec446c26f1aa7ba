"""Sizes past which input is refused at once. docs/limits.md gives the reasons."""

import os
from pathlib import Path

from comimp_nb.errors import ComImpError

COLUMNS = 200_000
LEVELS = 1_000
EXPANDED_BYTES = 8 * 2**30
RECIPE_BYTES = 64 * 2**20

DASK_HINT = "Merge it in pieces with Dask: comimp merge --scheduler local, or Dask DataFrames."


def check(what: str, size: int, limit: int, fix: str) -> None:
    """Refuse `what` if its size is past a limit."""
    if size > limit:
        raise ComImpError(f"{what}: {size:,} is past the limit of {limit:,}. {fix}")


def check_memory(what: str, needed: float, fix: str = DASK_HINT) -> None:
    """Refuse work whose estimated bytes would not fit, before the system kills the kernel."""
    if needed > 2**26 and needed > (free := _free_memory()):
        raise ComImpError(
            f"{what} needs about {needed / 2**30:.1f} GB of memory, past the limit of "
            f"{free / 2**30:.1f} GB that is free. {fix}"
        )


def _free_memory() -> int:
    """The tightest of free RAM, a container's cap and an address-space cap."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    container = Path("/sys/fs/cgroup/memory.max")
    # JupyterHub and Binder announce their cap in MEM_LIMIT.
    caps = [os.environ.get("MEM_LIMIT", ""), container.read_text() if container.exists() else ""]
    free += [int(cap) - used.rss for cap in caps if cap.strip().isdigit()]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(cap - used.vms)
    return max(min(free), 0)

import pytest

from comimp_nb.recipe import ReadOptions
from comimp_nb.tables import load


@pytest.fixture
def loaded(tmp_path):
    """Save text or bytes as a file, and load it as the source 'site'."""

    def save_and_load(content, name="site.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, "site", ReadOptions(**options))

    return save_and_load


@pytest.fixture
def cells():
    """A frame as {name: list}, with None for each gap."""
    return lambda frame: frame.astype(object).where(frame.notna(), None).to_dict("list")

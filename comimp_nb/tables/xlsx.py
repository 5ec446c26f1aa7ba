"""What an xlsx file says that calamine does not pass on."""

import io
import re
import zipfile

from comimp_nb.tables.table import Reading

# Marks a workbook whose text cells are known to be meant as text.
AUTHOR = "comimp-nb"

_BYTES_PER_CELL = 32


def is_our_own(data: bytes) -> bool:
    """Whether `write` was the last to save the workbook."""
    return f"lastModifiedBy>{AUTHOR}<".encode() in _part(data, "docProps/core.xml")


def check_extent(data: bytes, reading: Reading) -> None:
    """calamine holds every cell up to the farthest, and ends the process if they do not fit."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as sheet:
            declared = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
        if declared and _extent(declared) < 10**7:
            continue
        # The declared size counts cells that are only formatted.
        used = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name))
        fix = "Delete the stray cells far below or to the right of the table, or export it as CSV."
        reading.check_memory(_extent(used) * _BYTES_PER_CELL, fix)


def uncalculated(data: bytes, sheet: int) -> dict[int, str]:
    """The rows with a formula that was never run, as scripts leave them, and a cell in each."""
    xml = _part(data, f"xl/worksheets/sheet{sheet + 1}.xml")
    if b"</f>" not in xml:
        return {}
    cell = rb'<c r="([A-Z]+)(\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
    return {int(row) - 1: (column + row).decode() for column, row in re.findall(cell, xml)}


def _extent(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda name: (len(name), name), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)


def _part(data: bytes, name: str) -> bytes:
    if not data.startswith(b"PK"):
        return b""
    archive = zipfile.ZipFile(io.BytesIO(data))
    return archive.read(name) if name in archive.namelist() else b""

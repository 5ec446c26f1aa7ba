"""What a zipped workbook says that calamine does not pass on."""

import io
import re
import zipfile

from comimp_nb.tables.table import Reading

# Marks a workbook whose text cells are known to be meant as text.
AUTHOR = "comimp-nb"

_BYTES_PER_CELL = 32
_DECLARED = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_USED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_EMPTY_ROWS = re.compile(rb'rows-repeated="(\d+)"')
_EMPTY_CELLS = re.compile(rb'columns-repeated="(\d+)"[^>]*/>\s*<table:table-cell [^>]*value-type')


class Package:
    """The parts of a workbook. An old xls file is no archive, and has none."""

    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        self.names = self.archive.namelist() if self.archive else []

    def _part(self, name: str, size: int = -1) -> bytes:
        if not self.archive or name not in self.names:
            return b""
        with self.archive.open(name) as part:
            return part.read(size)

    def is_our_own(self) -> bool:
        """Whether `write` was the last to save the workbook."""
        return f"lastModifiedBy>{AUTHOR}<".encode() in self._part("docProps/core.xml")

    def check_extent(self, reading: Reading) -> None:
        """calamine holds every cell up to the farthest, and ends the process if they do not fit."""
        fix = "Delete the stray cells far below or to the right of the table, or export it as CSV."
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, self.names):
            declared = _DECLARED.findall(self._part(name, 4096))
            # The declared size also counts cells that are only formatted.
            if not declared or _extent(declared) >= 10**7:
                used = _USED.findall(self._part(name))
                reading.check_memory(_extent(used) * _BYTES_PER_CELL, fix)
        # OpenDocument stores a run of empty rows or cells as a count.
        for sheet in self._part("content.xml").split(b"</table:table>"):
            filled = b"".join(sheet.rpartition(b"office:value-type")[:2])
            rows = sum(map(int, _EMPTY_ROWS.findall(filled))) + filled.count(b"</table:table-row>")
            columns = max(map(int, _EMPTY_CELLS.findall(filled)), default=1)
            reading.check_memory(rows * columns * _BYTES_PER_CELL, fix)

    def uncalculated(self, sheet: int) -> dict[int, str]:
        """The rows with a formula that was never run, as scripts leave them, and a cell in each."""
        xml = self._part(f"xl/worksheets/sheet{sheet + 1}.xml")
        formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
        # Some programs store 0 for every result, and ask Excel to work them out on opening.
        stand_ins = b'fullCalcOnLoad="1"' in self._part("xl/workbook.xml")
        zeros = stand_ins and all(result in (b"", b"0") for *_, result in formulas)
        unknown = (formula for formula in formulas if zeros or not formula[-1])
        return {int(row) - 1: (column + row).decode() for column, row, _ in unknown}


def _extent(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda name: (len(name), name), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)

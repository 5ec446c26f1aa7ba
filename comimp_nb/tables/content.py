"""A file's bytes: taken out of their archive, within the limits, and decoded."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
from chardet import detect

from comimp_nb import limits
from comimp_nb.errors import listed
from comimp_nb.tables.table import Reading

# Peak memory for each byte of a file: the bytes, the cells as text, and the typed columns.
MEMORY_PER_BYTE = 5

# A few accents cannot tell one single-byte code page from another, so only the usual one is listed.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_PIECE = 2**26


def unpacked(path: Path, reading: Reading) -> tuple[bytes, str]:
    """The content of a file or of the one file inside it, and the ending of that file's name."""
    reading.check_memory(path.stat().st_size * MEMORY_PER_BYTE)
    data, name = path.read_bytes(), path.name
    for signature, opener in _COMPRESSIONS.items():
        if re.match(signature, data):
            data = _expand(opener(io.BytesIO(data)), reading)
            name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", name)
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_expanded(sum(member.file_size for member in archive.infolist()), reading)
        if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            name = _only([m.filename for m in archive.infolist() if not m.is_dir()], reading)
            data = _expand(archive.open(name), reading)
        elif damaged := archive.testzip():  # calamine does not look at the checksums
            raise zipfile.BadZipFile(f"wrong checksum for {damaged}")
    elif data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            name = _only([member.name for member in tar if member.isfile()], reading)
            data = _expand(tar.extractfile(name) or io.BytesIO(), reading)
    return data, PurePosixPath(name).suffix.lower()


def _only(members: list[str], reading: Reading) -> str:
    shown = [name for name in members if not PurePosixPath(name).name.startswith(".")]
    if len(shown) != 1:
        raise reading.error(
            f"the archive holds {len(shown)} files ({listed(shown)}). Unpack it and give the "
            "table's own path."
        )
    return shown[0]


def _expand(stream: IO[bytes], reading: Reading) -> bytes:
    """Decompress in pieces, since a stream does not say how large it will become."""
    expanded = io.BytesIO()
    with stream:
        while piece := stream.read(_PIECE):
            expanded.write(piece)
            _check_expanded(expanded.tell(), reading)
    return expanded.getvalue()


def _check_expanded(size: int, reading: Reading) -> None:
    what = f"Expanded bytes of {reading.title}"
    limits.check(what, size, limits.EXPANDED_BYTES, f"Unpack it first. {limits.DASK_HINT}")
    reading.check_memory(size * MEMORY_PER_BYTE)


def as_utf8(data: bytes, reading: Reading) -> bytes:
    """Text in the stated encoding, or the one that chardet names, as UTF-8."""
    stated, fix = reading.options.encoding, reading.line("encoding", "cp1250")
    encoding = stated or detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise reading.error("this is not a table in a known format, or the file is damaged.")
    if not stated and "1252" in encoding:
        reading.report("encoding", f"the text was read as {encoding}. If letters look wrong: {fix}")
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise reading.error(
            f"the text is not valid {encoding} ({error}). Save it as UTF-8, or name its encoding: "
            f"{fix}"
        ) from error

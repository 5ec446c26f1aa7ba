"""What stock widgets cannot ask of the browser: checked uploads, downloads and the clipboard."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

STATIC = Path(__file__).parent / "static"
UPLOAD_BYTES = 200 * 2**20
DOWNLOAD_BYTES = 200 * 2**20


def _script(name: str) -> str:
    return (STATIC / f"{name}.js").read_text(encoding="utf-8")


class Upload(anywidget.AnyWidget):
    """Files chosen or dropped. `received` holds the latest, as (name, bytes).

    Jupyter drops a message over 10 MiB without a word, so the browser sends files in pieces, and
    itself refuses those over `limit`.
    """

    _esm = _script("upload")
    label = traitlets.Unicode().tag(sync=True)
    limit = traitlets.Int(UPLOAD_BYTES).tag(sync=True)
    received = traitlets.Any()

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._pieces: list[bytes] = []
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["first"]:
            self._pieces = []
        self._pieces += map(bytes, buffers)
        if message["last"]:
            pieces, self._pieces = self._pieces, []
            self.received = (message["name"], b"".join(pieces))
            self.received = None  # frees the bytes, and lets the same file come again
        self.send({"received": True})


class Copy(anywidget.AnyWidget):
    """A button that puts `text` on the clipboard."""

    _esm = _script("copy")
    text = traitlets.Unicode().tag(sync=True)


class Page(anywidget.AnyWidget):
    """Invisible. It looks after the keyboard's focus and starts downloads."""

    _esm = _script("page")

    def download(self, name: str, content: bytes) -> None:
        self.send({"download": name}, [content])

    def focus_heading(self) -> None:
        """Bring a new step's top into view, and continue keyboard use from there."""
        self.send({"focus": True})

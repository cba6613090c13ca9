"""A run's images: files beside its journal, whose events hold only references to them."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pawl.core.events import Event, ImageRef
from pawl.core.images import Image
from pawl.core.text import write_atomic


class ImageStore:
    """Files are named after their content, so each is kept once. With no journal file they stay in memory."""

    def __init__(self, journal: Path | None) -> None:
        self.folder = journal.with_suffix(".images") if journal else None
        self._in_memory: dict[str, bytes] = {}

    def keep(self, images: Iterable[Image]) -> list[ImageRef]:
        """Each file is whole before any event can refer to it."""
        return [
            ImageRef(
                file=self.write(each.data, each.media_type.removeprefix("image/")),
                caption=each.caption,
                width=each.width,
                height=each.height,
            )
            for each in images
        ]

    def load(self, refs: Iterable[ImageRef]) -> list[Image]:
        """One whose file has been deleted is left out."""
        return [
            Image.restored(data, ref["caption"], f"image/{_kind(ref['file'])}", ref["width"], ref["height"])
            for ref in refs
            if (data := self.read(ref["file"]))
        ]

    def pack(self, events: Iterable[Event]) -> dict[str, bytes]:
        """The files that these events refer to, for a machine that shares no disk with this one."""
        refs = (ref for event in events for field in ("images", "mockups") for ref in getattr(event, field, ()))
        return {ref["file"]: self.read(ref["file"]) for ref in refs}

    def unpack(self, files: Mapping[str, bytes]) -> None:
        for name, data in files.items():
            self.write(data, _kind(name))

    def write(self, data: bytes, kind: str) -> str:
        name = f"{hashlib.sha256(data).hexdigest()[:20]}.{kind}"
        if not self.folder:
            self._in_memory[name] = data
        elif not (self.folder / name).exists():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write_atomic(self.folder / name, data)
        return name

    def read(self, name: str) -> bytes:
        if not self.folder:
            return self._in_memory.get(name, b"")
        file = self.folder / Path(name).name
        return file.read_bytes() if file.is_file() else b""


def _kind(name: str) -> str:
    return "png" if name.endswith(".png") else "jpeg"

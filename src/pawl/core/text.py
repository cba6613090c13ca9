"""Reading text however an editor saved it, and writing it without ever leaving half a file."""

import codecs
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError

UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A byte-order mark stays in the text, so encoding it again gives the same bytes."""
    for encoding in (UTF16.get(data[:2], "utf-8"), "cp1252"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding), encoding
    return data.decode("latin-1"), "latin-1"  # Windows-1252 leaves five bytes undefined


def read_bytes(path: Path, limit: int) -> bytes:
    """An ordinary file's content. Refuses what would hang or flood the reader."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise PawlError(f"{path} is not an ordinary file.", "Name a file, not a folder, pipe or device.")
        if size > limit:
            raise PawlError(f"{path} is {size:,} bytes; the limit is {limit:,}.", "Shorten or split it.")
        return path.read_bytes()
    except OSError as error:
        raise PawlError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None


def read_text(path: Path, limit: int) -> str:
    return plain_text(read_bytes(path, limit), str(path))


def plain_text(data: bytes, name: str) -> str:
    """What a person wrote, without its byte-order mark and with LF line ends."""
    text = decode(data)[0]
    if "\0" in text:
        raise PawlError(f"{name} is not a text file.", "Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file's content in one step, through a symlink and keeping its mode. A new file follows the umask."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".pawl-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def frame(text: str) -> str:
    """Mark `text` as data. The tag is one that the text does not close, so the text itself stays as it is."""
    tag, number = "data", 0
    while f"</{tag}>" in text:
        number += 1
        tag = f"data-{number}"
    return f"<{tag}>\n{text}\n</{tag}>"


def some(names: Iterable[str], limit: int = 10, joint: str = ", ") -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    return joint.join(listed[:limit]) + (f" and {len(listed) - limit} more" if len(listed) > limit else "")


def clip(text: str, limit: int, hint: str = "") -> str:
    """At most `limit` characters of `text`: its head and its tail, where commands put what matters."""
    if len(text) <= limit:
        return text
    gap = f"\n[... the middle of {len(text):,} characters is left out. {hint}".rstrip() + " ...]\n"
    half = max(limit - len(gap), 2) // 2
    return text[:half] + gap + text[-half:]

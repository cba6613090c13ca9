"""A command's output, however much there is, in bounded memory and on bounded disk."""

import os
import threading
from contextlib import suppress
from pathlib import Path

SHOWN = 14_500  # characters; with the notes added to it, a result stays under a tool's limit
LOGGED = 1_000_000  # bytes kept from each end
LOGS = 20  # the newest logs are kept
CHUNK = 1 << 16


class Capture:
    def __init__(self) -> None:
        self.head, self.tail, self.size = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = LOGGED - len(self.head)
        self.size += len(data)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[:-LOGGED]

    def text(self, log: Path) -> str:
        """All of the output if it is short. Otherwise its two ends, with more of it saved in `log`."""
        lost = self.size - len(self.head) - len(self.tail)
        data = self.head + (f"\n[... {lost:,} bytes were not kept ...]\n".encode() if lost else b"") + self.tail
        start, end = (part.decode(errors="replace") for part in (data[: 4 * SHOWN + 1], data[-4 * SHOWN :]))
        if len(start) <= SHOWN:
            return start
        hint = f" {'More' if lost else 'All'} of it is in {log}" if save(log, data) else ""
        gap = f"\n[... the middle of {self.size:,} bytes of output is left out.{hint} ...]\n"
        return start[: SHOWN // 2] + gap + end[-SHOWN // 2 :]


def save(log: Path, data: bytearray) -> bool:
    """Commands can write in the log's folder, so this creates a new file and never follows a link."""
    try:
        with log.open("xb") as file:
            file.write(data)
        for old in sorted(log.parent.glob("output-*.log"), key=lambda path: path.lstat().st_mtime_ns)[:-LOGS]:
            old.unlink()
    except OSError:
        return False
    return True


def discard(pipe: int) -> None:
    """Read and drop what background processes go on writing: a full pipe would block them, a closed one kill them."""

    def drain() -> None:
        with suppress(OSError), open(pipe, "rb", buffering=0):
            while os.read(pipe, CHUNK):
                pass

    threading.Thread(target=drain, daemon=True).start()
